"""Signs that a model has collapsed or memorised, which a falling loss does not show."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ctrlgen.text.corpus import CorpusSummary

Texts = Sequence[Sequence[str]]


def symptoms(samples: Texts, held_out: Texts, corpus: CorpusSummary) -> Iterator[str]:
    """Warnings about `samples`, measured against human text that the model never saw."""

    def compare(measure: Callable[[Sequence[str]], float]) -> tuple[float, float]:
        ours, theirs = (float(np.mean(list(map(measure, texts)))) for texts in (samples, held_out))
        return ours, theirs

    ours, theirs = compare(len)
    if ours < theirs / 2:
        yield (
            f"samples are mostly padding: {ours:.0f} tokens, where the corpus has {theirs:.0f}. "
            "Train for longer."
        )
    ours, theirs = compare(lambda text: sum(a == b for a, b in pairwise(text)) / len(text))
    if ours > theirs + 0.1:
        yield f"{ours:.0%} of sampled words repeat the one before. Train for longer."
    different = len(set(map(tuple, samples))) / len(samples)
    if different < len(set(map(tuple, held_out))) / len(held_out) / 2:
        yield f"only {different:.0%} of samples differ. Train for longer, or on more varied text."
    ours, theirs = compare(lambda text: corpus.is_copied(" ".join(text)))
    if ours > theirs + 0.2:
        yield (
            f"{ours:.0%} of samples copy training sentences, against {theirs:.0%} of held-out "
            "texts. Train for less time or on more text, or generate with --novel."
        )
