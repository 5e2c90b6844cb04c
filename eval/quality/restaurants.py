"""Measure control success, fluency and variety on targets made from the E2E dev set."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import describe_machine
from ctrlgen.errors import unknown
from ctrlgen.eval import e2e
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import Target, goal_of
from ctrlgen.eval.measure import VARIETY_SAMPLES, measure, measure_variety
from ctrlgen.eval.quality import targets
from ctrlgen.eval.quality.report import READ, Report, markdown
from ctrlgen.eval.teacher import Teacher
from ctrlgen.files import write_atomically
from ctrlgen.locate import weights_digest
from ctrlgen.text.tokens import detokenize


class Suite(NamedTuple):
    targets: Callable[[], list[Target]]
    samples: int  # a target
    varied: int  # this many of the first targets get 64 more samples, to measure variety
    needs: tuple[str, ...] = ()  # classifiers
    options: Mapping[str, Any] = {}


def _demo() -> list[Target]:
    return [Target([goal_of("pos=DET,NUM,..."), goal_of("length=20")])]


SUITES = {
    "unconditional": Suite(lambda: [Target([])], 192, 1),
    "length": Suite(targets.length_targets, 4, 2),
    "length-paper": Suite(targets.length_targets, 4, 0, options={"preset": "paper"}),
    "pos": Suite(targets.pos_targets, 1, 6, ("pos",)),
    "pos-fast": Suite(targets.pos_targets, 1, 0, ("pos",), {"preset": "fast"}),
    "pos-best": Suite(targets.pos_targets, 1, 0, ("pos",), {"preset": "best"}),
    "demo": Suite(_demo, 50, 1, ("pos",)),
    "semantic": Suite(targets.semantic_targets, 2, 2, ("semantic",)),
    "semantic-three": Suite(targets.three_value_targets, 1, 1, ("semantic",)),
    "semantic-pos": Suite(targets.semantic_pos_targets, 1, 1, ("semantic", "pos")),
    "tree": Suite(targets.tree_targets, 1, 6, ("parser",)),
    "tree-fast": Suite(targets.tree_targets, 1, 0, ("parser",), {"preset": "fast"}),
    "tree-best": Suite(targets.tree_targets, 1, 0, ("parser",), {"preset": "best"}),
    "span": Suite(targets.span_targets, 1, 2, ("parser",)),
    "semantic-tree": Suite(targets.semantic_tree_targets, 1, 1, ("semantic", "parser")),
    "include": Suite(targets.include_targets, 1, 1),
    "exclude": Suite(targets.exclude_targets, 1, 1),
}


def run(names: list[str], model: str, folder: Path) -> str:
    """Measure these suites, or all that the model can run. Other rows of the same weights stay."""
    for name in set(names) - SUITES.keys():
        raise unknown("task", name, SUITES)
    lm, teacher = DiffusionLM.from_pretrained(model), Teacher.load()
    report, path = _blank_report(model, teacher), folder / "dev.json"
    if path.exists():
        earlier = Report.model_validate_json(path.read_bytes())
        if earlier.model == report.model:
            report = earlier
    able = [name for name, suite in SUITES.items() if {*suite.needs} <= {*lm.bundle.classifiers}]
    for name in names or able:
        print(f"measuring {name}", file=sys.stderr)
        _measure_suite(name, lm, teacher, report)
        dump = report.model_dump_json(indent=1) + "\n"
        write_atomically({path: dump, folder / "dev.md": markdown(report)})
    return markdown(report)


def _measure_suite(name: str, lm: DiffusionLM, teacher: Teacher, report: Report) -> None:
    suite = SUITES[name]
    chosen, n = suite.targets(), suite.samples
    generations = generate(lm, chosen, n, 0, **suite.options)
    result = measure(chosen, generations, teacher, lm.bundle.corpus)
    if suite.varied:
        many = generate(lm, chosen[: suite.varied], VARIETY_SAMPLES, 1, **suite.options)
        result.variety = measure_variety(chosen, many, e2e.sentences(e2e.train_rows()))
    results = report.results | {name: result}
    report.results = {name: results[name] for name in SUITES if name in results}
    report.machines[name] = describe_machine(lm.bundle.device)
    report.texts[name] = [g.text for index in range(n) for g in generations[index::n]]
    report.sources[name] = [detokenize(t.source) for t in chosen[:READ] if t.source]


def _blank_report(model: str, teacher: Teacher) -> Report:
    train, dev = e2e.sentences(e2e.train_rows()), e2e.sentences(e2e.dev_rows())
    return Report(
        model=weights_digest(model),
        human={
            "train perplexity": teacher.perplexity(map(detokenize, train[::8])),
            "dev perplexity": teacher.perplexity(map(detokenize, dev)),
            "length mean": fmean(map(len, train)),
            "length deviation": pstdev(map(len, train)),
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", default="", help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--model", default="e2e")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results")
    args = parser.parse_args()
    try:
        print(run(args.tasks.replace(",", " ").split(), args.model, args.out))
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
