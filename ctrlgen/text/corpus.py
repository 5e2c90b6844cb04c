"""What a model records of its training texts: their lengths, and digests by which to spot a copy.

Each text has a digest, and so does each sentence of a longer text. Older bundles have only the
first kind, so there a copy is found only if it is a whole training text.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ctrlgen.text.sentences import split_sentences
from ctrlgen.text.splitting import tokenize

_PART = "\0"  # prefixed to a sentence, so that its digest differs from that of a whole text
_ENCLOSING = frozenset("\"'()[]")


def _digest(tokens: Sequence[str]) -> int:
    """Equal for texts that differ only in spacing or letter case."""
    text = "".join(tokens).casefold().encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little", signed=True)


def _sentences(tokens: Sequence[str]) -> Iterator[list[str]]:
    """Each sentence, unspaced, without its quotes or brackets, and ending in a full stop."""
    for sentence in split_sentences(" ".join(t for t in tokens if t not in _ENCLOSING)):
        if words := sentence.replace(" ", "").rstrip(".!?…"):
            yield [words, "."]


def _digests(tokens: Sequence[str]) -> Iterator[int]:
    yield (whole := _digest(tokens))
    yield from (_digest([_PART, *s]) for s in _sentences(tokens) if _digest(s) != whole)


@dataclass(frozen=True)
class CorpusSummary:
    length_counts: np.ndarray  # how many texts have 0, 1, 2… tokens
    digests: np.ndarray  # sorted

    def __post_init__(self) -> None:
        if self.length_counts.ndim != 1 or self.digests.ndim != 1 or (self.length_counts < 0).any():
            raise ValueError("it needs a list of counts and a list of digests")

    @classmethod
    def of(cls, texts: Sequence[Sequence[str]]) -> Self:
        return cls(
            length_counts=np.bincount(np.fromiter(map(len, texts), np.int64)),
            digests=np.unique(np.fromiter((d for text in texts for d in _digests(text)), np.int64)),
        )

    def length_shares(self, longest: int) -> np.ndarray:
        """The probability of each length from 0 to `longest`, smoothed so that none is zero."""
        counts = self.length_counts[: longest + 1]
        smoothed = np.pad(counts, (0, longest + 1 - len(counts))) + 0.01
        return smoothed / smoothed.sum()

    def is_copied(self, text: str) -> bool:
        """Whether the text, or any sentence of it, is in the training corpus."""
        tokens = tokenize(text)
        return tokens in self or any(s in self or [_PART, *s] in self for s in _sentences(tokens))

    def __contains__(self, tokens: Any) -> bool:
        """Whether these tokens are a whole training text."""
        digest = _digest(tokens)
        return digest in self.digests[self.digests.searchsorted(digest) :][:1]
