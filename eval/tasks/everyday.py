"""The everyday set in `eval/everyday/`: requests as users would type them."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ctrlgen.eval import measure
from ctrlgen.eval.corpora import english
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Task
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.tasks import english_dev, syntax
from ctrlgen.eval.tasks.benchmark import benchmark
from ctrlgen.eval.tasks.typed import typed
from ctrlgen.text.tokens import detokenize

FOLDER = Path(__file__).parents[1] / "everyday"
DEV = {"test": english.PUBLISHED, "tuning": english.TUNING}  # sentences that lend their form
SUBJECT_ROOM = range(10, 21)  # tokens: a shorter sentence leaves no room for a subject


def requests(file: str, half: str) -> list[list[str]]:
    lines = (FOLDER / half / f"{file}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line)["controls"] for line in lines]


def _job(name: str, title: str, has_source: bool = True) -> Task:
    def targets(half: str) -> list[Target]:
        return [*map(typed, requests(name, half))]

    questions = ["usable", *["wrong"] * has_source]
    halves = partial(targets, "test"), partial(targets, "tuning")
    return benchmark(name, *halves, questions=questions, title=title, shown=4)


def _subjects(name: str, title: str, add: Callable[[list[str], Tokens], Target]) -> Task:
    """`add` gives a bare subject the form of a dev sentence."""

    def targets(half: str) -> list[Target]:
        forms = (s for s in english.sentences("dev", DEV[half]) if len(s) in SUBJECT_ROOM)
        return [*map(add, requests("bare-subjects", half), forms)]

    halves = partial(targets, "test"), partial(targets, "tuning")
    return benchmark(name, *halves, [measure.success], ["usable"], title=title, shown=4)


def _judged(
    form: Callable[[Sequence[Tokens]], list[Target]], specs: list[str], s: Tokens
) -> Target:
    """The tagger judges the form, so a reader sees only the subject."""
    (target,) = form([s])
    return typed(specs)._replace(goals=target.goals, controls=[*specs, *target.specs])


def _exact(specs: list[str], sentence: Tokens) -> Target:
    return typed([*specs, f"chars={len(detokenize(sentence))}"])


JOBS = (
    _job("subject", "A subject, with a length or words", has_source=False),
    _job("headlines", "Headlines", has_source=False),
    _job("products", "Product lines"),
    _job("shortening", "Shortening"),
    _job("paraphrase", "Paraphrase"),
    _job("plain-words", "Plain words"),
    _job("politeness", "Politeness"),
)
CAREFUL = _job("careful-shortening", "Shortening a negation, number or condition by a third")
CHARS = _subjects("subject-chars", "A subject, in exactly n characters", _exact)
TAGGED = (
    _subjects(
        "subject-pos", "A subject, with a whole tag list", partial(_judged, syntax.tag_lists)
    ),
    _subjects("subject-like", "A subject, like a sentence", partial(_judged, english_dev.like)),
)
