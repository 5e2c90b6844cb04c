"""What each mechanism of the sampler earns: the default preset, less one thing at a time."""

import argparse
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from pydantic import BaseModel, TypeAdapter
from spacy.lang.en.stop_words import STOP_WORDS

from ctrlgen import DiffusionLM
from ctrlgen.devices import describe_machine, keep_freed_memory
from ctrlgen.eval import readings
from ctrlgen.eval.corpora import english
from ctrlgen.eval.generations import generate
from ctrlgen.eval.goals import Target, goal_of
from ctrlgen.eval.markdown import escape, number, percent, table
from ctrlgen.eval.measure import Result, measure
from ctrlgen.eval.quality import everyday, restaurants, targets
from ctrlgen.eval.quality.report import share
from ctrlgen.eval.quality.suites import RESULTS, Study
from ctrlgen.eval.readings import READ
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.locate import weights_digest
from ctrlgen.text.tokens import tokenize

VARIED = 16  # more samples of the first target


class Variant(NamedTuple):
    settings: Mapping[str, Any] = {}
    zeroed: str | None = None  # a constant of the sampler, where no setting would do


SCORING = {
    "default": Variant(),
    "no selection": Variant({"best_of": 1}),
    "no refinement": Variant({"repair": 0}),
    "no grammar weights": Variant(zeroed="score.GRAMMAR"),
    "no price on repeats": Variant(zeroed="score.REPEAT"),
}
GUIDING = {
    "no gradient": Variant({"guidance_steps": 0}),
    "no hints": Variant({"hints": False}),
    "every step guided": Variant({"guidance_slack": 0}),
}
CHAIN = {
    "all the noise": Variant({"noise": 1}),
    "no word bias": Variant({"variety": 0}),
    "the reveal decoder": Variant({"decoder": "reveal"}),
}
CONSTRAINING = {
    "no early stop": Variant({"tolerance": 0}),
    "required words not placed first": Variant(zeroed="draft.FEW"),
}
# Selection and edits would hide a part of what the order does, at six times the cost.
_ONE_DRAFT = {"best_of": 1, "repair": 0}
ORDERING = {
    "one draft": Variant(_ONE_DRAFT),
    "one draft, hinted slots not first": Variant(_ONE_DRAFT, zeroed="unmask.HEAD_START"),
}
OTHER_DECODER = {"the diffusion decoder": Variant({"decoder": "diffusion"})}


class Trial(NamedTuple):
    study: Study
    measure: str
    targets: Callable[[], list[Target]]
    variants: Mapping[str, Variant]


def _openings() -> list[Target]:
    """Two tags that a text would seldom start with by itself, and a length."""
    openings = ("DET,NUM", "NUM,ADJ", "ADV,NUM", "ADJ,PROPN", "ADP,NUM")
    pairs = product(range(10, 20), openings)
    return [Target([goal_of(f"pos={tags},..."), goal_of(f"length={n}")]) for n, tags in pairs]


_ENGLISH = everyday.study(english.TUNING)
TRIALS = {
    "e2e, a whole tag list": Trial(
        restaurants.STUDY, "tags", lambda: targets.pos_targets(READ, 11), SCORING | GUIDING | CHAIN
    ),
    "english, a whole tag list": Trial(
        _ENGLISH,
        "tags",
        _ENGLISH.suites["pos"].targets,
        {"default": Variant()} | GUIDING | OTHER_DECODER,
    ),
    "english, two opening tags": Trial(_ENGLISH, "tags", _openings, ORDERING),
    "english, two keywords": Trial(
        _ENGLISH, "keywords", lambda: everyday.keywords(_ENGLISH.dev()), SCORING | CONSTRAINING
    ),
}


class Row(BaseModel):
    origin: str  # the weights and the machine
    result: Result
    different: int
    texts: list[str]
    fluencies: list[tuple[float, float]]  # each text's, with and without the grammar weights


ROWS = TypeAdapter(dict[str, dict[str, Row]])


