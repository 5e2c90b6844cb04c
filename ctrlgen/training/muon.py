"""Muon (Jordan et al. 2024): momentum, with each matrix's update made nearly orthogonal.

`torch.optim.Muon` always works in bfloat16, which is 20 times slower than float32 on CPUs that
emulate it. This one asks the hardware first, and treats matrices of one shape together.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from ctrlgen.devices import has_fast_bfloat16


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of (count, rows, columns) toward 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    if has_fast_bfloat16(x.device):
        x = x.bfloat16()
    x = x.contiguous()
    for _ in range(5):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        x = torch.baddbmm(x, polynomial, x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            directions = []
            for matrix in group["params"]:
                if not self.state[matrix]:
                    self.state[matrix]["velocity"] = torch.zeros_like(matrix)
                velocity = self.state[matrix]["velocity"].lerp_(matrix.grad, 1 - group["momentum"])
                directions.append(matrix.grad.lerp(velocity, group["momentum"]))
            updates = orthogonalize(torch.stack(directions))
            scale = max(1, updates.shape[1] / updates.shape[2]) ** 0.5
            for matrix, update in zip(group["params"], updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.add_(update, alpha=-group["lr"] * scale)
