"""Measure a model of stories: its infilling on aNLG dev pairs, and `pos` on held-out sentences."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import cast

from pydantic import BaseModel

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import describe_machine, keep_freed_memory
from ctrlgen.eval.benchmarks.overlap import METRICS, overlaps
from ctrlgen.eval.comparison import control_table
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import InfillGoal, PosGoal, Target
from ctrlgen.eval.labellers import TAGGER
from ctrlgen.eval.markdown import percent, table
from ctrlgen.eval.measure import Result, Score, measure
from ctrlgen.eval.quality.report import READ, readings
from ctrlgen.files import write_atomically
from ctrlgen.locate import weights_digest

READINGS = Path(__file__).parent / "story_readings.tsv"
QUESTIONS = ("grammatical", "fits")
PAIRS, SENTENCES = 200, 100


class StoryReport(BaseModel):
    model: str  # a digest of the weights
    machine: str
    results: dict[str, Result]
    overlaps: dict[str, Score]
    answers: list[tuple[str, str, str]]  # the first ones, each between its two given sentences


def measure_stories(model: str) -> StoryReport:
    lm, pairs = DiffusionLM.from_pretrained(model), stories.anlg_targets("dev")[:PAIRS]
    generations = generate(lm, pairs, 1, 0)
    read = [(cast(InfillGoal, pairs[g.target].goals[0]), g.text) for g in generations[:READ]]
    results = {"infill": measure(pairs, generations, None)}
    if "pos" in lm.bundle.classifiers:
        sentences = [story[0] for story in stories.split()[1][:SENTENCES]]
        targets = [Target([PosGoal(tags)]) for tags in TAGGER(sentences)]
        results["pos"] = measure(targets, generate(lm, targets, 1, 0), None)
    return StoryReport(
        model=weights_digest(model),
        machine=describe_machine(lm.bundle.device),
        results=results,
        overlaps=overlaps(pairs, generations, METRICS),
        answers=[(goal.left, goal.gap(text), goal.right) for goal, text in read],
    )


def _share(labels: Sequence[Mapping[str, str]], question: str) -> float | None:
    """None unless every answer has been read."""
    return fmean(label[question] == "yes" for label in labels) if all(labels) else None


def markdown(report: StoryReport, known: Mapping[str, Mapping[str, str]]) -> str:
    """`known` has the labels of whole texts."""
    labels = [known.get(" ".join(answer), {}) for answer in report.answers]
    heads = [question.capitalize() for question in QUESTIONS]
    figures = [str(score) for score in report.overlaps.values()]
    figures += [percent(_share(labels, question)) for question in QUESTIONS]
    rows = [
        [*answer, *(label.get(question, "–") for question in QUESTIONS)]
        for answer, label in zip(report.answers, labels, strict=True)
    ]
    return f"""\
# Results on stories

Written by `make story-quality`. [The method](../../docs/evaluation.md#stories) explains it.
Weights `{report.model}`; {report.machine}.

{control_table(report.results)}

## Infilling

{table([*report.overlaps, *heads], [figures])}

The last two figures are model-labelled, from these first {len(rows)} answers, unpicked:

{table(["Before", "Answer", "After", *heads], rows)}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="stories")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--saved", action="store_true", help="only add labels to the last run")
    args = parser.parse_args()
    keep_freed_memory()
    path = args.out / "stories.json"
    try:
        if not args.saved:
            write_atomically({path: measure_stories(args.model).model_dump_json(indent=1) + "\n"})
        page = markdown(StoryReport.model_validate_json(path.read_bytes()), readings(READINGS))
    except (CtrlgenError, OSError) as error:
        parser.exit(2, f"{error}\n")
    write_atomically({args.out / "stories.md": page})
    print(page)


if __name__ == "__main__":
    main()
