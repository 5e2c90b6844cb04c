"""The guided part of a reverse step (Li et al. 2022, section 5.1).

A draw x from the posterior N(mean, std² I) climbs

    λ log N(x; mean, std² I) + Σ log p(control | x)

by a few Adagrad steps. The optimiser is made afresh for each one, so its accumulator holds the
current gradient alone, and every coordinate moves by the step size times the gradient's sign.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ctrlgen.sampling.settings import Settings

ADAGRAD_EPSILON = 1e-10


def sign_step(x: Tensor, gradient: Tensor, step_size: float) -> Tensor:
    """The first step of Adagrad, uphill."""
    return x + step_size * gradient / (gradient.abs() + ADAGRAD_EPSILON)


def gradient_of(scores: Tensor, x: Tensor) -> Tensor:
    """∇ Σ scores, which is zero if they do not depend on `x`."""
    if not scores.requires_grad:
        return torch.zeros_like(x)
    return torch.autograd.grad(scores.sum(), x, retain_graph=True, materialize_grads=True)[0]


def guide(
    x: Tensor,
    mean: Tensor,
    std: Tensor,
    control_gradient: Callable[[Tensor], Tensor],
    settings: Settings,
) -> Tensor:
    """Push the draw `x` toward the controls. Slots with no variance are pinned, and stay put."""
    for _ in range(settings.guidance_steps):
        fluency_gradient = (mean - x) / std**2
        gradient = settings.fluency_weight * fluency_gradient + control_gradient(x)
        x = torch.where(std > 0, sign_step(x, gradient, settings.step_size), x)
    return x
