"""The backbone's linear layers for fast inference: adapters merged, and optionally in int8.

A few of RoBERTa's channels are a hundred times larger than the rest, and would take up the whole
int8 range. So each channel is first centred and scaled, by its statistics on a fixed batch, and the
weights are adjusted to compensate (after SmoothQuant, arXiv 2211.10438).
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.models.int8 import Product, product, quantised
from ctrlgen.models.roberta import AdaptedLinear

SMOOTHING = 0.5  # how much of a channel's spread moves into the weights


class Calibration(NamedTuple):
    """y = (x · gain + shift) (weights · scales)ᵀ + bias."""

    gain: Tensor
    shift: Tensor
    weights: Tensor
    scales: Tensor
    bias: Tensor


class Linear:
    """A linear layer. With `int8`, it runs unquantised until `quantise` has been called."""

    multiply: Product | None = None
    calibration: Calibration | None = None  # on its latest input, until then

    def __init__(self, weight: Callable[[], Tensor], bias: Tensor, int8: bool) -> None:
        """With `int8`, `weight` is called only when needed: memory holds one layer at a time."""
        self.make_weight, self.weight, self.bias = weight, None if int8 else weight(), bias

    def __call__(self, x: Tensor) -> Tensor:
        if self.multiply:
            return self.multiply(torch.addcmul(self.shift, x, self.gain))
        if self.weight is not None:
            return F.linear(x, self.weight, self.bias)
        self.calibration = self._calibrated(weight := self.make_weight(), x)
        return F.linear(x, weight, self.bias)

    def quantise(self, calibration: Calibration) -> None:
        self.gain, self.shift, weights, scales, bias = calibration
        self.multiply, self.calibration = product(weights, scales, bias), None

    def _calibrated(self, weight: Tensor, x: Tensor) -> Calibration:
        centre, spread = x.mean(0), x.std(0)
        spread = spread + spread.median()  # a channel that is small here may be large elsewhere
        gain = (weight.norm(dim=0) / spread) ** SMOOTHING
        weights, scales = quantised(weight, lambda rows: rows / gain)
        return Calibration(gain, -centre * gain, weights, scales, self.bias + weight @ centre)


def calibrations(layers: Sequence[Linear]) -> dict[str, Tensor]:
    """Those of layers that have each been called, in the form that is saved."""
    found = (layer.calibration._asdict() if layer.calibration else {} for layer in layers)
    return {f"{i}.{name}": value for i, own in enumerate(found) for name, value in own.items()}


def quantise(layers: Sequence[Linear], saved: Mapping[str, Tensor]) -> None:
    for i, layer in enumerate(layers):
        layer.quantise(Calibration(*(saved[f"{i}.{name}"] for name in Calibration._fields)))


def merged(layers: Sequence[AdaptedLinear], int8: bool) -> Linear:
    """It copies the weights, so it does not follow further training."""
    bias = torch.cat([layer.bias for layer in layers])
    return Linear(lambda: torch.cat([layer.merged_weight() for layer in layers]), bias, int8)
