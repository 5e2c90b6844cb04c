"""What a word alone says about its label. Controls pass this to the denoiser as hints."""

from collections.abc import Sequence

from torch import Tensor

SMOOTHING = 0.02  # sightings added for each pair of word and class


def count_lexicon(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """log p(class | word), of `shape` (classes, vocabulary), from a class for each word id."""
    pairs = (classes * shape[1] + ids).flatten()
    counts = pairs.bincount(minlength=shape[0] * shape[1]).view(*shape)
    return (counts + SMOOTHING).log().log_softmax(0)
