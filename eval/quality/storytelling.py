"""Measure a model of stories: its infilling on aNLG dev pairs, and `pos` on held-out sentences."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel

from ctrlgen import CtrlgenError, DiffusionLM
from ctrlgen.devices import describe_machine, keep_freed_memory
from ctrlgen.eval import readings
from ctrlgen.eval.benchmarks import anlg
from ctrlgen.eval.comparison import control_table
from ctrlgen.eval.corpora import stories
from ctrlgen.eval.generations import Generation, generate
from ctrlgen.eval.goals import PosGoal, Target
from ctrlgen.eval.labellers import TAGGER
from ctrlgen.eval.markdown import table
from ctrlgen.eval.measure import Result, Score, measure
from ctrlgen.eval.quality.report import share
from ctrlgen.eval.readings import READ
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest

PAIRS, SENTENCES, DRAFTS = 200, 100, 100
ORDERS = {"surest first, the default": True, "at random": False}


class StoryReport(BaseModel):
    model: str  # a digest of the weights
    machine: str
    results: dict[str, Result]
    answers: dict[str, str]  # what was written in each gap, by the pair's id
    drafts: dict[str, dict[str, str]]  # the same for tuning pairs, in each order of unmasking


def _one_draft(lm: DiffusionLM, surest_first: bool) -> dict[str, str]:
    targets = anlg.targets("dev")[PAIRS : PAIRS + DRAFTS]
    return _answers(targets, generate(lm, targets, 1, 0, best_of=1, surest_first=surest_first))


def _answers(targets: Sequence[Target], generations: Sequence[Generation]) -> dict[str, str]:
    answered = zip(map(anlg.pair_of, targets), generations, strict=True)
    return {pair.id: pair.gap(generation.text) for pair, generation in answered}


def measure_stories(model: str) -> StoryReport:
    lm, targets = DiffusionLM.from_pretrained(model), anlg.targets("dev")[:PAIRS]
    generations = generate(lm, targets, 1, 0)
    results = {"infill": measure(targets, generations, None)}
    if "pos" in lm.bundle.classifiers:
        sentences = [story[0] for story in stories.split()[1][:SENTENCES]]
        tagged = [Target([PosGoal(tags)]) for tags in TAGGER(sentences)]
        results["pos"] = measure(tagged, generate(lm, tagged, 1, 0), None)
    return StoryReport(
        model=weights_digest(model),
        machine=describe_machine(lm.bundle.device),
        results=results,
        answers=_answers(targets, generations),
        drafts={name: _one_draft(lm, surest_first) for name, surest_first in ORDERS.items()},
    )


def markdown(report: StoryReport, overlaps: Mapping[str, Score], gaps: Mapping[str, str]) -> str:
    """`gaps` has each pair's two sentences, by its id."""
    ids, texts = [*report.answers][:READ], [*report.answers.values()][:READ]
    in_context = [(text, gaps[key]) for key, text in zip(ids, texts, strict=True)]
    heads = ["Grammatical", "Fits"]
    figures = [*map(str, overlaps.values()), share("grammatical", texts), share("fits", in_context)]
    labels = [readings.answers("grammatical", texts), readings.answers("fits", in_context)]
    words = [[{True: "yes", False: "no", None: "–"}[label] for label in part] for part in labels]
    rows = [*zip(ids, texts, *words, strict=True)]
    orders = [
        [name, share("fits", [(text, gaps[key]) for key, text in drafts.items()])]
        for name, drafts in report.drafts.items()
    ]
    return f"""\
# Results on stories

Written by `make story-quality`. [The method](../../docs/evaluation.md#stories) explains it.
Weights `{report.model}`; {report.machine}.

{control_table(report.results)}

## Infilling

{table([*overlaps, *heads], [figures])}

The overlaps are of {len(report.answers)} answers.
{anlg.SCORER}
The last two figures are model-labelled, from these first {len(rows)} answers, unpicked:

{table(["aNLG dev pair", "Answer", *heads], rows)}

## The order of unmasking

One draft for each of {DRAFTS} tuning pairs, with no selection. Model-labelled.

{table(["Order", "Fits"], orders)}
"""


def publish(report: StoryReport, path: Path) -> None:
    pairs, answers = anlg.pairs("dev"), report.answers
    references = [pairs[key].references for key in answers]
    overlaps = {
        name: score([*answers.values()], references) for name, score in anlg.METRICS.items()
    }
    gaps = {key: f"{pair.left} ___ {pair.right}" for key, pair in pairs.items()}
    write_atomically({path: markdown(report, overlaps, gaps)})
    print(f"Wrote {path}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="stories")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results")
    parser.add_argument("--saved", action="store_true", help="only rescore the last run")
    args = parser.parse_args()
    keep_freed_memory()
    path = args.out / "stories.json"
    try:
        if not args.saved:
            write_atomically({path: measure_stories(args.model).model_dump_json(indent=1) + "\n"})
        publish(StoryReport.model_validate_json(path.read_bytes()), args.out / "stories.md")
    except (CtrlgenError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
