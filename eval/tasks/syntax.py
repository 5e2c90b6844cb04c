"""Targets that ask for the syntax of some sentences, as the judges read it."""

import random
from collections.abc import Sequence

from ctrlgen.eval.goals import PosGoal, SpanGoal, Target, TreeGoal
from ctrlgen.eval.labellers import PARSER, TAGGER
from ctrlgen.eval.metrics import Tokens


def tag_lists(sentences: Sequence[Tokens]) -> list[Target]:
    return [Target([PosGoal(t)], s) for s, t in zip(sentences, TAGGER(sentences), strict=True)]


def trees(sentences: Sequence[Tokens]) -> list[Target]:
    return [Target([TreeGoal(c)], s) for s, c in zip(sentences, PARSER(sentences), strict=True)]


def spans(sentences: Sequence[Tokens], seed: int) -> list[Target]:
    """One phrase of several tokens from each sentence, other than the sentence itself."""
    rng, targets = random.Random(seed), []
    for chart in PARSER(sentences):
        if inner := [(i, j) for i, j in chart.labels if 0 < j - i < chart.length - 1]:
            span = rng.choice(sorted(inner))
            targets.append(Target([SpanGoal(span, chart.labels[span])]))
    return targets
