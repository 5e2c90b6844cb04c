"""A cache of keys and values that grows in place, and that can be forked without a copy.

The cache of transformers copies itself at every step: 200 MB, for the default writer's examples.
Only `rows.py` imports this, once transformers is loaded.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicLayer

SPARE = 384  # pieces of room in a new buffer


@dataclass
class _Buffer:
    """Forks share it. The first to go past the `filled` part writes there, and the others copy."""

    keys: Tensor  # [1, heads, room, channels], transposed in memory: queries multiply that faster
    values: Tensor
    filled: int = 0

    def add(self, keys: Tensor, values: Tensor) -> None:
        start, self.filled = self.filled, self.filled + keys.shape[2]
        self.keys[:, :, start : self.filled], self.values[:, :, start : self.filled] = keys, values


class GrowingLayer(DynamicLayer):
    buffer: _Buffer | None = None

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        start, buffer = self.get_seq_length(), self.buffer
        end = start + keys.shape[2]
        if not (buffer and buffer.filled == start and end <= buffer.keys.shape[2]):
            heads, room = keys.shape[:2], end + SPARE
            buffer = self.buffer = _Buffer(
                keys.new_empty(*heads, keys.shape[3], room).mT,
                values.new_empty(*heads, room, values.shape[3]),
            )
            if start:
                buffer.add(self.keys, self.values)
        buffer.add(keys, values)
        self.keys, self.values = buffer.keys[:, :, :end], buffer.values[:, :, :end]
        self.is_initialized = True
        return self.keys, self.values

    def keep(self, pieces: Tensor) -> None:
        self.keys, self.values = self.keys[:, :, pieces], self.values[:, :, pieces]
        self.buffer = None
