"""Scores computed from tokens, tags and charts alone."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ctrlgen.classifiers.charts import CHAIN, Chart

Tokens = Sequence[str]


def distinct_ngrams(texts: Sequence[Tokens], n: int = 4) -> float:
    """The share of all the texts' n-grams that are different."""
    grams = [tuple(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)]
    return len(set(grams)) / len(grams) if grams else 0.0


def tag_accuracy(found: Sequence[str], wanted: Sequence[str]) -> float:
    """Per-token accuracy, with the output cut or padded to the target's length. * is any tag."""
    return sum(b in (a, "*") for a, b in zip(found, wanted, strict=False)) / len(wanted)


def brackets(chart: Chart) -> Counter[tuple[int, int, str]]:
    """Labelled brackets as EVALB counts them: each link of a chain, with PRT read as ADVP."""
    return Counter(
        (*span, "ADVP" if label == "PRT" else label)
        for span, chain in chart.labels.items()
        for label in chain.split(CHAIN)
    )


def bracket_f1(pairs: Iterable[tuple[Chart, Chart]]) -> float:
    """Labelled F1, pooled over pairs of a found and a wanted chart. Punctuation counts."""
    matched = total = 0
    for found, wanted in ((brackets(one), brackets(other)) for one, other in pairs):
        matched += (found & wanted).total()
        total += found.total() + wanted.total()
    return 2 * matched / total if total else 1.0
