"""Sentences laid out on canvases and grouped by width, in an order that a seed fixes."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctrlgen.config import Config
from ctrlgen.errors import InputError
from ctrlgen.text.vocabulary import END, PAD, START, Vocabulary


class Batch(NamedTuple):
    ids: Tensor  # (batch, slots)
    mask: Tensor  # (batch, slots): false beyond the end of a row's canvas
    rows: Tensor  # (batch,): which sentences these are, for looking up their labels


class Widths(Config):
    """How much padding training canvases get. The rest of the rows fit exactly."""

    full: float = 0.05  # share of rows on the widest canvas, which the paper's sampler uses
    loose: float = 0.45  # share of rows with up to `slack` slots of padding
    slack: int = 6


EXACT = Widths(full=0, loose=0)
FULL = Widths(full=1, loose=0)


class Canvases:
    """A corpus as rows of START, words, END and padding. Rows that are too long are left out."""

    def __init__(
        self, sentences: Sequence[Sequence[str]], vocabulary: Vocabulary, slots: int
    ) -> None:
        self.kept = [i for i, tokens in enumerate(sentences) if 0 < len(tokens) <= slots - 2]
        if not self.kept:
            raise InputError(f"no sentence of the corpus has between 1 and {slots - 2} tokens.")
        self.vocabulary = vocabulary
        self.slots = slots
        self.lengths = np.array([len(sentences[i]) for i in self.kept])
        ids = np.full((len(self.kept), slots), PAD)
        for row, i in zip(ids, self.kept, strict=True):
            row[: len(sentences[i]) + 2] = [START, *vocabulary.encode(sentences[i]), END]
        self.ids = torch.from_numpy(ids)

    def check_lengths(self, lengths: Sequence[int]) -> None:
        """Refuse labels, one set a row, that do not cover their sentence's tokens exactly."""
        for source, have, labelled in zip(self.kept, self.lengths, lengths, strict=True):
            if have != labelled:
                raise InputError(
                    f"sentence {source + 1} has {have} tokens, but labels for {labelled}."
                )

    def epoch(self, widths: Widths, tokens: int, rng: np.random.Generator) -> list[Batch]:
        """Every row once, in shuffled batches of about `tokens` slots."""
        kind = rng.random(len(self.lengths))
        padding = rng.integers(0, widths.slack + 1, len(kind)) * (kind < widths.loose)
        width = np.minimum(self.lengths + 2 + padding, self.slots)
        width[kind >= 1 - widths.full] = self.slots
        order = np.argsort(width + rng.random(len(kind)))
        cuts = np.flatnonzero(np.diff(width[order].cumsum() // tokens)) + 1
        groups = np.split(order, cuts)
        return [self._batch(groups[i], width) for i in rng.permutation(len(groups))]

    def stream(self, widths: Widths, tokens: int, seed: int) -> Iterator[Batch]:
        """Epoch after epoch, without end."""
        for number in count():
            yield from self.epoch(widths, tokens, np.random.default_rng([seed, number]))

    def _batch(self, rows: np.ndarray, width: np.ndarray) -> Batch:
        mask = torch.from_numpy(np.arange(width[rows].max()) < width[rows, None])
        index = torch.from_numpy(rows)
        return Batch(self.ids[index, : mask.shape[1]], mask, index)
