"""The transformer shared by the small denoiser, the classifiers and the left-to-right models."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn

from ctrlgen.files.config import Config

REACH = 16  # offsets beyond this share one position bias


class TrunkConfig(Config):
    hidden: PositiveInt = 256
    layers: PositiveInt = 6
    heads: PositiveInt = 8

    @model_validator(mode="after")
    def _heads_divide_hidden(self) -> Self:
        if self.hidden % self.heads:
            raise ValueError(f"{self.heads} heads do not divide a hidden size of {self.hidden}")
        return self


class Cache:
    """The keys and values of the slots that a causal trunk has read, for each of its layers."""

    def __init__(self, layers: Iterable[Tensor] = ()) -> None:
        self.layers = dict(enumerate(layers))  # each (2, batch, heads, slots, size)

    @property
    def slots(self) -> int:
        return self.layers[0].shape[3] if self.layers else 0

    def extend(self, layer: int, keys_values: Tensor) -> Tensor:
        if layer in self.layers:
            keys_values = torch.cat([self.layers[layer], keys_values], 3)
        self.layers[layer] = keys_values
        return keys_values

    def select(self, rows: Tensor) -> None:
        self.layers = {layer: kept[:, rows] for layer, kept in self.layers.items()}


class Block(nn.Module):
    """Pre-norm attention and feed-forward layers."""

    def __init__(self, config: TrunkConfig, dropout: float) -> None:
        super().__init__()
        size = config.hidden
        self.heads = config.heads
        self.attention_norm = nn.LayerNorm(size)
        self.qkv = nn.Linear(size, 3 * size, bias=False)
        self.mix = nn.Linear(size, size, bias=False)
        self.feed_norm = nn.LayerNorm(size)
        self.up = nn.Linear(size, 4 * size, bias=False)
        self.down = nn.Linear(4 * size, size, bias=False)
        self.dropout = nn.Dropout(dropout)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.down.weight)

    def forward(
        self, h: Tensor, bias: Tensor, remember: Callable[[Tensor], Tensor] | None
    ) -> Tensor:
        qkv = self.qkv(self.attention_norm(h)).unflatten(-1, (3, self.heads, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        if remember:
            k, v = remember(torch.stack([k, v]))
        # On sequences this short, this is faster than the fused kernel, which cannot train a bias.
        weights = torch.add(bias, q @ k.mT, alpha=q.shape[-1] ** -0.5).softmax(-1)
        h = h + self.dropout(self.mix((weights @ v).transpose(1, 2).flatten(2)))
        return h + self.dropout(self.down(self.up(self.feed_norm(h)).relu_().square()))


class Trunk(nn.Module):
    """Maps (batch, slots, hidden) to the same shape, with a learned relative position bias."""

    def __init__(self, config: TrunkConfig, causal: bool = False, dropout: float = 0.0) -> None:
        super().__init__()
        self.causal = causal
        self.blocks = nn.ModuleList(Block(config, dropout) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.hidden)
        # Heads start out with a range of attention spans, half looking left and half right.
        head = torch.arange(config.heads)[:, None]
        distance = (torch.arange(-REACH, REACH + 1) - (head % 2 * 2 - 1)).abs()
        bias = -distance * 2.0 ** (1 - head * 8 / config.heads)
        self.position_bias = nn.Parameter(bias.clamp(min=-6).repeat(config.layers, 1, 1))

    def forward(self, h: Tensor, mask: Tensor, cache: Cache | None = None) -> Tensor:
        """`mask` (batch, slots) is false for slots beyond a row's canvas. None attends to them.

        With a `cache`, `h` holds the last slots only, and `mask` covers the cached ones too.
        """
        slot = torch.arange(mask.shape[1], device=h.device)
        offset = slot - slot[-h.shape[1] :, None]
        visible = mask[:, None, None, :] & (offset <= 0) if self.causal else mask[:, None, None, :]
        hidden = torch.where(visible, 0.0, -1e4)
        biases = self.position_bias[:, :, offset.clamp(-REACH, REACH) + REACH]
        for layer, (block, bias) in enumerate(zip(self.blocks, biases, strict=True)):
            h = block(h, (bias + hidden).to(h.dtype), cache and partial(cache.extend, layer))
        return self.norm(h)
