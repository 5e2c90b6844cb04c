"""Score anyone's generations, or test a control against sampling without it."""

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctrlgen.cli.flags import add_encoding
from ctrlgen.cli.options import add_model, add_teacher, load_model, settle_model, teacher_of
from ctrlgen.errors import InputError

if TYPE_CHECKING:
    from ctrlgen.eval.measure import Outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "generations",
        nargs="?",
        type=Path,
        help='JSON Lines of {"controls": [...], "text": "..."}, as `generate --json` prints',
    )
    source.add_argument(
        "--requests",
        type=Path,
        metavar="FILE",
        help="targets to generate for: guided, by reranking only, and uncontrolled",
    )
    add_encoding(parser)
    parser.add_argument(
        "--judge",
        metavar="FILE.py:FUNCTION",
        help="FUNCTION(spec, tokens) is true if a text meets a control, or None to leave it to "
        "the built-in judge; a module's name will do for the file",
    )
    parser.add_argument("-n", type=int, default=4, help="samples a request (default: 4)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    add_model(parser)
    add_teacher(parser)


def run(args: argparse.Namespace) -> int:
    from ctrlgen.eval.comparison import summary

    results = _compare(args) if args.requests else _score(args)
    if args.json:
        print(json.dumps({name: _record(outputs) for name, outputs in results.items()}))
    else:
        print(summary(results))
    return 0


def _record(outputs: "Outputs") -> dict[str, Any]:
    """One result, as --json prints it."""
    from ctrlgen.eval.comparison import METRICS
    from ctrlgen.eval.measure import measure

    figures = measure(outputs, METRICS)
    values = {name: figure.value for name, figure in figures.items()}
    return {
        "targets": len({generation.target for generation in outputs.generations}),
        "samples": len(outputs.generations),
        "scores": {
            name: {"mean": figure.value, "interval": figure.interval}
            for name, figure in figures.items()
            if figure.style.part == "success"
        },
        "judges": sorted(labeller.name() for labeller in outputs.labellers),
        "verdict_agreement": values.get("Verdict agrees"),
        "teacher": outputs.teacher.name if outputs.teacher else None,
        "perplexity": values.get("Perplexity"),
        "distinct": values["Distinct 4-grams"],
        "verbatim": values["Verbatim"],
        "length_mean": values["Length"],
        "length_deviation": values["… deviation"],
        "calls": [values.get("Calls", 0), values.get("Classifier calls", 0)],
        "seconds": values.get("Seconds", 0),
    }


def _score(args: argparse.Namespace) -> dict[str, "Outputs"]:
    """One result for each mix of control names."""
    from ctrlgen.eval.comparison import load_judge, read_others, target_of, training_text
    from ctrlgen.eval.measure import Outputs

    requests, generations = read_others(args.generations, args.encoding)
    settle_model(args, (spec for specs in requests for spec in specs))
    judge, teacher, corpus = (load_judge(args.judge), teacher_of(args), training_text(args.model))
    targets = [target_of(specs, judge) for specs in requests]
    mixes = [" + ".join(goal.name for goal in t.goals) or "no control" for t in targets]
    return {
        mix: Outputs(targets, [g for g in generations if mixes[g.target] == mix], teacher, corpus)
        for mix in dict.fromkeys(mixes)
    }


def _compare(args: argparse.Namespace) -> dict[str, "Outputs"]:
    from ctrlgen.eval.comparison import compare, load_judge, target_of
    from ctrlgen.jobs.requests import read_requests

    named, judge = None if args.model is None else load_model(args), load_judge(args.judge)
    requests = read_requests(args.requests, named.bundle if named else None, args.encoding)
    lm = named or load_model(args, (spec for specs in requests.values() for spec in specs))
    targets = []
    for where, specs in requests.items():
        try:
            lm.plan(specs)
            targets.append(target_of(specs, judge, lm.bundle))
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
    return compare(lm, targets, args.n, args.seed, teacher_of(args))
