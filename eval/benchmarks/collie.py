"""COLLIE's four sentence tasks (Yao et al. 2024), judged in the benchmark's own words."""

import json
import random
import re
import string
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nltk import word_tokenize

from ctrlgen.eval.corpora import english
from ctrlgen.eval.data import data_file
from ctrlgen.text.tokens import detokenize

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


def tuning(task: str) -> list[Problem]:
    """Made from dev sentences of `english`, within the benchmark's own ranges."""
    sentences = (detokenize(row.tokens) for row in english.rows("dev")[english.TUNING])
    plain = [text for text in sentences if re.fullmatch(r"[A-Z][A-Za-z0-9 ,]+\.", text)]
    usual = {
        "sent01": lambda text: 80 <= len(text) < 120,
        "sent02": lambda text: PLACES[-1] <= len(words(text)) < 20,
        "sent03": lambda text: len(words(text)) >= 8 and max(map(len, words(text))) <= 7,
        "sent04": lambda text: len(words(text)) >= 8,
    }
    return [problem_of(task, text) for text in filter(usual[task], plain)]


def problem_of(task: str, text: str) -> Problem:
    """A problem that this sentence solves."""
    found = words(text)
    targets = {
        "sent01": len(text),
        "sent02": [len(found), [word for place, word in enumerate(found, 1) if place in PLACES]],
        "sent03": [len(found), max(map(len, found))],
        "sent04": random.Random(text).sample(found, 3),
    }
    return Problem(task, targets[task])
