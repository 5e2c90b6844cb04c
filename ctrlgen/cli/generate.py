"""Write text, one sample a line."""

import argparse
import os
import sys
from collections import Counter
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

from ctrlgen.cli.options import add_model, add_settings, settings_of
from ctrlgen.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--control",
        action="append",
        default=[],
        metavar="NAME[@WEIGHT]=VALUE",
        help="a requirement, such as length=20; repeat it to compose (see `ctrlgen controls`)",
    )
    parser.add_argument(
        "--requests",
        type=Path,
        metavar="FILE",
        help='JSON Lines of {"controls": [...]}, or a table with one column a control',
    )
    parser.add_argument("-n", type=int, help="samples a request (default: 5; 1 with --requests)")
    parser.add_argument("--seed", type=int, help="default: drawn, and noted on stderr")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--trace", type=Path, metavar="FILE.html", help="write a replay page")
    sieve = parser.add_argument_group("redrawing", "Up to 5n + 20 draws; a shortfall exits with 1.")
    sieve.add_argument("--strict", action="store_true", help="only samples that meet the controls")
    sieve.add_argument("--unique", action="store_true", help="no text twice")
    sieve.add_argument("--novel", action="store_true", help="no sentence of the training corpus")
    add_model(parser)
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return _generate(args, distributed=False)
    from ctrlgen.devices import make_accelerator

    if args.trace:
        raise InputError("--trace follows one process. Run it without torchrun.")
    accelerator = make_accelerator()
    args.device = args.device or accelerator.device
    with ExitStack() as stack:
        stack.callback(accelerator.end_training)
        if not accelerator.is_main_process:  # every process gets every sample, and one speaks
            silence = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8"))
            stack.enter_context(redirect_stdout(silence))
            stack.enter_context(redirect_stderr(silence))
        return _generate(args, distributed=True)


def _generate(args: argparse.Namespace, distributed: bool) -> int:
    from ctrlgen.cli.display import Display
    from ctrlgen.devices import keep_freed_memory
    from ctrlgen.lm import DiffusionLM, fresh_seed
    from ctrlgen.requests import read_requests
    from ctrlgen.sample import Step
    from ctrlgen.sampling.sieve import shortfall
    from ctrlgen.trace import Trace

    keep_freed_memory()
    n = args.n if args.n is not None else 1 if args.requests else 5
    seed = fresh_seed() if args.seed is None else args.seed
    if args.trace and args.trace.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--trace writes a page, and {args.trace} does not end in .html.")
    lm = DiffusionLM.from_pretrained(args.model, args.device)
    requests = read_requests(args.requests, lm.bundle) if args.requests else {"": []}
    lm.plan(args.control, **settings_of(args))  # so that a bad flag is not blamed on a request
    plans = []
    for where, specs in requests.items():
        try:
            plans.append(lm.plan([*specs, *args.control], **settings_of(args)))
        except InputError as error:
            raise InputError(f"{where}: {error}") from error

    display, trace = Display(n * len(plans), args.json, bool(args.requests)), Trace()
    watchers = [display.step] * display.live + [trace] * bool(args.trace)

    def on_step(step: Step) -> None:
        for watcher in watchers:
            watcher(step)

    options = {name: getattr(args, name) for name in ("strict", "unique", "novel")}
    options |= {"on_step": on_step if watchers else None, "distributed": distributed}
    samples = lm.stream(plans, n, seed, **options)
    if args.seed is None:
        print(f"seed {seed}", file=sys.stderr)
    passed: Counter[int] = Counter()
    try:
        for sample in samples:
            passed[sample.request] += 1
            display.sample(sample)
            trace.add(sample, plans[sample.request].control.parts)
    finally:
        display.clear()
    if args.trace:
        trace.save(args.trace)
    short = [request for request in range(len(plans)) if passed[request] < n]
    for request in short:
        display.note(request, shortfall(passed[request], n))
    return int(bool(short))
