"""Any network of transformers in int8.

A few channels of a language model are far larger than the rest, and would take up the whole range.
So both sides of a product are first multiplied by a Hadamard matrix H, which spreads those channels
over their neighbours and leaves the product as it was: (x H)(W H)ᵀ = x Wᵀ (after QuaRot, arXiv
2404.00456). That needs no calibration.
"""

import math
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from ctrlgen.models.int8 import product, quantised

BLOCK = 64  # channels that are mixed together


def quantise(network: Any, dtype: torch.dtype) -> None:
    """Replace each linear layer, one at a time, so that memory never holds both forms of all.

    The rest of the network then runs in `dtype`.
    """
    head = network.get_output_embeddings()
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        layer = network.get_submodule(name)
        network.set_submodule(name, Int8Linear(layer, dtype, float32_output=layer is head))
    for parameter in network.parameters():  # a copy, or it would keep the file of weights mapped
        parameter.data = parameter.data.to(dtype, copy=True)


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, dtype: torch.dtype, float32_output: bool = False) -> None:
        super().__init__()
        self.block, self.float32_output = math.gcd(BLOCK, layer.in_features), float32_output
        self.bias = layer.bias
        self.weight = torch.empty(0, dtype=dtype)  # some models read their dtype and device here
        # H Hᵀ is `block` times the identity.
        mixed = quantised(layer.weight, lambda w: _mixed(w.to(dtype), self.block) / self.block)
        self.multiply = product(*mixed)

    def forward(self, x: Tensor) -> Tensor:
        y = self.multiply(_mixed(x.flatten(0, -2), self.block))
        y = y if self.bias is None else y.add_(self.bias)
        return y.to(y.dtype if self.float32_output else x.dtype).unflatten(0, x.shape[:-1])


def _mixed(rows: Tensor, block: int) -> Tensor:
    return (rows.reshape(-1, block) @ _hadamard(block, rows.dtype)).view(rows.shape).float()


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    if size == 1:
        return torch.ones(1, 1, dtype=dtype)
    return torch.kron(torch.tensor([[1, 1], [1, -1]], dtype=dtype), _hadamard(size // 2, dtype))
