"""The adapted backbone for fast inference: adapters merged, padding skipped, and optionally int8.

A few of RoBERTa's channels are a hundred times larger than the rest, and would take up the whole
int8 range. So each channel is first centred and scaled, by its statistics on a fixed batch, and the
weights are adjusted to compensate (after SmoothQuant, arXiv 2211.10438).
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.models.int8 import Product, product, rounded_weights

SMOOTHING = 0.5  # how much of a channel's spread moves into the weights


class Linear:
    """A linear layer. With `int8`, the first call runs unquantised and calibrates the scales."""

    multiply: Product | None = None

    def __init__(self, weight: Tensor, bias: Tensor, int8: bool) -> None:
        self.weight, self.bias, self.int8 = weight, bias, int8

    def __call__(self, x: Tensor) -> Tensor:
        if self.multiply:
            return self.multiply(torch.addcmul(self.shift, x, self.gain)).add_(self.bias)
        y = F.linear(x, self.weight, self.bias)
        if self.int8:
            self._quantise(x)
        return y

    def _quantise(self, x: Tensor) -> None:
        centre, spread = x.mean(0), x.std(0)
        spread = spread + spread.median()  # a channel that is small here may be large elsewhere
        self.gain = (self.weight.norm(dim=0) / spread) ** SMOOTHING
        self.shift, self.bias = -centre * self.gain, self.bias + self.weight @ centre
        self.multiply = product(*rounded_weights(self.weight / self.gain))
        del self.weight


class MergedBackbone:
    """For inference only. It copies the weights, so it does not follow further training."""

    def __init__(self, model: Any, vectors: Tensor, int8: bool) -> None:
        def merged(*layers: Any) -> Linear:
            weights = [a.base_layer.weight + a.get_delta_weight("default") for a in layers]
            return Linear(torch.cat(weights), torch.cat([a.base_layer.bias for a in layers]), int8)

        self.embeddings, self.heads = model.roberta.embeddings, model.config.num_attention_heads
        self.layers: list[tuple[Linear, Linear, nn.Module, Linear, Linear, nn.Module]] = [
            (
                merged(*(getattr(a.attention.self, name) for name in ("query", "key", "value"))),
                merged(a.attention.output.dense),
                a.attention.output.LayerNorm,
                merged(a.intermediate.dense),
                merged(a.output.dense),
                a.output.LayerNorm,
            )
            for a in model.roberta.encoder.layer
        ]
        self.dense, self.norm = merged(model.lm_head.dense), model.lm_head.layer_norm
        self.compare = Linear(vectors, vectors.new_zeros(len(vectors)), int8)

    def __call__(self, inputs: Tensor, mask: Tensor, wanted: Tensor) -> Tensor:
        """The last state at the `wanted` slots, as `AdaptedDenoiser._context` gives it."""
        h = self.states(inputs, mask, wanted, len(self.layers))
        return self.norm(F.gelu(self.dense(h)).float())

    def states(self, inputs: Tensor, mask: Tensor, wanted: Tensor, depth: int) -> Tensor:
        """The state at the `wanted` slots after the first `depth` layers."""
        h = self.embeddings(inputs_embeds=inputs)[mask]
        slots = mask.flatten().nonzero().squeeze(1)
        padded = h.new_zeros(mask.numel(), 3 * h.shape[1])
        for number, layer in enumerate(self.layers[:depth], 1):
            qkv, mix, attention_norm, up, down, feed_norm = layer
            padded[slots] = qkv(h).float()
            q, k, v = padded.view(*mask.shape, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
            with torch.autocast(h.device.type, enabled=False):  # casts cost more than they save
                attended = F.scaled_dot_product_attention(q, k, v, mask[:, None, None]).transpose(
                    1, 2
                )
            if number == depth:
                h, mask = h[wanted[mask]], wanted
            h = attention_norm(h + mix(attended[mask].flatten(1)))
            h = feed_norm(h + down(F.gelu(up(h)).float()))
        return h
