"""COLLIE's five paragraph tasks (Yao et al. 2024), judged by the benchmark's own definitions."""

import json
import random
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from nltk.tokenize import PunktTokenizer

from ctrlgen.eval.corpora import english
from ctrlgen.eval.data import MissingDataError, data_file
from ctrlgen.eval.goals import Instruction, Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.tasks.benchmark import benchmark, exactly
from ctrlgen.eval.tasks.collie import folded, words
from ctrlgen.text.tokens import detokenize
from ctrlgen.writers.brief import Brief

TITLES = {
    "para01": "every sentence opens with a given word",
    "para02": "n sentences, without three given words",
    "para03": "n sentences, each of a to b words",
    "para04": "at least n sentences, each of at least a words",
    "para05": "n sentences, which end in given words",
}
PROMPT = "A paragraph on any subject"
NO_APOSTROPHE = "spelling=[^'’]*"  # nltk counts "isn't" as two words, and finds "is" in it
INPUTS = 20


@cache
def splitter() -> Callable[[str], list[str]]:
    """What nltk's `sent_tokenize` uses."""
    try:
        return PunktTokenizer().tokenize
    except LookupError as error:
        advice = "Run: python -m nltk.downloader punkt_tab"
        raise MissingDataError(f"nltk's sentence splitter is not installed. {advice}") from error


def met(task: str, asked: Any, text: str) -> bool:
    found = [folded(words(sentence)) for sentence in splitter()(text)]
    if task == "para01":
        return len(found) >= 3 and all(some[:1] == folded([asked]) for some in found)
    if task == "para04":
        return len(found) >= asked[0] and all(len(some) >= asked[1] for some in found)
    if len(found) != asked[0]:
        return False
    if task == "para02":
        return all({*some}.isdisjoint(folded(asked[1:])) for some in found)
    if task == "para03":
        return all(asked[1] <= len(some) <= asked[2] for some in found)
    return [word for some in found for word in some[-1:]] == folded(asked[1])


def target(task: str, asked: Any) -> Target:
    match task, asked:
        case "para01", word:
            n, specs, wish = 3, [f"each:word=1:{word}"], f'Each starts with "{word}".'
        case "para02", (n, *banned):
            specs = ["exclude=" + ",".join(f'"{word}"' for word in banned), NO_APOSTROPHE]
            wish = f"Do not use: {', '.join(banned)}."
        case "para03", (n, least, most):
            specs = [f"each:words={least}-{most}", NO_APOSTROPHE]
            wish = f"Each has from {least} to {most} words."
        case "para04", (n, least):
            specs, wish = [f"each:words={least}-"], f"Each has at least {least} words."
        case _, (n, endings):
            specs = [f"{i}:word=-1:{word}" for i, word in enumerate(endings, 1)]
            wish = f"Their last words are, in order: {', '.join(endings)}."
    wishes = f"Exactly {n} sentences.", wish
    return Target(
        exactly(partial(met, task, asked)),
        controls=[f"prompt={PROMPT}", f"sentences={n}", *specs],
        instruction=Instruction(brief=Brief("prompt", PROMPT, requirements=wishes, max_pieces=320)),
    )


def targets(task: str) -> list[Target]:
    rows = map(json.loads, data_file("collie/paragraph_tasks.jsonl").read_bytes().splitlines())
    splitter()  # so that the task is skipped before any work, if it is missing
    return [target(task, row["targets"]) for row in rows if row["task"] == task]


def tuning(task: str) -> list[Target]:
    """Each is made from three dev sentences of `english`."""
    dev = [words(detokenize(tokens)) for tokens in english.sentences("dev", english.TUNING)]
    rng, found = random.Random(0), []
    for _ in range(2 * INPUTS):
        three = rng.sample([some for some in dev if len(some) >= 8], 3)
        asked = {
            "para01": three[0][0],
            "para02": [3, *rng.sample(["a", "was", "it", "for", "that", "with", "the"], 3)],
            "para03": [3, len(three[0]), len(three[0]) + 4],
            "para04": [3, max(map(len, three))],
            "para05": [3, [some[-1] for some in three]],
        }
        found.append(target(task, asked[task]))
    return found


def _task(name: str) -> Task:
    halves, title = (
        (partial(targets, name), partial(tuning, name)),
        f"COLLIE {name}: {TITLES[name]}",
    )
    return benchmark(name, *halves, questions=["coherent"], title=title, inputs=INPUTS)


TASKS = [*map(_task, TITLES)]
