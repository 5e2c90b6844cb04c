"""COLLIE's four sentence tasks (Yao et al. 2024), judged in the benchmark's own words."""

import json
import string
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nltk import word_tokenize

from ctrlgen.eval.data import data_file
from ctrlgen.eval.measure import Score

PLACES = (4, 8, 11)  # of the given words in sent02, counted from 1


def words(text: str) -> list[str]:
    """nltk's tokens less single marks: "don't" is two words, and a " or a ... is one.

    COLLIE splits sentences first, which takes a downloaded model. These tasks ask for one sentence.
    """
    tokens = word_tokenize(text, preserve_line=True)
    return [token.strip(".") for token in tokens if token not in string.punctuation]


def _folded(some: Sequence[str]) -> list[str]:
    """Words are compared in lower case, without the marks at their ends."""
    return [word.lower().strip(string.punctuation + " ") or word for word in some]


def has_characters(text: str, count: int) -> bool:
    return len(text) == count


def has_placed_words(text: str, targets: tuple[int, Sequence[str]]) -> bool:
    (count, given), found = targets, words(text)
    placed = [word for place, word in enumerate(found, 1) if place in PLACES]
    return len(found) == count and _folded(placed) == _folded(given)


def has_short_words(text: str, targets: tuple[int, int]) -> bool:
    (fewest, longest), found = targets, words(text)
    return len(found) >= fewest and all(len(word) <= longest for word in found)


def has_words(text: str, given: Sequence[str]) -> bool:
    return {*_folded(given)} <= {*_folded(words(text))}


TASKS: dict[str, Callable[[str, Any], bool]] = {
    "sent01": has_characters,
    "sent02": has_placed_words,
    "sent03": has_short_words,
    "sent04": has_words,
}


class Problem(NamedTuple):
    task: str
    targets: Any  # what that task's check takes

    def met(self, text: str) -> bool:
        return TASKS[self.task](text, self.targets)


def problems(task: str) -> list[Problem]:
    rows = map(json.loads, data_file("collie/sentence_tasks.jsonl").read_bytes().splitlines())
    return [Problem(task, row["targets"]) for row in rows if row["task"] == task]


def scores(asked: Sequence[Problem], texts: Sequence[str]) -> dict[str, Score]:
    return {"met": Score.of([one.met(text) for one, text in zip(asked, texts, strict=True)])}
