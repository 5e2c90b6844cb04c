"""A check for authors of controls, to call from their tests."""

import torch
from torch import Tensor

from ctrlgen.control import Control, checked_log_prob
from ctrlgen.errors import ControlError
from ctrlgen.lm import DiffusionLM
from ctrlgen.models.denoiser import Latents
from ctrlgen.sampling.guidance import gradient_of
from ctrlgen.state import OPEN, State

ROWS = 3


def check_control(control: Control, lm: DiffusionLM) -> None:
    """Raise ControlError unless `control` keeps its contract on this model.

    At several noise levels, `log_prob` must have a valid shape, finite values and finite
    gradients, and must score a row alone as it does in a batch. Then it must survive sampling.
    """
    plan = lm.plan(control)
    denoiser, device = lm.bundle.denoiser, lm.bundle.device
    slots = (
        int(plan.length_weights.argmax()) + 2 if denoiser.per_slot_noise else denoiser.config.slots
    )
    generator = torch.Generator().manual_seed(0)
    for share in (0.01, 0.5, 1.0):
        x = torch.randn(ROWS, slots, denoiser.config.dim, generator=generator).to(device)
        t = torch.full((ROWS, slots), max(1, int(share * denoiser.schedule.steps)), device=device)
        for part in plan.control.parts:
            together = _score(part, lm, x, t)
            alone = torch.cat([_score(part, lm, x[[i]], t[[i]]) for i in range(ROWS)])
            # Loose enough for classifiers that run in bfloat16.
            if not torch.allclose(together, alone, rtol=0.02, atol=0.02):
                raise ControlError(
                    f"the {part.name} control scores a row differently alone and in a batch. "
                    "Do not reduce over the batch axis, or draw random numbers."
                )
    lm.generate(control, seed=0, steps=2, best_of=2)


def _score(control: Control, lm: DiffusionLM, x: Tensor, t: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    state = State(lm.bundle.denoiser, Latents(x, t, t > 0), torch.full_like(t, OPEN))
    terms = checked_log_prob(control, state)
    if not terms.requires_grad and terms.any():
        raise ControlError(
            f"the {control.name} control's log_prob has no gradient, so it cannot steer. "
            "Compute it from the state with torch, without detach, argmax or item."
        )
    if not gradient_of(terms, x).isfinite().all():
        raise ControlError(f"the gradient of the {control.name} control is not finite.")
    return terms.detach()
