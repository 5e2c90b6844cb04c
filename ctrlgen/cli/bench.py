"""Compare samplers by counted calls, time and quality."""

import argparse
from typing import TYPE_CHECKING

from ctrlgen.cli.options import add_model, add_teacher, load_model, teacher_of
from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, home_path

if TYPE_CHECKING:
    from ctrlgen.eval.bench.report import BenchReport
    from ctrlgen.eval.bench.samplers import Bench

SUITES = ("decoders", "presets", "exact", "start", "scaling")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite",
        nargs="?",
        default="decoders",
        choices=SUITES,
        help="decoders (the default): full-sequence against blockwise; presets: against the "
        "paper's configuration; exact: exact controls against none; start: from a cold start; "
        "scaling: time and memory",
    )
    parser.add_argument("--control", action="append", default=[], metavar="NAME[@WEIGHT]=VALUE")
    parser.add_argument(
        "--requests", type=home_path, metavar="FILE", help="for decoders and presets, taken in turn"
    )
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
    add_teacher(parser)


def run(args: argparse.Namespace) -> int:
    from ctrlgen.devices import describe_machine
    from ctrlgen.eval.bench.overhead import EXACT, overhead
    from ctrlgen.eval.bench.report import BenchReport
    from ctrlgen.eval.bench.samplers import Bench
    from ctrlgen.eval.bench.scaling import scaling
    from ctrlgen.eval.bench.speed import cold_start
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
    machine = describe_machine(lm.bundle.device)
    report = BenchReport(machine=machine, controls=args.control, samples=n, repeats=args.repeats)
    report.requests, report.teacher = len(filed), bench.teacher.name if bench.teacher else None

    if args.suite == "decoders":
        canvas = 12 if args.canvas is None and not any(requests) else args.canvas
        shared = {"steps": args.steps, "block_size": args.block_size, "canvas": canvas}
        for decoder in [args.decoder] if args.decoder else ["reveal", "diffusion"]:
            report.entries += bench.decoders(shared | {"decoder": decoder})
    elif args.suite == "presets":
        _presets(bench, report)
    elif args.suite == "exact":
        cases = [args.control] if args.control else [[spec] for spec in EXACT]
        report.overheads = [overhead(lm, specs, n, args.repeats, args.seed) for specs in cases]
    elif args.suite == "start":
        report.cold_start = cold_start(args.model, args.control, args.repeats)
    else:
        report.scaling = scaling(lm, args.control, n, "fast")

    print(report.model_dump_json() if args.json else report.markdown())
    if args.plot:
        quality = "perplexity" if bench.teacher else "distinct"
        points = {e.name: (e.seconds.median, getattr(e, quality)) for e in report.entries}
        scatter(args.plot, {f"{n} samples": points}, "seconds", quality)
    return 0


def _presets(bench: "Bench", report: "BenchReport") -> None:
    from ctrlgen.eval.bench.precision import fast_formats, float32
    from ctrlgen.eval.bench.speed import paper_seconds, profile_of
    from ctrlgen.eval.bench.timing import matmul_rate

    device = bench.lm.bundle.device
    formats = " and ".join(fast_formats(bench.lm.bundle))
    for name in ("fast", "default", "best"):
        report.entries.append(bench.run(f"{name}, {formats or 'float32'}", {"preset": name}))
    if formats:
        with float32(bench.lm.bundle):
            for name in ("fast", "default"):
                report.entries.append(bench.run(f"{name}, float32", {"preset": name}))
    report.paper_seconds, rate = paper_seconds(device, bench.n), matmul_rate(device)
    report.matmul_gflops = rate / 1e9
    if device.type == "cpu":
        seconds = report.entries[1].seconds.median
        report.profile = profile_of(lambda: bench.generate({}), seconds, rate)
