"""The guided part of a reverse step (Li et al. 2022, section 5.1).

A draw x from the posterior N(mean, std² I) climbs

    λ log N(x; mean, std² I) + Σ log p(control | x)

by a few Adagrad steps. The optimiser is made afresh for each one, so its accumulator holds the
current gradient alone, and every coordinate moves by the step size times the gradient's sign.
"""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from ctrlgen.errors import ControlError
from ctrlgen.models.denoiser import Latents, likeliest
from ctrlgen.models.reader import word_evidence
from ctrlgen.models.state import OPEN, State
from ctrlgen.sampling.batch import Batch, close
from ctrlgen.sampling.settings import Settings

ADAGRAD_EPSILON = 1e-10


def sign_step(x: Tensor, gradient: Tensor, step_size: float) -> Tensor:
    """The first step of Adagrad, uphill."""
    return x + step_size * gradient / (gradient.abs() + ADAGRAD_EPSILON)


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


def falling_short(batch: Batch, words: Tensor, logits: Tensor) -> tuple[list[int], Tensor]:
    """The rows whose likeliest words do not yet meet their controls, and their rows of `logits`.

    In the others the fluency term would act alone. It would pull the noise out of every step, and
    with it the variety.
    """
    open_slots, slack = words == OPEN, batch.settings.guidance_slack
    guided = bool(batch.settings.guidance_steps and batch.plans[0].guides)
    short = torch.full((len(words),), guided and not slack, device=words.device)
    if guided and slack:
        ids = close(words.masked_scatter(open_slots, likeliest(logits)))
        state = State.clean(batch.denoiser, ids, batch.mask, batch.count)
        for bound, rows, terms in batch.terms(state):
            worst = terms.abs().view(len(terms), -1).amax(1)
            short[rows] |= bound.score_weight * worst >= slack
    return short.nonzero().flatten().tolist(), short[open_slots.nonzero()[:, 0]]


def control_gradient(
    batch: Batch, start: Latents, words: Tensor, logits: Callable[[], Tensor]
) -> Callable[[Tensor], Tensor]:
    """∇ Σ log p(control | x), near `start`, where the denoiser gave the OPEN slots `logits`."""
    denoiser, open_slots = batch.denoiser, words == OPEN

    @cache
    def context() -> Tensor:
        own = word_evidence(start.select(open_slots), denoiser.table, denoiser.schedule)
        return own.new_zeros(*words.shape, own.shape[1]).index_put_((open_slots,), logits() - own)

    @torch.enable_grad()
    def gradient(x: Tensor) -> Tensor:
        x = x.detach().requires_grad_()
        state = State(denoiser, start._replace(x=x), words, batch.count, context)
        sums = [(bound.control, found.sum()) for bound, _, found in batch.terms(state)]
        terms = [(control, control.weight * control.scale * term) for control, term in sums]
        total = gradient_of(torch.stack([term for _, term in terms]), x)
        if not total.isfinite().all():
            names = {c.name for c, term in terms if not gradient_of(term, x).isfinite().all()}
            raise ControlError(
                f"the gradient of the {' and '.join(sorted(names)) or 'summed'} control is not "
                "finite. Lower its weight, or look for a root or a log of zero in its log_prob."
            )
        return total

    return gradient


def gradient_of(scores: Tensor, x: Tensor) -> Tensor:
    """∇ Σ scores, which is zero if they do not depend on `x`."""
    if not scores.requires_grad:
        return torch.zeros_like(x)
    return torch.autograd.grad(scores.sum(), x, retain_graph=True, materialize_grads=True)[0]
