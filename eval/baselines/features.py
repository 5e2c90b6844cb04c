"""Goals as a left-to-right model reads them: a few features at each slot.

The paper writes a control out in front of the sentence, and leaves the model to find its place in
it. Here each slot is told what is asked of the next words, which is both stronger and faster.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from ctrlgen.eval import e2e
from ctrlgen.eval.goals import Goal, LengthGoal, PosGoal, SemanticGoal, SpanGoal, TreeGoal
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.meaning import expressed
from ctrlgen.eval.metrics import Tokens
from ctrlgen.text.vocabulary import PAD, Vocabulary

LOOK_AHEAD = 4
FAR = 12  # longer distances are all alike


def goals_of(kind: str, sentences: Sequence[Tokens]) -> Sequence[Sequence[Goal]]:
    """The goals of one kind that each training sentence meets."""
    if kind == "length":
        return [[LengthGoal(len(tokens))] for tokens in sentences]
    if kind == "pos":
        return [[PosGoal(tags)] for tags in TAGGER(sentences)]
    if kind == "tree":
        return [[TreeGoal(chart)] for chart in PARSER(sentences)]
    if kind == "span":
        return [[SpanGoal(*cell) for cell in chart.labels.items()] for chart in PARSER(sentences)]
    meanings = {tuple(row.tokens): row.meaning for row in e2e.train_rows() + e2e.dev_rows()}
    stated = (expressed(tokens, meanings[tuple(tokens)]) for tokens in sentences)
    return [[SemanticGoal(dict([pair])) for pair in values.items()] for values in stated]


def features(goal: Goal, position: int) -> list[str]:
    """What `goal` asks of the token at `position`, counted from 1, and of those after it."""
    if isinstance(goal, SemanticGoal):
        return [f"{field}:{value}" for field, value in goal.values.items()]
    if isinstance(goal, LengthGoal):
        return [f"left {max(goal.length - position, -1)}"]
    if isinstance(goal, SpanGoal):
        first, last = (min(max(end - position, -2), FAR) for end in goal.span)
        return [f"first {first}", f"last {last}", f"{goal.label} {min(first, 2)} {min(last, 2)}"]
    if isinstance(goal, PosGoal):
        return _ahead(goal.tags, position)
    if isinstance(goal, TreeGoal):
        around = [span for span in goal.chart.labels if span[0] <= position <= span[1]]
        inner = sorted(around, key=lambda span: span[1] - span[0])[:2]
        within = [f"in {depth} {goal.chart.labels[span]}" for depth, span in enumerate(inner)]
        return _ahead([_shortened(mark) for mark in goal.marks], position) + within
    raise TypeError(f"no baseline reads {goal.spec}")


def _ahead(marks: Sequence[str], position: int) -> list[str]:
    coming = [*marks[position - 1 : position - 1 + LOOK_AHEAD], "end"][:LOOK_AHEAD]
    left = min(max(len(marks) - position, -1), FAR)
    return [f"left {left}", *(f"{k} {mark}" for k, mark in enumerate(coming))]


def _shortened(mark: str) -> str:
    """A token's two innermost opening brackets, and up to two closing ones."""
    opening, _, closing = mark.partition("*")
    return " ".join(opening.split()[-2:]) + closing[:2]


def encode(goals: Sequence[Goal], positions: range, known: Vocabulary) -> Tensor:
    """Feature ids, (goals, positions, features), filled out with PAD."""
    ids = [[known.encode(features(goal, p)) for p in positions] for goal in goals]
    most = max(len(found) for row in ids for found in row)
    return torch.tensor([[found + [PAD] * (most - len(found)) for found in row] for row in ids])
