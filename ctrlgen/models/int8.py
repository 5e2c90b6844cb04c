"""Matrix products in int8 on an x86 processor, for the backbone, the writer and entailment.

Weights have a scale for each output, and activations one for each row. Integer products are exact,
so a row's result does not depend on the other rows.

These call torch's own kernels, since no other runtime came within 10% of them. Milliseconds for
1.7 billion weights, on one core of a Zen 5, by the number of rows:

                                                 1     8    16    128
    oneDNN, as here                             46    68    90    459
    FBGEMM, as here                             49    67   102    576
    OpenVINO 2026.5, 8-bit weights              64    77   120    620
    ONNX Runtime 1.32, MatMulIntegerToFloat     53   100   134    541
    ONNX Runtime 1.32, MatMulNBits in 4 bits    36    84   146   1046

Held to AVX2, oneDNN takes 386 ms for 8 rows, and FBGEMM 111.

On a Zen 4, torchao 0.18's dynamic int8 takes 19 times as long as oneDNN for 8 rows, and 3.6 times
for 128. That is without `torch.compile`, which would need a C++ compiler on the user's machine.
CTranslate2 4.9 in int8 takes 1.6 times as long for the writer's drafts. It cannot load the
entailment model, a DeBERTa, and gives the backbone no gradient.
"""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from ctrlgen.devices import has_vnni

ZERO = 128  # the zero point of activations, which the processor's instructions take unsigned
CHUNK = 64  # rows of weights that are quantised at a time, to stay in the processor's cache
Product = Callable[[Tensor], Tensor]


def _rounded(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Each row as whole numbers up to ±`largest`, and its scale, (rows, 1). Overwrites `rows`."""
    scale = rows.abs().amax(1, keepdim=True).clamp_(min=1e-12).div_(largest)
    return rows.div_(scale).round_(), scale


def quantised(weight: Tensor, prepare: Product) -> tuple[Tensor, Tensor]:
    """A copy of `weight`, which `prepare` makes by rows: in int8, and the scale of each row."""
    largest = 127 if has_vnni() else 63  # or else sums of 16 bits overflow, at 2 · 255 · 127
    whole, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight), 1)
    for start in range(0, len(weight), CHUNK):
        rows = slice(start, start + CHUNK)
        whole[rows], scales[rows] = _rounded(prepare(weight[rows]), largest)
    return whole, scales[:, 0]


def product(weights: Tensor, scales: Tensor, bias: Tensor | None = None) -> Product:
    """x ↦ x Wᵀ + bias, for a quantised W. It overwrites x."""
    multiply = (_by_onednn if has_vnni() else _by_fbgemm)(weights, scales)

    def apply(x: Tensor) -> Tensor:
        whole, scale = _rounded(x, ZERO - 1)
        y = multiply(whole)
        return y.mul_(scale) if bias is None else torch.addcmul(bias, y, scale, out=y)

    return apply


def _by_onednn(weights: Tensor, scales: Tensor) -> Product:
    packed = torch.ops.onednn.qlinear_prepack(weights, None)
    zeros = torch.zeros(len(scales), dtype=torch.long)
    plain_output = 1.0, 0, torch.float32, "none", (), ""  # unscaled, with no activation after it

    def multiply(whole: Tensor) -> Tensor:
        unsigned = whole.to(torch.int8).view(torch.uint8).add_(ZERO)  # a direct cast is far slower
        operands = unsigned, 1.0, ZERO, packed, scales, zeros, None
        return torch.ops.onednn.qlinear_pointwise(*operands, *plain_output)

    return multiply


def _by_fbgemm(weights: Tensor, scales: Tensor) -> Product:
    operators = torch.ops.quantized
    with warnings.catch_warnings(action="ignore"):  # torch deprecates its quantised tensors
        packed = operators.linear_prepack(torch._make_per_tensor_quantized_tensor(weights, 1.0, 0))
    multiply = operators.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda whole: multiply(whole, 1.0, ZERO, packed).mul_(scales)
