"""Randomness that belongs to a sample, so that its batch cannot change it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctrlgen.models.denoiser import belief, likeliest


class Key(NamedTuple):
    """What fixes the randomness of one candidate."""

    request: int
    draw: int
    candidate: int
    seed: int
    turn: int = 0  # the round of repair
    edit: int = 0  # from 1, among the edits of that round

    @property
    def sample(self) -> tuple[int, int, int]:
        """What the candidates of one sample have in common."""
        return self.request, self.draw, self.seed

    def generator(self, *purpose: int) -> np.random.Generator:
        """Each purpose has a stream of its own, so that what one draws cannot shift the next."""
        return np.random.default_rng(np.random.SeedSequence(self, spawn_key=purpose))


def normal(generators: Sequence[np.random.Generator], *shape: int) -> Tensor:
    """Standard normal numbers, (rows, *shape)."""
    return torch.from_numpy(np.stack([g.standard_normal(shape, np.float32) for g in generators]))


def uniform(generators: Sequence[np.random.Generator], *shape: int) -> Tensor:
    """Numbers in [0, 1), (rows, *shape)."""
    return torch.from_numpy(np.stack([g.random(shape, np.float32) for g in generators]))


def categorical(logits: Tensor, temperature: float, chance: Tensor) -> Tensor:
    """A draw from each row of `logits`, given a uniform number for each; or at 0, the argmax."""
    if temperature == 0:
        return likeliest(logits)
    cumulative = belief(logits / temperature).cumsum_(-1)
    return torch.searchsorted(cumulative, (1 - chance[:, None]) * cumulative[:, -1:]).squeeze(-1)
