"""Counts of words against classes, out of context. Controls give them to the denoiser as hints."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ctrlgen.text.vocabulary import SPECIALS

SMOOTHING = 0.02  # the count added to each pair of word and class
PRIOR_COUNT = 3.0  # added to observed and expected counts, so that rare words get a ratio near 1


def count_pairs(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """How often each class occurs with each word, as a tensor of `shape` (classes, vocabulary)."""
    pairs = (classes * shape[1] + ids).flatten()
    return pairs.bincount(minlength=shape[0] * shape[1]).view(*shape)


def count_lexicon(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """log p(class | word), of `shape`, from a class for each word id."""
    return (count_pairs(classes, ids, shape) + SMOOTHING).log().log_softmax(0)


def word_ratios(classes: Tensor, ids: Tensor, shape: Sequence[int]) -> Tensor:
    """log p(word | class) / p(word), of `shape`, from some classes for each row of `ids`."""
    counts = torch.zeros(*shape)
    for column in classes.T:
        counts += count_pairs(column[:, None], ids, shape)
    counts[:, : len(SPECIALS)] = 0
    expected = counts.sum(1, keepdim=True) * counts.sum(0) / counts.sum()
    return ((counts + PRIOR_COUNT) / (expected + PRIOR_COUNT)).log()