def run_variant(trial: Trial, variant: Variant, lm: DiffusionLM, teacher: FluencyJudge) -> Row:
    chosen = trial.targets()
    with patch(f"ctrlgen.sampling.{variant.zeroed}", 0) if variant.zeroed else nullcontext():
        generations = generate(lm, chosen, 1, 0, **variant.settings)
        varied = generate(lm, chosen[:1], VARIED, 1, **variant.settings)
    weights = f"{weights_digest(trial.study.model)}, after {lm.bundle.history.step:,} steps"
    return Row(
        origin=f"Weights {weights}; {describe_machine(lm.bundle.device)}; {teacher.name}.",
        result=measure(chosen, generations, teacher),
        different=len({generation.text for generation in varied}),
        texts=(texts := [generation.text for generation in generations]),
        fluencies=fluencies(lm, texts),
    )


def fluencies(lm: DiffusionLM, texts: Sequence[str]) -> list[tuple[float, float]]:
    weighted = lm.score(texts)
    with patch("ctrlgen.sampling.score.GRAMMAR", 0):
        pairs = zip(weighted, lm.score(texts), strict=True)
    return [(round(one.fluency, 4), round(other.fluency, 4)) for one, other in pairs]


def _repeats(text: str) -> bool:
    words = [word for word in tokenize(text.lower()) if word.isalpha() and word not in STOP_WORDS]
    return len(set(words)) < len(words)


def _ranking(rows: Iterable[Row]) -> str:
    """The area under the ROC curve. It sees differences that are lost in one row's few texts."""
    scores = {
        text: pair for row in rows for text, pair in zip(row.texts, row.fluencies, strict=True)
    }
    labels = readings.answers("grammatical", scores)
    if set(labels) != {True, False}:
        return ""
    sound, broken = (np.array([*scores.values()])[np.array(labels) == x] for x in (True, False))
    weighted, plain = (sound[:, None] > broken).mean((0, 1))
    return (
        f"Of these {len(scores)} texts, the fluency score puts a grammatical one above another in "
        f"{weighted:.0%} of pairs,\nand in {plain:.0%} without its grammar weights.\n\n"
    )


def _section(name: str, rows: Mapping[str, Row]) -> str:
    measure = TRIALS[name].measure
    heads = [
        "",
        measure,
        "Grammatical",
        "Repeats",
        "Perplexity",
        f"Different of {VARIED}",
        "Seconds",
    ]
    cells = [
        [
            variant,
            percent(row.result.scores[measure].mean, 1),
            share("grammatical", row.texts),
            percent(fmean(map(_repeats, row.texts))),
            number(row.result.perplexity),
            str(row.different),
            number(row.result.seconds),
        ]
        for variant, row in rows.items()
    ]
    origins = " ".join(escape(origin) for origin in {row.origin: 0 for row in rows.values()})
    return f"## {name}\n\n{table(heads, cells)}\n\n{_ranking(rows.values())}{origins}\n"


def markdown(results: Mapping[str, Mapping[str, Row]]) -> str:
    about = (
        f"Written by `make ablation`. Each row is one sample for each of {READ} tuning targets, at"
        "\nthe default preset less one thing. Grammar is model-labelled, and good to about 12"
        "\npoints. Repeats are texts that have a word twice, other than one of spaCy's stop words."
    )
    sections = [_section(name, results[name]) for name in TRIALS if name in results]
    return "\n".join([f"# The sampler's ablation\n\n{about}\n", *sections])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="e2e,english", help="whose rows to make anew, or none")
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args()
    keep_freed_memory()
    path = args.out / "ablation.json"
    results = ROWS.validate_json(path.read_bytes()) if path.exists() else {}
    for name, trial in TRIALS.items():
        if trial.study.model in args.models.split(","):
            lm, teacher = DiffusionLM.from_pretrained(trial.study.model), trial.study.teacher()
            results[name] = {}
            for label, variant in trial.variants.items():
                print(f"{name}: {label}", file=sys.stderr)
                results[name][label] = run_variant(trial, variant, lm, teacher)
                write_atomically({path: ROWS.dump_json(results, indent=1) + b"\n"})
    write_atomically({path.with_suffix(".md"): markdown(results)})


if __name__ == "__main__":
    main()
