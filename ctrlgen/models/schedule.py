"""The forward process and its posterior (Li et al. 2022, section 3.3 and appendix A).

    q(x_t | x_0) = N(alpha_t x_0, sigma_t² I),    alpha_t² = ᾱ_t,    sigma_t² = 1 - ᾱ_t

Steps run from 0 (clean) to T (pure noise). Every slot carries its own step, so `t` has the shape
of `x` without its last axis.
"""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

ScheduleName = Literal["sqrt", "linear", "cosine"]
MAX_BETA = 0.999  # the sqrt formula turns negative at t = T; this cap keeps the last step valid


def betas(name: ScheduleName, steps: int) -> Tensor:
    """The variance β_t that each of the steps 1 to T adds."""
    if name == "linear":
        beta = torch.linspace(1e-4, 0.02, steps, dtype=torch.float64) * 1000 / steps
    else:
        u = torch.linspace(0, 1, steps + 1, dtype=torch.float64)
        if name == "sqrt":
            alpha_bar = 1 - (u + 1e-4).sqrt()
        else:
            alpha_bar = torch.cos((u + 0.008) / 1.008 * math.pi / 2) ** 2
        beta = 1 - alpha_bar[1:] / alpha_bar[:-1]
    return beta.clamp(max=MAX_BETA)


class Posterior(NamedTuple):
    """q(x_s | x_t, x_0) = N(on_x_0 x_0 + on_x_t x_t, std² I)."""

    on_x_0: Tensor
    on_x_t: Tensor
    std: Tensor

    def mean(self, x_0: Tensor, x_t: Tensor) -> Tensor:
        return self.on_x_0 * x_0 + self.on_x_t * x_t


class Schedule(nn.Module):
    """A noise schedule. Coefficients come with a trailing axis, ready to multiply latents."""

    log_alpha_bar: Tensor

    def __init__(self, name: ScheduleName = "sqrt", steps: int = 2000) -> None:
        super().__init__()
        self.steps = steps
        logs = nn.functional.pad(torch.log1p(-betas(name, steps)).cumsum(0), (1, 0))
        self.register_buffer("log_alpha_bar", logs.float()[:, None], persistent=False)

    def alpha(self, t: Tensor) -> Tensor:
        return (self.log_alpha_bar[t] / 2).exp()

    def sigma(self, t: Tensor) -> Tensor:
        return self.log_alpha_bar[t].expm1().abs().sqrt()

    def diffuse(self, x_0: Tensor, t: Tensor, noise: Tensor) -> Tensor:
        """A draw from q(x_t | x_0), given standard normal `noise`."""
        return self.alpha(t) * x_0 + self.sigma(t) * noise

    def posterior(self, t: Tensor, s: Tensor) -> Posterior:
        """The true reverse step from t to any s ≤ t. A slot with s = t stays where it is."""
        log_kept = self.log_alpha_bar[t] - self.log_alpha_bar[s]
        moves = (s < t)[..., None]
        fresh = torch.where(moves, -log_kept.expm1() / self.sigma(t) ** 2, 0.0)
        return Posterior(
            on_x_0=self.alpha(s) * fresh,
            on_x_t=torch.where(
                moves, (log_kept / 2).exp() * (self.sigma(s) / self.sigma(t)) ** 2, 1.0
            ),
            std=self.sigma(s) * fresh.sqrt(),
        )

    def respace(self, count: int, start: float = 1.0, stop: float = 0.0) -> list[int]:
        """Up to `count` + 1 evenly spaced steps, from `start` T down to `stop` T."""
        grid = torch.linspace(start * self.steps, stop * self.steps, count + 1)
        return grid.round().long().unique_consecutive().tolist()
