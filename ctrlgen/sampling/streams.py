"""Randomness that belongs to a sample, so that its batch cannot change it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctrlgen.models.denoiser import belief


class Key(NamedTuple):
    """What fixes the randomness of one candidate."""

    request: int
    draw: int
    candidate: int
    seed: int


class Streams:
    """One random generator a row, seeded by the row's key."""

    def __init__(self, keys: Sequence[Key], device: torch.device) -> None:
        self.keys, self.device = keys, device
        self.restart()

    def restart(self, *stage: int) -> None:
        """Begin a stage's own streams, so that what one stage draws cannot shift the next."""
        # A seed's samples depend on every number in the spawn key, the last zero too.
        seeds = (np.random.SeedSequence(key, spawn_key=(*stage, 0)) for key in self.keys)
        self.generators = [np.random.default_rng(seed) for seed in seeds]

    def normal(self, *shape: int) -> Tensor:
        """Standard normal numbers, (rows, *shape)."""
        return self._stack([rng.standard_normal(shape, np.float32) for rng in self.generators])

    def uniform(self, *shape: int) -> Tensor:
        """Numbers in [0, 1), (rows, *shape)."""
        return self._stack([rng.random(shape, np.float32) for rng in self.generators])

    def categorical(self, logits: Tensor, temperature: float) -> Tensor:
        """A draw along the last axis of (rows, slots, choices); at temperature 0, the argmax."""
        if temperature == 0:
            return logits.argmax(-1)
        cumulative = belief(logits / temperature).cumsum(-1)
        point = (1 - self.uniform(logits.shape[1], 1)) * cumulative[..., -1:]
        return torch.searchsorted(cumulative, point).squeeze(-1)

    def _stack(self, rows: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(rows)).to(self.device)
