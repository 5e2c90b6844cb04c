"""Measuring one model on suites of targets that are made from its dev set."""

import argparse
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any, NamedTuple

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import describe_machine, keep_freed_memory
from ctrlgen.errors import unknown
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import Target, goal_of
from ctrlgen.eval.measure import VARIETY_SAMPLES, measure, measure_variety
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.quality.report import Report, Row, markdown
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest
from ctrlgen.text.tokens import detokenize

RESULTS = Path(__file__).parents[1] / "results"


class Suite(NamedTuple):
    targets: Callable[[], list[Target]]
    samples: int = 1  # a target
    varied: int = 0  # this many of the first targets get 64 more samples, to measure variety
    options: Mapping[str, Any] = {}
    read: int = 0  # this many of the first samples are read, with as many human sentences
    questions: tuple[str, ...] = ("grammatical",)


class Study(NamedTuple):
    model: str
    suites: Mapping[str, Suite]
    teacher: Callable[[], FluencyJudge]
    dev: Callable[[], Sequence[Tokens]]  # human sentences, to compare fluency with
    train: Callable[[], Sequence[Tokens]]  # and variety, which takes many more


def free_target() -> list[Target]:
    return [Target([])]


def demo_target() -> list[Target]:
    return [Target([goal_of("pos=DET,NUM,..."), goal_of("length=20")])]


def measure_suite(suite: Suite, lm: DiffusionLM, teacher: FluencyJudge, study: Study) -> Row:
    targets, n = suite.targets(), suite.samples
    generations = generate(lm, targets, n, 0, **suite.options)
    result = measure(targets, generations, teacher, lm.bundle.corpus)
    if suite.varied:
        many = generate(lm, targets[: suite.varied], VARIETY_SAMPLES, 1, **suite.options)
        result.variety = measure_variety(targets, many, study.train())
    in_turn = [g for index in range(n) for g in generations[index::n]]
    peer = _peer_finder(study.dev())
    human = [detokenize(targets[g.target].source or peer(len(g.tokens))) for g in in_turn]
    result.source_perplexity = teacher.perplexity(human)
    machine, texts = describe_machine(lm.bundle.device), [g.text for g in in_turn]
    reading = {"read": suite.read, "questions": suite.questions}
    return Row(result=result, machine=machine, texts=texts, human=human[: suite.read], **reading)


def _peer_finder(sentences: Sequence[Tokens]) -> Callable[[int], Tokens]:
    """Gives a sentence of about a length, and another one each time."""
    left = random.Random(0).sample(sentences, len(sentences))
    return lambda n: left.pop(min(range(len(left)), key=lambda i: abs(len(left[i]) - n)))


def run(study: Study, names: Sequence[str], model: str, folder: Path) -> str:
    """Measure these suites. Other rows of the same weights stay."""
    for name in set(names) - study.suites.keys():
        raise unknown("task", name, study.suites)
    path, digest = folder / f"{study.model}.json", weights_digest(model)
    report = Report.model_validate_json(path.read_bytes()) if path.exists() else None
    if names or not report:
        lm, teacher = DiffusionLM.from_pretrained(model), study.teacher()
        if not report or report.weights != digest:
            report = _blank_report(study, digest, lm, teacher)
    for name in names:
        print(f"measuring {name}", file=sys.stderr)
        rows = report.rows | {name: measure_suite(study.suites[name], lm, teacher, study)}
        report.rows = {name: rows[name] for name in study.suites if name in rows}
        write_atomically({path: report.model_dump_json(indent=1) + "\n"})
    write_atomically({path.with_suffix(".md"): (page := markdown(report))})
    return page


def _blank_report(study: Study, digest: str, lm: DiffusionLM, teacher: FluencyJudge) -> Report:
    dev = study.dev()
    return Report(
        model=study.model,
        weights=digest,
        steps=lm.bundle.history.step,
        human_perplexity=teacher.perplexity(map(detokenize, dev[:: len(dev) // 200 + 1])),
        human_length=(fmean(map(len, dev)), pstdev(map(len, dev))),
    )


def main(study: Study) -> None:
    parser = argparse.ArgumentParser(description=f"Measure {study.model} on its dev set.")
    parser.add_argument("--tasks", default="all", help=f"none, or of {', '.join(study.suites)}")
    parser.add_argument("--model", default=study.model)
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    names = {"all": [*study.suites], "none": []}.get(args.tasks, args.tasks.split(","))
    keep_freed_memory()
    try:
        print(run(study, names, args.model, args.out))
    except CtrlgenError as error:
        parser.exit(2, f"{error}\n")
