"""What a model remembers of its training text: how long the sentences were, and which they were."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


def _digest(tokens: Sequence[str]) -> int:
    """Equal for sentences that differ in spacing or letter case alone."""
    text = "".join(tokens).casefold().encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)


@dataclass(frozen=True)
class CorpusSummary:
    length_counts: np.ndarray  # how many sentences have 0, 1, 2… tokens
    digests: np.ndarray  # sorted

    def __post_init__(self) -> None:
        if self.length_counts.ndim != 1 or self.digests.ndim != 1 or (self.length_counts < 0).any():
            raise ValueError("it needs a list of counts and a list of digests")

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        return cls(
            length_counts=np.bincount(np.fromiter(map(len, sentences), np.int64)),
            digests=np.unique(np.fromiter(map(_digest, sentences), np.int64)),
        )

    def length_shares(self, longest: int) -> np.ndarray:
        """The chance of each length from 0 to `longest`. None is quite impossible."""
        counts = self.length_counts[: longest + 1]
        smoothed = np.pad(counts, (0, longest + 1 - len(counts))) + 0.01
        return smoothed / smoothed.sum()

    def __contains__(self, tokens: Any) -> bool:
        digest = _digest(tokens)
        return digest in self.digests[self.digests.searchsorted(digest) :][:1]
