"""Any network of transformers in int8.

A few channels of a language model are far larger than the rest, and would take up the whole range.
So both sides of a product are first multiplied by a Hadamard matrix H, which spreads those channels
over their neighbours and leaves the product as it was: (x H)(W H)ᵀ = x Wᵀ (after QuaRot, arXiv
2404.00456). That needs no calibration.
"""

import math
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from ctrlgen.files.derived import Tensors
from ctrlgen.models import int8
from ctrlgen.writers.kept import kept
from ctrlgen.writers.pretrained import load_pretrained

BLOCK = 64  # channels that are mixed together


def load_int8(name: str, auto_class: Any, dtype: torch.dtype) -> tuple[Any, Any]:
    """The tokenizer, and the network with its linear layers in int8, and the rest in `dtype`.

    transformers maps the file of weights, so the parts that are not read take no memory: the
    linear layers, and the embeddings of all tokens that do not occur.
    """
    quantise = partial(_quantised_layers, name, auto_class, dtype)
    saved = kept(name, auto_class.__name__, dtype, quantise)
    tokenizer, network = load_pretrained(name, auto_class, "auto")
    head, table = network.get_output_embeddings(), network.get_input_embeddings()
    for path, layer in _linear_layers(network).items():
        weights = saved[f"{path}.weights"], saved[f"{path}.scales"].clone()  # so it is unmapped
        network.set_submodule(path, Int8Linear(*weights, layer.bias, dtype, layer is head))
    for parameter in network.parameters():
        parameter.data = parameter.data if parameter is table.weight else parameter.data.to(dtype)
    table.register_forward_hook(lambda _, __, vectors: vectors.to(dtype))
    return tokenizer, network


def _quantised_layers(name: str, auto_class: Any, dtype: torch.dtype) -> Tensors:
    """From a network of its own, so that the file is unmapped again once it has been read."""
    found = {}
    for path, layer in _linear_layers(load_pretrained(name, auto_class, "auto")[1]).items():
        found[f"{path}.weights"], found[f"{path}.scales"] = mixed_weights(layer.weight, dtype)
    return found


def _linear_layers(network: nn.Module) -> dict[str, nn.Linear]:
    return {path: layer for path, layer in network.named_modules() if type(layer) is nn.Linear}


def mixed_weights(weight: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """W H in int8, and its scales. It is divided by H's size, since H Hᵀ is that times I."""
    block = math.gcd(BLOCK, weight.shape[1])
    return int8.quantised(weight, lambda rows: _mixed(rows.to(dtype)) / block)


class Int8Linear(nn.Module):
    def __init__(
        self,
        weights: Tensor,
        scales: Tensor,
        bias: Tensor | None,
        dtype: torch.dtype,
        float32_output: bool = False,
    ) -> None:
        super().__init__()
        self.multiply, self.bias = int8.product(weights, scales), bias
        self.float32_output = float32_output
        self.weight = torch.empty(0, dtype=dtype)  # some models read their dtype and device here

    def forward(self, x: Tensor) -> Tensor:
        y = self.multiply(_mixed(x.flatten(0, -2)))
        y = y if self.bias is None else y.add_(self.bias)
        return y.to(y.dtype if self.float32_output else x.dtype).unflatten(0, x.shape[:-1])


def _mixed(rows: Tensor) -> Tensor:
    block = math.gcd(BLOCK, rows.shape[1])
    return (rows.reshape(-1, block) @ _hadamard(block, rows.dtype)).view(rows.shape).float()


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    if size == 1:
        return torch.ones(1, 1, dtype=dtype)
    return torch.kron(torch.tensor([[1, 1], [1, -1]], dtype=dtype), _hadamard(size // 2, dtype))
