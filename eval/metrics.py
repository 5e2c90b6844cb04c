"""Scores computed from tokens alone."""

from collections.abc import Sequence

import numpy as np

Tokens = Sequence[str]


def distinct_ngrams(texts: Sequence[Tokens], n: int = 4) -> float:
    """The share of all the texts' n-grams that are different."""
    grams = [tuple(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)]
    return len(set(grams)) / len(grams) if grams else 0.0


def tag_accuracy(found: Sequence[str], wanted: Sequence[str]) -> float:
    """Per-token accuracy, with the output cut or padded to the target's length."""
    return sum(a == b for a, b in zip(found, wanted, strict=False)) / len(wanted)


def bootstrap_interval(scores: Sequence[float], draws: int = 2000) -> tuple[float, float]:
    """A 95% interval for the mean of per-target scores."""
    means = np.random.default_rng(0).choice(scores, (draws, len(scores))).mean(1)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
