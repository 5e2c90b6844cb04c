"""A list of pieces (a `Run`) as each kind of automaton reads it: as tokens, words or characters.

These are cached, and requests share the `Run` of the model's vocabulary.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from ctrlgen.text.numbering import numbered
from ctrlgen.text.pieces import Piece
from ctrlgen.text.words import words_and_marks


class Characters(NamedTuple):
    """Texts, one after another."""

    points: np.ndarray  # each character's code point
    lengths: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        return cls(points.astype(int), np.fromiter(map(len, texts), int))


class Units(NamedTuple):
    """The tokens, or the words, of each piece. Nearly all pieces have just one."""

    single: list[str]
    several: dict[int, Sequence[str]]  # by the piece's place, for those with none or more

    @classmethod
    def of(cls, units: Sequence[Sequence[str]]) -> Self:
        several = {i: some for i, some in enumerate(units) if len(some) != 1}
        return cls([some[0] for some in units if len(some) == 1], several)


@dataclass(frozen=True, eq=False)
class Run:
    pieces: Sequence[Piece]

    @cached_property
    def tokens(self) -> Units:
        return Units.of([piece.tokens for piece in self.pieces])

    @cached_property
    def words(self) -> Units:
        return Units.of([() if p.continues else words_and_marks(p.whole) for p in self.pieces])

    @cached_property
    def printed(self) -> tuple[np.ndarray, Characters, list[Piece]]:
        """Which pieces are spaced as a word usually is, the characters of those, and the others."""
        pieces = list(map(_leaning_right, self.pieces))
        is_usual = np.array([piece.before == " " and piece.after is None for piece in pieces], bool)
        usual = Characters.of([pieces[i].text for i in np.flatnonzero(is_usual).tolist()])
        return is_usual, usual, [pieces[i] for i in np.flatnonzero(~is_usual).tolist()]


@lru_cache(maxsize=64)  # counters and the rule of spacing have the same `kind` in every request
def kinds_of(run: Run, reads: str, kind: Callable[[Any], Hashable]) -> tuple[np.ndarray, list[Any]]:
    """Group the pieces by the automaton's `kind` of their "pieces", "tokens" or "words" (`reads`).

    Returns each piece's group number, and each group's tuple of kinds.
    """
    single, several = (run.pieces, {}) if reads == "pieces" else getattr(run, reads)
    of_single, kinds = numbered(list(map(kind, single)))
    of_several, tuples = numbered([tuple(map(kind, units)) for units in several.values()])
    numbers, is_single = np.empty(len(run.pieces), int), np.ones(len(run.pieces), bool)
    is_single[list(several)] = False
    numbers[is_single], numbers[~is_single] = of_single, len(kinds) + of_several
    return numbers, [(one,) for one in kinds] + tuples


def _leaning_right(piece: Piece) -> Piece:
    """Record the lack of a space between two tied pieces on the first one, not on the second.

    Otherwise an automaton over characters would accept an ordinary word in place of the first.
    """
    if not (piece.tied_to or piece.continues):
        return piece
    before, after = " " if piece.continues else piece.before, "" if piece.tied_to else piece.after
    return piece._replace(before=before, after=after)
