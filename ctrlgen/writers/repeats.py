"""The next pieces that would repeat something, which a small writer finds likeliest of all."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

PRICE = 4.0  # nats, for each such piece
OPENING = -1  # stands before the first piece of a line


def looping(pieces: Sequence[int]) -> list[int]:
    """Those that have followed the last piece before."""
    return [second for first, second in pairwise(pieces) if first == pieces[-1]]


class Echoes:
    """Of earlier lines. Only a piece that opens a word counts, so that none is misspelt."""

    def __init__(self, lines: Iterable[Sequence[int]], opens_word: Callable[[int], bool]) -> None:
        self._next: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for line in lines:
            for pair, piece in zip(pairwise([OPENING, *line]), line[1:], strict=False):
                self._next[pair] += [piece] * opens_word(piece)

    def after(self, pieces: Sequence[int]) -> list[int]:
        """Those that followed the last two pieces there."""
        return self._next.get((OPENING, *pieces)[-2:], [])
