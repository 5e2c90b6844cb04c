"""Generate the chosen rows of a results page, rescore its other rows, and write the page."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace

import torch

from ctrlgen import CtrlgenError, InputError
from ctrlgen.devices import pick_device
from ctrlgen.eval.harness.page import publish
from ctrlgen.eval.harness.task import Options
from ctrlgen.eval.pages import (
    ablation,
    benchmarks,
    combinations,
    everyday,
    harm,
    quality,
    speed,
    table,
)
from ctrlgen.files.atomic import home_path

PAGES = {
    "e2e": quality.dev_page,
    "english": quality.dev_page,
    "facts": quality.facts_page,
    "stories": quality.stories_page,
    "tuning": quality.tuning_page,
    "ablation": ablation.page,
    "table": table.page,
    "benchmarks": benchmarks.page,
    "combinations": combinations.page,
    "everyday": everyday.page,
    "harm": harm.page,
}
# These are never cached or rescored.
TIMED = {"speed": speed.e2e, "speed-english": speed.english, "speed-jobs": speed.jobs}
MOST_WORKERS = 4  # by default. Each process holds its own torch and model


def parse(argv: Sequence[str] | None) -> Options:
    parser = argparse.ArgumentParser(
        "python -m ctrlgen.eval", description=__doc__, argument_default=argparse.SUPPRESS
    )
    add = parser.add_argument
    add("page", choices=[*PAGES, *TIMED])
    add("--tasks", help="those to generate for, with commas; all (the default) or none")
    add("--rows", help="the methods to generate with, with commas; all or none")
    add("--profile", choices=["quick", "full", "paper"], help="full and paper run every input")
    add("--inputs", type=int, help="of each task, in place of the profile's number")
    add("--samples", type=int, help="at most this many an input, and none to measure variety")
    add("--split", choices=["test", "tuning"], help="tuning writes its page under --runs")
    add("--model", help="a bundle to use in place of the page's own")
    add("--preset", help="of ctrlgen's rows, in benchmarks and everyday")
    add("--writer", help="HUB_ID, FOLDER or URL#MODEL, in place of the default writer")
    add("--teacher", help="a left-to-right model to judge fluency, in place of the page's own")
    add("--runs", type=home_path, help="the folder of the cache (default: runs)")
    add("--out", type=home_path, help="the folder of pages and generations (default: eval/results)")
    add("--workers", type=int, help=f"processes (default: one a core, up to {MOST_WORKERS})")
    add("--against", metavar="REVISION|FOLDER", help="compare with those generations, under --runs")
    add("--paired", action="store_true", help="print each row's difference from its task's first")
    add("--reread", action="store_true", help="queue all the tasks' texts, labelled or not")
    given = vars(parser.parse_args(argv))
    cores = min(torch.get_num_threads(), MOST_WORKERS) if pick_device().type == "cpu" else 1
    if min(given.setdefault("workers", cores), given.get("inputs", 1), given.get("samples", 1)) < 1:
        raise InputError("--workers, --inputs and --samples must be at least 1.")
    options = Options(**given)
    if (options.split == "tuning" or options.against) and "out" not in given:
        return replace(options, out=options.runs / options.page / options.split)
    return options


def main(argv: Sequence[str] | None = None) -> int:
    try:
        options = parse(argv)
        if options.page in TIMED:
            TIMED[options.page](options)
        else:
            publish(PAGES[options.page](options), options)
    except CtrlgenError as error:
        print(error, file=sys.stderr)
        return 2
    return 0
