"""A check for authors of controls, to call from their tests."""

import numpy as np
import torch
from torch import Tensor

from ctrlgen.automata.language import Language
from ctrlgen.control import Control
from ctrlgen.errors import ControlError
from ctrlgen.lm import DiffusionLM
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.models.state import OPEN, State
from ctrlgen.sampling.bound import Bound
from ctrlgen.sampling.guidance import gradient_of
from ctrlgen.sampling.plan import Plan

ROWS = 3
QUICK = {"n": ROWS, "seed": 0, "steps": 2, "best_of": 1, "repair": 0}


def check_control(control: Control, lm: DiffusionLM) -> None:
    """Raise ControlError unless each method that `control` writes keeps the contract on `lm`."""
    plan = lm.plan(control)
    for bound in plan.writing("log_prob"):
        _check_log_prob(bound, plan)
    for bound in plan.writing("propose"):
        if bound.propose(ROWS, seed=0) != bound.propose(ROWS, seed=0):
            raise bound.fault("propose must give the same texts for the same seed")
    samples = lm.generate(control, **QUICK)
    texts = [sample.text for sample in samples]
    drawn = _random_texts(plan.language)
    for bound in plan.controls:
        if not all(automaton.accepts(text) for automaton in bound.automata for text in drawn):
            raise bound.fault("constraint rejects a text that its own table accepted")
        if bound.writes("score"):
            alone = torch.cat([bound.score([text]) for text in texts])
            _compare(bound, "score", bound.score(texts), alone)
        for tokens in (sample.tokens for sample in samples):
            first, again = bound.control.check(tokens), bound.control.check(tokens)
            if first not in (True, False, None) or first != again:
                raise bound.fault("check must give True, False or None, and the same each time")


def _random_texts(language: Language) -> list[str]:
    """As the tables give them. The sampler would hide a wrong one, by drawing again."""
    blank, rng = [OPEN] * len(language.witness or ()), np.random.default_rng(0)
    logits = np.tile(language.log_unigram, (len(blank), 1))
    texts = (language.draw(blank, logits, 1, rng) for _ in range(3 * ROWS))
    return [language.alphabet.print(text) for text in texts if text]


def _check_log_prob(bound: Bound, plan: Plan) -> None:
    """At several noise levels: a valid shape, finite values and gradients, and no other row's."""
    denoiser = plan.bundle.denoiser
    slots = len(plan.canvas([OPEN] * int(plan.length_weights.argmax())))
    generator = torch.Generator().manual_seed(0)
    for share in (0.01, 0.5, 1.0):
        x = torch.randn(ROWS, slots, denoiser.config.dim, generator=generator).to(denoiser.device)
        t = torch.full((ROWS, slots), max(1, int(share * denoiser.schedule.steps))).to(x.device)
        together = _terms(bound, denoiser, x, t)
        alone = torch.cat([_terms(bound, denoiser, x[[i]], t[[i]]) for i in range(ROWS)])
        _compare(bound, "log_prob", together, alone)


def _terms(bound: Bound, denoiser: Denoiser, x: Tensor, t: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    terms = bound.log_prob(State(denoiser, Latents(x, t, t > 0), t * 0 + OPEN))
    if not terms.requires_grad and terms.any():
        fix = "Compute it from the state with torch, without detach, argmax or item"
        raise bound.fault(f"log_prob has no gradient, so it cannot steer. {fix}")
    if not gradient_of(terms, x).isfinite().all():
        raise ControlError(f"the gradient of the {bound.control.name} control is not finite.")
    return terms.detach()


def _compare(bound: Bound, method: str, together: Tensor, alone: Tensor) -> None:
    if not torch.allclose(together, alone, rtol=0.02, atol=0.02):  # loose enough for bfloat16
        fix = "Do not reduce over the batch, or draw random numbers"
        raise bound.fault(f"{method} scores a text differently alone and in a batch. {fix}")
