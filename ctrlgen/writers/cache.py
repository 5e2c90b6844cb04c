"""A cache of keys and values that grows in place, and that can be forked without a copy.

The cache of transformers copies itself at every step: 150 MB, for the default writer's examples.
Only `rows.py` imports this, once transformers is loaded.
"""

from typing import Any, Self
from weakref import WeakSet

from torch import Tensor
from transformers.cache_utils import DynamicLayer

SPARE = 512  # pieces of room in a new buffer


class _Buffer:
    """Keys and values that several caches (`readers`) share, each using a prefix of them.

    Positions beyond the longest of those prefixes may be written.
    """

    def __init__(self, keys: Tensor, values: Tensor, room: int) -> None:
        """It opens with these `keys` and `values`, [1, heads, pieces, channels]."""
        heads, length = keys.shape[:2], keys.shape[2]
        self.keys = keys.new_empty(*heads, keys.shape[3], room).mT  # queries multiply that faster
        self.values = values.new_empty(*heads, room, values.shape[3])
        self.keys[:, :, :length], self.values[:, :, :length] = keys, values
        self.readers: WeakSet[GrowingLayer] = WeakSet()

    def is_free(self, start: int, end: int) -> bool:
        is_unread = all(reader.get_seq_length() <= start for reader in self.readers)
        return is_unread and end <= self.keys.shape[2]


class GrowingLayer(DynamicLayer):
    keys: Tensor
    values: Tensor
    buffer: _Buffer | None = None

    def update(
        self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any
    ) -> tuple[Tensor, Tensor]:
        start, buffer = self.get_seq_length(), self.buffer
        end = start + key_states.shape[2]
        if not (buffer and buffer.is_free(start, end)):
            past = (self.keys, self.values) if start else (key_states, value_states)
            self._use(buffer := _Buffer(*past, end + SPARE))
        buffer.keys[:, :, start:end], buffer.values[:, :, start:end] = key_states, value_states
        self.keys, self.values = buffer.keys[:, :, :end], buffer.values[:, :, :end]
        self.is_initialized = True
        return self.keys, self.values

    def keep(self, pieces: Tensor) -> None:
        self.keys, self.values = self.keys[:, :, pieces], self.values[:, :, pieces]
        self._use(None)

    def __copy__(self) -> Self:
        fork = type(self)()
        vars(fork).update(vars(self), buffer=None)
        fork._use(self.buffer)
        return fork

    def _use(self, buffer: _Buffer | None) -> None:
        if self.buffer:
            self.buffer.readers.discard(self)
        if buffer:
            buffer.readers.add(self)
        self.buffer = buffer
