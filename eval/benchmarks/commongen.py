"""CommonGen (Lin et al. 2020): one everyday scene from three to five concepts."""

import json
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from lemminflect import getAllLemmas, getAllLemmasOOV

from ctrlgen.eval.benchmarks.overlap import bleu
from ctrlgen.eval.data import data_file
from ctrlgen.eval.measure import Score
from ctrlgen.text.tokens import tokenize


class Problem(NamedTuple):
    concepts: list[str]
    references: list[str]

    def met(self, text: str) -> bool:
        return coverage(self.concepts, text) == 1


def dev() -> list[Problem]:
    sets: dict[int, Problem] = {}
    for row in json.loads(data_file("commongen/common-gen_validation.json").read_bytes()):
        problem = sets.setdefault(row["concept_set_idx"], Problem(row["concepts"], []))
        problem.references.append(row["target"])
    return list(sets.values())


def tuning() -> list[Problem]:
    """The training set's concepts, each set once. None of them is in dev."""
    lines = data_file("commongen/commongen.train.src_alpha.txt").read_text("utf-8").splitlines()
    return [Problem(line.split(), []) for line in dict.fromkeys(lines)]


def coverage(concepts: Sequence[str], text: str) -> float:
    """The share of the concepts that the text holds, in any inflection."""
    found = {lemma for word in tokenize(text.lower()) for lemma in _lemmas(word)}
    # The dictionary takes "jeans" and "triceps" for lemmas, where CommonGen drops the s.
    return fmean(concept in found or f"{concept}s" in found for concept in concepts)


def _lemmas(word: str) -> set[str]:
    """Under any part of speech. A word that the dictionary lacks is taken for a noun."""
    readings = getAllLemmas(word) or getAllLemmasOOV(word, "NOUN")
    return {word}.union(*readings.values())


def overlaps(asked: Sequence[Problem], texts: Sequence[str]) -> dict[str, Score]:
    covered = [coverage(one.concepts, text) for one, text in zip(asked, texts, strict=True)]
    references = [[*map(_split, one.references)] for one in asked]
    scores = {"BLEU-4": bleu([*map(_split, texts)], references)} if all(references) else {}
    return {"Coverage": Score.of(covered)} | scores


def _split(text: str) -> str:
    return " ".join(tokenize(text)).lower()
