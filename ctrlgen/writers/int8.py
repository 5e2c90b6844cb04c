"""Any network of transformers in int8, on an x86 processor.

Weights have a scale for each output, and activations one for each token. A few channels of a
language model are far larger than the rest, and would take up the whole range. So both sides of
a product are first multiplied by a Hadamard matrix H, which spreads those channels over their
neighbours and leaves the product as it was: (x H)(W H)ᵀ = x Wᵀ (after QuaRot, arXiv 2404.00456).

Rounding to int8 would turn a difference in the last bit of a float into a different text. Integer
products are exact, and the other sums across tokens or channels are taken in float64, so a
token's result does not depend on the tokens that share its batch.
"""

import math
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from ctrlgen.devices import has_fast_int8, largest_int8_weight

BLOCK = 64  # channels that are mixed together
CHUNK = 128  # rows of weights that are quantised at a time, to stay in the processor's cache
ATTENTION = "ctrlgen_float64"


def can_quantise(device: torch.device) -> bool:
    return has_fast_int8(device) and "fbgemm" in torch.backends.quantized.supported_engines


def quantise(network: Any) -> None:
    """Replace each linear layer, one at a time, so that memory never holds both forms of all."""
    head = network.get_output_embeddings()
    for name in [name for name, layer in network.named_modules() if type(layer) is nn.Linear]:
        layer = network.get_submodule(name)
        network.set_submodule(name, Int8Linear(layer, float32_output=layer is head))
    for parameter in network.parameters():  # or they would keep the whole file of weights mapped
        parameter.data = parameter.data.clone()
    if network.config._attn_implementation == "sdpa":
        _register_attention()
        network.set_attn_implementation(ATTENTION)


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, float32_output: bool = False) -> None:
        super().__init__()
        self.block, self.float32_output = math.gcd(BLOCK, layer.in_features), float32_output
        self.bias = layer.bias
        self.weight = layer.weight.new_empty(0)  # some models read their dtype and device here
        whole = torch.empty(layer.weight.shape, dtype=torch.int8)
        self.scale = torch.empty(layer.out_features)
        for start in range(0, len(whole), CHUNK):
            rows = slice(start, start + CHUNK)
            mixed = _mixed(layer.weight[rows].float(), self.block)
            whole[rows], self.scale[rows] = _rounded(mixed, largest_int8_weight())
        self.scale /= self.block  # H Hᵀ is `block` times the identity
        has_vnni = largest_int8_weight() == 127
        self.multiply = _vnni_product(whole) if has_vnni else _avx2_product(whole)

    def forward(self, x: Tensor) -> Tensor:
        whole, scale = _rounded(_mixed(x.flatten(0, -2).double(), self.block).float(), 127)
        y = self.multiply(whole).mul_(self.scale).mul_(scale[:, None])
        y = y if self.bias is None else y.add_(self.bias)
        return y.to(y.dtype if self.float32_output else x.dtype).unflatten(0, x.shape[:-1])


def _vnni_product(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """With the weights on the left, oneDNN reads them as they lie, and nothing has to be packed."""
    return lambda x: torch._int_mm(weight, x.to(torch.int8).T).T.contiguous().float()


def _avx2_product(weight: Tensor) -> Callable[[Tensor], Tensor]:
    """For a few rows under AVX2, FBGEMM is 2.5 to 4 times as fast as oneDNN, once it has packed."""
    operators = torch.ops.quantized
    with warnings.catch_warnings(action="ignore"):  # torch deprecates its quantised tensors
        packed = operators.linear_prepack(torch._make_per_tensor_quantized_tensor(weight, 1.0, 0))
    return lambda x: operators.linear_with_input_q_dq_qweight_dq_output_fp32(x, 1.0, 128, packed)


def _mixed(rows: Tensor, block: int) -> Tensor:
    return (rows.reshape(-1, block) @ _hadamard(block, rows.dtype)).view(rows.shape)


@cache
def _hadamard(size: int, dtype: torch.dtype) -> Tensor:
    if size == 1:
        return torch.ones(1, 1, dtype=dtype)
    return torch.kron(torch.tensor([[1, 1], [1, -1]], dtype=dtype), _hadamard(size // 2, dtype))


def _rounded(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Each row as whole numbers, and what one of them is worth."""
    scale = rows.abs().amax(1).clamp_(min=1e-12) / largest
    return rows.div_(scale[:, None]).round_(), scale


@cache
def _register_attention() -> None:
    from transformers import AttentionInterface, AttentionMaskInterface

    def attention(module: Any, q: Tensor, k: Tensor, v: Tensor, mask: Any, **options: Any) -> Any:
        sdpa = AttentionInterface()["sdpa"]
        output, weights = sdpa(module, q.double(), k.double(), v.double(), mask, **options)
        return output.to(q.dtype), weights

    AttentionInterface.register(ATTENTION, attention)
    AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])
