"""What a word alone says about its label. Controls pass this to the denoiser as hints."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ctrlgen.text.vocabulary import MARKS

SMOOTHING = 0.02  # sightings added for each pair of word and class
PRIOR_SIGHTINGS = 3.0  # a word must be expected this often before its absence means much


def count_lexicon(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """log p(class | word), of `shape` (classes, vocabulary), from a class for each word id."""
    pairs = (classes * shape[1] + ids).flatten()
    counts = pairs.bincount(minlength=shape[0] * shape[1]).view(*shape)
    return (counts + SMOOTHING).log().log_softmax(0)


def word_ratios(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """log p(word | class) / p(word), of `shape`, from some classes for each row of `ids`."""
    counts = torch.zeros(shape[0] * shape[1])
    for column in classes.T:
        counts += (column[:, None] * shape[1] + ids).flatten().bincount(minlength=len(counts))
    counts = counts.view(*shape)
    counts[:, : len(MARKS)] = 0
    expected = counts.sum(1, keepdim=True) * counts.sum(0) / counts.sum()
    return ((counts + PRIOR_SIGHTINGS) / (expected + PRIOR_SIGHTINGS)).log()
