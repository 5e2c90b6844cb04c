"""Run COLLIE, CommonGen and Yelp, rescore all saved generations, and write the page."""

import argparse
import sys
from functools import cache
from pathlib import Path

from ctrlgen import CtrlgenError
from ctrlgen.devices import keep_freed_memory
from ctrlgen.eval.benchmarks.rows import ROWS, Models
from ctrlgen.eval.benchmarks.runner import Runner
from ctrlgen.eval.benchmarks.scoring import Scorer
from ctrlgen.eval.benchmarks.tasks import all_tasks
from ctrlgen.eval.readings import READ
from ctrlgen.eval.table.main import RESULTS, chosen
from ctrlgen.eval.table.workers import Workers, default_count
from ctrlgen.eval.teacher import HubTeacher
from ctrlgen.files.locate import locate
from ctrlgen.sampling.settings import PRESETS

PROFILES = {"quick": READ, "full": None}  # inputs of each task
TEACHER = "openai-community/gpt2"


def build_parser() -> argparse.ArgumentParser:
    parser, models = argparse.ArgumentParser(description=__doc__), Models()
    parser.add_argument("--tasks", default="all", help=f"all, or of {[*all_tasks(Path())]}")
    parser.add_argument("--rows", default="all", help=f"all, none (to rescore), or of {ROWS}")
    parser.add_argument("--profile", default="quick", choices=PROFILES)
    parser.add_argument("--inputs", type=int, help="of each task, in place of the profile's")
    parser.add_argument("--split", default="test", choices=["test", "tuning"])
    parser.add_argument("--model", default=models.ours)
    parser.add_argument("--preset", default=models.preset, choices=PRESETS)
    parser.add_argument("--baseline", default=models.baseline, help="a left-to-right model")
    parser.add_argument("--teacher", default=TEACHER, help="another, which judges fluency")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the cache goes")
    parser.add_argument("--out", type=Path, help="default: eval/results; for tuning, in the cache")
    parser.add_argument("--workers", type=int, default=default_count())
    return parser


def run(args: argparse.Namespace) -> Path:
    if args.workers < 1 or (args.inputs is not None and args.inputs < 1):
        raise CtrlgenError("--workers and --inputs must be at least 1.")
    if args.teacher == args.baseline:
        raise CtrlgenError("the teacher may not be the baseline, which would judge its own texts.")
    folder, tuning = args.runs.expanduser() / "benchmarks", args.split == "tuning"
    tasks, rows = all_tasks(folder, tuning), chosen("row", args.rows, ROWS)
    names = chosen("task", args.tasks, tasks) if rows else []
    if names:
        locate(args.model)  # a missing model is an error, and no reason to skip a task
    out = args.out or (folder / "tuning" if tuning else RESULTS)
    runner = Runner(Models(args.model, args.preset, args.baseline), folder, out)
    with Workers(args.workers) as workers:
        for name in names:
            try:
                runner.generate(tasks[name], rows, args.inputs or PROFILES[args.profile], workers)
            except CtrlgenError as error:
                print(f"Skipped what is left of {name}: {error}", file=sys.stderr)
    return runner.publish([*tasks.values()], Scorer(args.teacher, cache(HubTeacher), folder))


def main() -> None:
    parser = build_parser()
    keep_freed_memory()
    try:
        print(f"Wrote {run(parser.parse_args())}", file=sys.stderr)
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
