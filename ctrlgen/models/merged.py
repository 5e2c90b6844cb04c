"""The backbone's linear layers for fast inference: adapters merged, and optionally in int8.

A few of RoBERTa's channels are a hundred times larger than the rest, and would take up the whole
int8 range. So each channel is first centred and scaled, by its statistics on a fixed batch, and the
weights are adjusted to compensate (after SmoothQuant, arXiv 2211.10438).
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.models.int8 import Product, product
from ctrlgen.models.roberta import AdaptedLinear

SMOOTHING = 0.5  # how much of a channel's spread moves into the weights


class Linear:
    """A linear layer. With `int8`, the first call runs unquantised and calibrates the scales."""

    multiply: Product | None = None

    def __init__(self, weight: Callable[[], Tensor], bias: Tensor, int8: bool) -> None:
        """With `int8`, `weight` is called only then, so memory holds one float layer at a time."""
        self.make_weight, self.weight, self.bias = weight, None if int8 else weight(), bias

    def __call__(self, x: Tensor) -> Tensor:
        if self.multiply:
            return self.multiply(torch.addcmul(self.shift, x, self.gain)).add_(self.bias)
        if self.weight is not None:
            return F.linear(x, self.weight, self.bias)
        y = F.linear(x, weight := self.make_weight(), self.bias)
        self._quantise(weight, x)
        return y

    def _quantise(self, weight: Tensor, x: Tensor) -> None:
        centre, spread = x.mean(0), x.std(0)
        spread = spread + spread.median()  # a channel that is small here may be large elsewhere
        self.gain = (weight.norm(dim=0) / spread) ** SMOOTHING
        self.shift, self.bias = -centre * self.gain, self.bias + weight @ centre
        self.multiply = product(weight, lambda rows: rows / self.gain)


def merged(layers: Sequence[AdaptedLinear], int8: bool) -> Linear:
    """It copies the weights, so it does not follow further training."""
    bias = torch.cat([layer.bias for layer in layers])
    return Linear(lambda: torch.cat([layer.merged_weight() for layer in layers]), bias, int8)
