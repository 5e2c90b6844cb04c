"""Compare samplers by counted calls, time and quality."""

import argparse
import json
from dataclasses import asdict

from ctrlgen.cli.options import add_model, add_teacher, add_writer, load_model, teacher_of
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, home_path

SUITES = ("decoders", "presets", "exact", "start", "scaling", "writer", "jobs", "rows")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite",
        nargs="?",
        default="decoders",
        choices=SUITES,
        help="decoders (the default): full-sequence against blockwise; presets: against the "
        "paper's configuration; exact: exact controls against none; start: from a cold start; "
        "scaling: time and memory; writer: its drafts, against those of transformers; "
        "jobs: each job of the manual, alone and in a batch; "
        "rows: the wait for a spreadsheet's first text",
    )
    parser.add_argument("--control", action="append", default=[], metavar="NAME[@WEIGHT]=VALUE")
    parser.add_argument(
        "--requests", type=home_path, metavar="FILE", help="for decoders and presets, taken in turn"
    )
    parser.add_argument("--job", action="append", default=[], help="for jobs and rows")
    parser.add_argument("--encoding", help="of that file (default: detected)")
    parser.add_argument("-n", type=int, help="samples (default: 16; presets: 50; scaling: 5,000)")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each (default: 5)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--plot", type=home_path, metavar="FILE.png", help="quality against time")
    decoders = parser.add_argument_group("decoders")
    decoders.add_argument("--decoder", choices=["diffusion", "reveal"], help="default: both")
    decoders.add_argument("--steps", type=int, default=4, help="a block gets half (default: 4)")
    decoders.add_argument("--block-size", type=int, default=3, help="default: 3")
    decoders.add_argument("--canvas", type=int, help="default: 12, or what fits the controls")
    add_model(parser)
    add_writer(parser)
    add_teacher(parser)


def run(args: argparse.Namespace) -> int:
    from ctrlgen.devices import describe_machine
    from ctrlgen.eval.bench.suites import Bench
    from ctrlgen.eval.markdown import escape
    from ctrlgen.eval.plots import figure_type, scatter
    from ctrlgen.jobs.requests import read_requests

    n = {"presets": 50, "scaling": 5000}.get(args.suite, 16) if args.n is None else args.n
    if min(n, args.repeats) < 1:
        raise InputError("-n and --repeats must be 1 or more.")
    if args.plot and (args.plot.suffix not in (".png", ".svg") or args.suite not in SUITES[:2]):
        raise InputError("--plot draws the decoders or the presets suite, as a .png or an .svg.")
    if args.requests and args.suite not in SUITES[:2]:
        raise InputError("--requests is for the decoders and the presets suites. Use --control.")
    if args.plot:
        check_writable(args.plot)
        figure_type()  # if matplotlib is missing, say so before the work
    lm = load_model(args)
    filed = read_requests(args.requests, lm.bundle, args.encoding) if args.requests else {}
    requests = [[*specs, *args.control] for specs in filed.values()] or [args.control]
    for request in requests:
        lm.plan(request)
    bench = Bench(lm, requests, n, args.repeats, args.seed, teacher_of(args))
    canvas = 12 if args.canvas is None and not any(requests) else args.canvas
    decoders = [args.decoder] if args.decoder else ["reveal", "diffusion"]
    record, blocks = {
        "decoders": lambda: bench.decoders(decoders, args.steps, args.block_size, canvas),
        "presets": bench.presets,
        "exact": bench.exact,
        "start": lambda: bench.start(args.model),
        "scaling": bench.scaling,
        "writer": bench.writer,
        "jobs": lambda: bench.jobs(args.job, args.model),
        "rows": lambda: bench.rows(args.job, args.model),
    }[args.suite]()

    machine = describe_machine(lm.bundle.device)
    if args.json:
        given = {"controls": args.control, "requests": len(filed), "samples": n}
        teacher = bench.teacher.name if bench.teacher else None
        setup = {"machine": machine, **given, "repeats": args.repeats, "teacher": teacher}
        print(json.dumps(setup | record, default=asdict))
    else:
        asked = " + ".join([f"{len(filed)} requests"] * bool(filed) + args.control)
        each = {"exact": "One control at a time", "jobs": "Each job", "rows": "Each job"}
        heading = asked or each.get(args.suite, "No control")
        print(escape(f"{heading}; {machine}."), *blocks, sep="\n\n")
    if args.plot:
        quality = "perplexity" if bench.teacher else "distinct"
        points = {e["name"]: (e["seconds"].median, e[quality]) for e in record["entries"]}
        scatter(args.plot, {f"{n} samples": points}, "seconds", quality)
    return 0
