"""CommonGen (Lin et al. 2020): one everyday scene from three to five concepts."""

import json
from collections.abc import Sequence
from statistics import fmean

from lemminflect import getAllLemmas, getAllLemmasOOV

from ctrlgen.controls import Keywords
from ctrlgen.controls.inflection import caseless_forms
from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import Figure, Figures
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.measure import Outputs
from ctrlgen.eval.tasks.benchmark import HUMAN, are_references, benchmark, exactly
from ctrlgen.eval.tasks.patterns import holding
from ctrlgen.text.tokens import tokenize

NOTE = (
    "Met means every concept, by lemma. GeLaTo's GPT-2 large was tuned on CommonGen's own "
    "sentences, and no model run here was. Its BLEU is from its own scorer."
)


def target(concepts: Sequence[str], references: Sequence[str] = ()) -> Target:
    matches = [holding(caseless_forms(word)) for word in concepts]
    return Target(
        exactly(lambda text: coverage(concepts, text) == 1),
        controls=[Keywords(concepts)],
        instruction=Instruction(matches, prompt="A sentence about an everyday scene"),
        references=references,
        others={HUMAN: references[0]} if references else {},
        data=concepts,
    )


def dev() -> list[Target]:
    sets: dict[int, tuple[list[str], list[str]]] = {}
    for row in json.loads(data_file("commongen/common-gen_validation.json").read_bytes()):
        sets.setdefault(row["concept_set_idx"], (row["concepts"], []))[1].append(row["target"])
    return [target(concepts, references) for concepts, references in sets.values()]


def tuning() -> list[Target]:
    """Some of the training set's concept sets. None of them is in dev."""
    lines = data_file("commongen/commongen.train.src_alpha.txt").read_text("utf-8").splitlines()
    return [target(line.split()) for line in [*dict.fromkeys(lines)][::30]]


def coverage(concepts: Sequence[str], text: str) -> float:
    """The share of the concepts that the text holds, in any inflection."""
    found = {lemma for word in tokenize(text.lower()) for lemma in _lemmas(word)}
    # The dictionary takes "jeans" and "triceps" for lemmas, where CommonGen drops the s.
    return fmean(concept in found or f"{concept}s" in found for concept in concepts)


def _lemmas(word: str) -> set[str]:
    """Under any part of speech. A word that the dictionary lacks is taken for a noun."""
    readings = getAllLemmas(word) or getAllLemmasOOV(word, "NOUN")
    return {word}.union(*readings.values())


def overlaps(outputs: Outputs) -> Figures:
    figures = {"coverage": Figure.mean(coverage(t.data, text) for t, text in outputs.pairs)}
    references = [[*map(_split, target.references)] for target, _ in outputs.pairs]
    if all(references) and not are_references(outputs):
        figures["BLEU-4"] = bleu([*map(_split, outputs.texts)], references)
    return figures


def _split(text: str) -> str:
    return " ".join(tokenize(text)).lower()


TASK = benchmark(
    "commongen",
    dev,
    tuning,
    [overlaps],
    ["grammatical", "plausible"],
    title="CommonGen dev: an everyday scene from given concepts",
    note=lambda _: NOTE,
)
