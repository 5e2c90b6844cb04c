"""Sentences laid out on canvases and grouped by width, in an order that a seed fixes."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, count, islice, starmap
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctrlgen.errors import InputError
from ctrlgen.files.config import Config
from ctrlgen.text.vocabulary import END, PAD, SPECIALS, START, UNK, Vocabulary

CHUNK_ROWS = 16_384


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
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        self.kept = np.flatnonzero((lengths > 0) & (lengths <= slots - 2))
        if not len(self.kept):
            raise InputError(f"no sentence of the corpus has between 1 and {slots - 2} tokens.")
        self.vocabulary = vocabulary
        self.slots = slots
        self.lengths = lengths[self.kept]
        # Stored end to end: padded to the widest canvas, a large corpus would be mostly padding.
        id_of = {word: i for i, word in enumerate(vocabulary.words, len(SPECIALS))}.get
        words = (id_of(token, UNK) for i in map(int, self.kept) for token in sentences[i])
        self._words = np.fromiter(words, np.int32, self.lengths.sum())
        self._starts = self.lengths.cumsum() - self.lengths

    def rows(self, rows: np.ndarray, slots: int) -> Tensor:
        """The ids of these rows, (rows, slots)."""
        place, length = np.arange(slots) - 1, self.lengths[rows, None]
        words = self._words.take(self._starts[rows, None] + place, mode="clip")
        ids = np.select([place < 0, place < length, place == length], [START, words, END], PAD)
        return torch.from_numpy(ids).long()

    def chunks(self) -> Iterator[Tensor]:
        """Every row on the widest canvas, in order, a few thousand at a time."""
        for first in range(0, len(self.lengths), CHUNK_ROWS):
            yield self.rows(
                np.arange(first, min(first + CHUNK_ROWS, len(self.lengths))), self.slots
            )

    @cached_property
    def ids(self) -> Tensor:
        """Every row at once, for a corpus that is small enough to have labels."""
        return torch.cat(list(self.chunks()))

    def counts(self) -> Tensor:
        """How often each id occurs. Padding is mostly never shown, so it counts for less."""
        counts = sum(
            ids.flatten().bincount(minlength=len(self.vocabulary)) for ids in self.chunks()
        )
        return torch.as_tensor(counts).clamp(max=2 * len(self.lengths))

    def digest(self) -> str:
        digest = hashlib.sha256()
        for ids in self.chunks():
            digest.update(ids.numpy().tobytes())
        return digest.hexdigest()

    def check_lengths(self, lengths: Sequence[int]) -> None:
        """Refuse labels, one set a row, that do not cover their sentence's tokens exactly."""
        for source, have, labelled in zip(self.kept, self.lengths, lengths, strict=True):
            if have != labelled:
                raise InputError(
                    f"sentence {source + 1} has {have} tokens, but labels for {labelled}."
                )

    def epoch(self, widths: Widths, tokens: int, rng: np.random.Generator) -> list[Batch]:
        """Every row once, in shuffled batches of about `tokens` slots."""
        return [self._batch(*group) for group in self._groups(widths, tokens, rng)]

    def stream(
        self, widths: Widths, tokens: int, seed: int, start: int = 0, stride: int = 1
    ) -> Iterator[Batch]:
        """Epoch after epoch, without end: every `stride`-th batch from number `start` on."""
        epochs = (self._groups(widths, tokens, np.random.default_rng([seed, n])) for n in count())
        return starmap(self._batch, islice(chain.from_iterable(epochs), start, None, stride))

    def _groups(
        self, widths: Widths, tokens: int, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each batch's rows, and their widths."""
        kind = rng.random(len(self.lengths))
        padding = rng.integers(0, widths.slack + 1, len(kind)) * (kind < widths.loose)
        width = np.minimum(self.lengths + 2 + padding, self.slots)
        width[kind >= 1 - widths.full] = self.slots
        order = np.argsort(width + rng.random(len(kind)))
        cuts = np.flatnonzero(np.diff(width[order].cumsum() // tokens)) + 1
        groups = np.split(order, cuts)
        return ((groups[i], width[groups[i]]) for i in rng.permutation(len(groups)))

    def _batch(self, rows: np.ndarray, width: np.ndarray) -> Batch:
        mask = torch.from_numpy(np.arange(width.max()) < width[:, None])
        return Batch(self.rows(rows, mask.shape[1]), mask, torch.from_numpy(rows))
