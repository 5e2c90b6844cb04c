"""Whether values stand beside the words that the corpus puts there.

An automaton gets a value into the text by whatever gap is left, as in "located Thai the station".
A value is a rare word, so the fluency score makes little of that.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ctrlgen import State
from ctrlgen.text.vocabulary import END, START, Vocabulary


class Place(NamedTuple):
    """As word ids."""

    value: list[int]
    before: list[int]
    after: list[int]

    @classmethod
    def of(
        cls, value: list[int], before: list[str], after: list[str], vocabulary: Vocabulary
    ) -> Self:
        def ids(words: Iterable[str], edge: int) -> list[int]:
            return [i for word in words for i in (vocabulary.spellings(word) if word else [edge])]

        return cls(value, ids(before, START), ids(after, END))


def misplaced(state: State, places: Sequence[Place]) -> Tensor:
    """The chance that a slot holds an unusual neighbour of some value, (batch, slots)."""
    odd = torch.zeros_like(state.x[..., 0])
    beliefs = state.beliefs.exp() * state.mask[..., None]
    for value, before, after in places:
        starts = torch.stack([beliefs[..., i].roll(-k, 1) for k, i in enumerate(value)]).prod(0)
        for usual, offset in ((before, -1), (after, len(value))):
            odd = odd + starts.roll(offset, 1) * (1 - beliefs[..., usual].sum(-1))
    return odd.clamp(max=1)
