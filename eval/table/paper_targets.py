"""The paper's own targets. They are run only to publish, never to tune.

Each of its sentences ends in a stray newline token, which is dropped here.
"""

import json
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from ctrlgen.classifiers.charts import Chart
from ctrlgen.eval.data import data_file
from ctrlgen.eval.goals import Goal, LengthGoal, PosGoal, SpanGoal, Target, TreeGoal, goal_of
from ctrlgen.eval.labellers import PARSER, SECOND_TAGGER, TAGGER
from ctrlgen.eval.metrics import Tokens

_COMPOSED = "compose_pos_attr"


def semantic() -> list[Target]:
    return [Target([_value(tokens)]) for tokens in _read("attribute")]


def pos() -> list[Target]:
    return [Target([_tags(row)], _words(row)) for row in _read("pos")]


def tree() -> list[Target]:
    """The paper's trees are not available, so the judge parses the sentences behind them."""
    return _trees(_read("pos"))


def span() -> list[Target]:
    return [Target([goal]) for _, goal in _spans()]


def spans_recovered(parse: Callable[[Sequence[Tokens]], list[Chart]]) -> float:
    """The share of the target spans that a parser finds in the sentences that they came from."""
    sentences, goals = zip(*_spans(), strict=True)
    charts = parse(sentences)
    return fmean(c.labels.get(g.span) == g.label for c, g in zip(charts, goals, strict=True))


def length() -> list[Target]:
    return [Target([LengthGoal(count)]) for count in range(10, 41)]


def semantic_pos() -> list[Target]:
    return [Target([_value(row["attr"]), _tags(row)], _words(row)) for row in _read(_COMPOSED)]


def semantic_tree() -> list[Target]:
    rows = _read(_COMPOSED)
    return [
        Target([_value(row["attr"]), *target.goals], target.source)
        for row, target in zip(rows, _trees(rows), strict=True)
    ]


def _read(name: str) -> list[Any]:
    lines = data_file(f"targets/target_{name}.json").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def _words(row: dict[str, Any]) -> list[str]:
    return row["words_"][1:-2]


def _spans() -> list[tuple[list[str], SpanGoal]]:
    """The file counts from 0. A span that ends on the newline is clipped."""
    return [
        (_words(row), SpanGoal((first + 1, min(last + 1, len(_words(row)))), label))
        for row in _read("spans")
        for first, last, label in row["spans"]
    ]


def _value(tokens: list[str]) -> Goal:
    return goal_of(f"semantic={' '.join(tokens)}")


def _tags(row: dict[str, Any]) -> Goal:
    """The judge's own tags of the sentence, with the file's (by Stanza) as a second measure."""
    words = [_words(row)]
    beside = {
        "the file's tags": (TAGGER, row["pos"][1:-2]),
        "second tagger": (SECOND_TAGGER, SECOND_TAGGER(words)[0]),
    }
    return PosGoal(TAGGER(words)[0], beside=beside)


def _trees(rows: list[Any]) -> list[Target]:
    sentences = [_words(row) for row in rows]
    return [Target([TreeGoal(c)], s) for s, c in zip(sentences, PARSER(sentences), strict=True)]
