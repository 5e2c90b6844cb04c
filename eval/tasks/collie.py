"""COLLIE's four sentence tasks (Yao et al. 2024), judged by the benchmark's own definitions."""

import json
import random
import re
import string
from collections.abc import Sequence
from functools import partial
from typing import Any

from nltk import word_tokenize

from ctrlgen.controls import Chars
from ctrlgen.eval.benchmarks.collie_controls import (
    PLACES,
    HasWords,
    PlacedWords,
    Sentence,
    ShortWords,
)
from ctrlgen.eval.corpora import english
from ctrlgen.eval.data import data_file
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.tasks.benchmark import benchmark, exactly
from ctrlgen.eval.tasks.patterns import any_of, holding
from ctrlgen.text.tokens import detokenize

TITLES = {
    "sent01": "exactly n characters",
    "sent02": "n words, with the 4th, 8th and 11th given",
    "sent03": "at least n words, none over m characters",
    "sent04": "three given words",
}
WORD, SPACE, STOP = "[A-Za-z0-9]+", "[,;:]? ", "[.?!]"  # for the masked baseline


def words(text: str) -> list[str]:
    """nltk's tokens less single marks: "don't" is two words, and a " or a ... is one.

    COLLIE splits sentences first, which takes a downloaded model. These tasks ask for one sentence.
    """
    tokens = word_tokenize(text, preserve_line=True)
    return [token.strip(".") for token in tokens if token not in string.punctuation]


def folded(some: Sequence[str]) -> list[str]:
    """Words are compared in lower case, without the marks at their ends."""
    return [word.lower().strip(string.punctuation + " ") or word for word in some]


def _placed(found: Sequence[str]) -> list[str]:
    return [word for place, word in enumerate(found, 1) if place in PLACES]


def met(task: str, asked: Any, text: str) -> bool:
    found = words(text)
    if task == "sent01":
        return len(text) == asked
    if task == "sent02":
        return len(found) == asked[0] and folded(_placed(found)) == folded(asked[1])
    if task == "sent03":
        return len(found) >= asked[0] and all(len(word) <= asked[1] for word in found)
    return {*folded(asked)} <= {*folded(found)}


def target(task: str, asked: Any) -> Target:
    match task, asked:
        case "sent01", count:
            controls, matches = [Sentence(), Chars(count)], [f".{{{count}}}"]
        case "sent02", (count, given):
            controls = [Sentence(given), PlacedWords(count, given)]
            placed = {place: any_of([word]) for place, word in zip(PLACES, given, strict=True)}
            matches = [SPACE.join(placed.get(i + 1, WORD) for i in range(count)) + STOP]
        case "sent03", (fewest, longest):
            controls = [Sentence(), ShortWords(fewest, longest)]
            word = WORD.replace("+", f"{{1,{longest}}}")
            matches = [f"({word}{SPACE}){{{fewest - 1},}}{word}{STOP}"]
        case _, given:
            controls, matches = [Sentence(given), HasWords(given)], [holding([w]) for w in given]
    instruction = Instruction([f"[A-Z].*{STOP}", *matches], prompt="A sentence")
    return Target(exactly(partial(met, task, asked)), controls=controls, instruction=instruction)


def solved_by(task: str, text: str) -> Target:
    """A target that this sentence meets."""
    found = words(text)
    asked = {
        "sent01": len(text),
        "sent02": [len(found), _placed(found)],
        "sent03": [len(found), max(map(len, found))],
        "sent04": random.Random(text).sample(found, 3),
    }
    return target(task, asked[task])


def targets(task: str) -> list[Target]:
    rows = map(json.loads, data_file("collie/sentence_tasks.jsonl").read_bytes().splitlines())
    return [target(task, row["targets"]) for row in rows if row["task"] == task]


def tuning(task: str) -> list[Target]:
    """Made from dev sentences of `english`, within the benchmark's own ranges."""
    sentences = map(detokenize, english.sentences("dev", english.TUNING))
    plain = [text for text in sentences if re.fullmatch(r"[A-Z][A-Za-z0-9 ,]+\.", text)]
    usual = {
        "sent01": lambda text: 80 <= len(text) < 120,
        "sent02": lambda text: PLACES[-1] <= len(words(text)) < 20,
        "sent03": lambda text: len(words(text)) >= 8 and max(map(len, words(text))) <= 7,
        "sent04": lambda text: len(words(text)) >= 8,
    }
    return [solved_by(task, text) for text in filter(usual[task], plain)]


def _task(name: str) -> Task:
    test, title = partial(targets, name), f"COLLIE {name}: {TITLES[name]}"
    return benchmark(name, test, partial(tuning, name), title=title)


TASKS = [*map(_task, TITLES)]
