"""A check for authors of controls, to call from their tests."""

import torch
from torch import Tensor

from ctrlgen.control import Control, writes
from ctrlgen.errors import ControlError
from ctrlgen.lm import DiffusionLM
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.models.state import OPEN, State
from ctrlgen.sampling.calls import checked_log_prob, checked_score
from ctrlgen.sampling.guidance import gradient_of
from ctrlgen.sampling.plan import Plan

ROWS = 3
QUICK = {"n": ROWS, "seed": 0, "steps": 2, "best_of": 1, "repair": 0}


def check_control(control: Control, lm: DiffusionLM) -> None:
    """Raise ControlError unless each method that `control` writes keeps the contract on `lm`."""
    plan = lm.plan(control)
    for part in plan.control.parts:
        if writes(part, "log_prob"):
            _check_log_prob(part, plan)
    samples = lm.generate(control, **QUICK)
    texts = [sample.text for sample in samples]
    for part in plan.control.parts:
        if not all(a.accepts(text) for a in plan.automata[id(part)] for text in texts):
            raise _fault(part, "constraint", "rejects a text that its own table accepted")
        if writes(part, "score"):
            alone = torch.cat([checked_score(part, [text]) for text in texts])
            _compare(part, "score", checked_score(part, texts), alone)
        for tokens in (sample.tokens for sample in samples):
            first, again = part.check(tokens), part.check(tokens)
            if first not in (True, False, None) or first != again:
                raise _fault(part, "check", "must give True, False or None, and the same each time")


def _check_log_prob(control: Control, plan: Plan) -> None:
    """At several noise levels: a valid shape, finite values and gradients, and no other row's."""
    denoiser = plan.bundle.denoiser
    slots = len(plan.canvas([OPEN] * int(plan.length_weights.argmax())))
    generator = torch.Generator().manual_seed(0)
    for share in (0.01, 0.5, 1.0):
        x = torch.randn(ROWS, slots, denoiser.config.dim, generator=generator).to(denoiser.device)
        t = torch.full((ROWS, slots), max(1, int(share * denoiser.schedule.steps))).to(x.device)
        together = _terms(control, denoiser, x, t)
        alone = torch.cat([_terms(control, denoiser, x[[i]], t[[i]]) for i in range(ROWS)])
        _compare(control, "log_prob", together, alone)


def _terms(control: Control, denoiser: Denoiser, x: Tensor, t: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    terms = checked_log_prob(control, State(denoiser, Latents(x, t, t > 0), t * 0 + OPEN))
    if not terms.requires_grad and terms.any():
        fix = "Compute it from the state with torch, without detach, argmax or item"
        raise _fault(control, "log_prob", f"has no gradient, so it cannot steer. {fix}")
    if not gradient_of(terms, x).isfinite().all():
        raise ControlError(f"the gradient of the {control.name} control is not finite.")
    return terms.detach()


def _compare(control: Control, method: str, together: Tensor, alone: Tensor) -> None:
    if not torch.allclose(together, alone, rtol=0.02, atol=0.02):  # loose enough for bfloat16
        fix = "Do not reduce over the batch, or draw random numbers"
        raise _fault(control, method, f"scores a text differently alone and in a batch. {fix}")


def _fault(control: Control, method: str, what: str) -> ControlError:
    return ControlError(f"the {control.name} control's {method} {what}.")
