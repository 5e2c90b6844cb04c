"""Randomness that belongs to a sample, so that its batch cannot change it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


class Streams:
    """One random generator a row."""

    def __init__(self, generators: Sequence[np.random.Generator], device: torch.device) -> None:
        self.generators = generators
        self.device = device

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
        cumulative = (logits / temperature).softmax(-1).cumsum(-1)
        point = (1 - self.uniform(logits.shape[1], 1)) * cumulative[..., -1:]
        return torch.searchsorted(cumulative, point).squeeze(-1)

    def _stack(self, rows: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(rows)).to(self.device)
