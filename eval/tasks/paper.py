"""The paper's tasks, on its own targets. They are run only to publish, never to tune.

Each of its sentences ends in a stray newline token, which is dropped here.
"""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from statistics import fmean
from typing import Any

from ctrlgen.classifiers.charts import Chart
from ctrlgen.eval import e2e, measure
from ctrlgen.eval.data import data_file
from ctrlgen.eval.figures import Figures
from ctrlgen.eval.goals import Goal, LengthGoal, PosGoal, SpanGoal, Target, goal_of
from ctrlgen.eval.harness.task import Corpus, Task
from ctrlgen.eval.labellers import SECOND_TAGGER, TAGGER
from ctrlgen.eval.metrics import Tokens
from ctrlgen.eval.tasks import e2e_dev, syntax, text
from ctrlgen.eval.teacher import GPT2, Teacher

_COMPOSED = "compose_pos_attr"


def semantic() -> list[Target]:
    return [Target([_value(tokens)]) for tokens in _read("attribute")]


def pos() -> list[Target]:
    return [Target([_tags(row)], _words(row)) for row in _read("pos")]


def tree() -> list[Target]:
    """The paper's trees are not available, so the judge parses the sentences behind them."""
    return syntax.trees([*map(_words, _read("pos"))])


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
        for row, target in zip(rows, syntax.trees([*map(_words, rows)]), strict=True)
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


@cache
def _gpt2_tokenizer() -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(GPT2)
    except OSError:
        return None


def perplexity_per_piece(outputs: measure.Outputs) -> Figures:
    """The word-level teacher's loss, divided by the count of GPT-2 tokens, as in the paper."""
    if not isinstance(outputs.teacher, Teacher) or (tokenizer := _gpt2_tokenizer()) is None:
        return {}
    losses = outputs.losses(outputs.texts)
    for row, g in zip(losses, outputs.generations, strict=True):
        row[0] *= (len(g.tokens) + 1) / (len(tokenizer.encode(" ".join(g.tokens))) + 1)
    return {"… per BPE token": outputs.figure(losses, measure.PERPLEXITY, measure.exp_mean)}


CORPUS = Corpus(e2e_dev.CORPUS.train, lambda: e2e.sentences(e2e.tuning_rows()))
METRICS = (
    *(measure.success, measure.perplexity, perplexity_per_piece, measure.distinct),
    *(partial(text.variety, CORPUS), measure.verbatim),
)


def _task(
    name: str, test: Callable[[], list[Target]], tuning: Callable[[e2e_dev.Rows], list[Target]]
) -> Task:
    fields: dict[str, Any] = {
        "teacher": Teacher.name,
        "corpus": CORPUS,
        "spread": True,
        "batch": 100,
    }
    return Task(name, "e2e", test, METRICS, tuning=lambda: tuning(e2e.tuning_rows()), **fields)


SINGLE = (
    _task("semantic", semantic, e2e_dev.semantic_targets),
    _task("pos", pos, e2e_dev.pos_targets),
    _task("tree", tree, e2e_dev.tree_targets),
    _task("span", span, e2e_dev.span_targets),
    _task("length", length, e2e_dev.length_targets),
)
COMPOSED = (
    _task("semantic-tree", semantic_tree, e2e_dev.semantic_tree_targets),
    _task("semantic-pos", semantic_pos, e2e_dev.semantic_pos_targets),
)
