"""Score: how good a finished text is, by the model's own lights and its controls'.

    score = Σ_i fluency_i + Σ_controls weight · say · log p(control | text)

It is compared per token, since a sum favours short text, and a failed check ranks below any pass.
No judge is asked.
"""

from collections.abc import Sequence
from itertools import compress, groupby
from typing import NamedTuple

import torch
from torch import Tensor

from ctrlgen.devices import fast_precision
from ctrlgen.models.denoiser import Denoiser
from ctrlgen.sampling.batch import Batch, Candidate, in_batches
from ctrlgen.sampling.calls import checked_score, exact_verdict
from ctrlgen.state import State

PASSES = 4  # each hides every fourth slot


class Scored(NamedTuple):
    candidate: Candidate
    terms: list[float]  # the score, slot by slot
    failures: int  # of exact checks
    doubted: set[int]  # the `id` of each soft control that is probably missed

    @property
    def rank(self) -> tuple[int, float]:
        """Higher is better."""
        return -self.failures, sum(self.terms) / (len(self.candidate.text) + 1)

    @property
    def good_enough(self) -> bool:
        return not self.failures and -sum(self.terms) < self.candidate.plan.settings.tolerance


def score(candidates: Sequence[Candidate]) -> list[Scored]:
    return in_batches(_score, candidates)


def _score(batch: Batch) -> list[Scored]:
    denoiser, settings, mask = batch.denoiser, batch.settings, batch.mask
    total = torch.zeros(mask.shape, device=mask.device)
    if denoiser.per_slot_noise and (settings.best_of > 1 or settings.repair):
        batch.count("denoiser")
        total += fluency(denoiser, batch.ids, mask)
    candidates = [row.candidate for row in batch.rows]
    texts = [c.plan.print(c.text) if c.plan.scorers or c.plan.checkers else "" for c in candidates]

    soft = list(batch.terms(State.clean(denoiser, batch.ids, mask, batch.count)))
    end = 0
    for plan, run in groupby(batch.plans):
        rows = slice(end, end := end + len(list(run)))
        soft += [(part, rows, checked_score(part, texts[rows]).to(total)) for part in plan.scorers]
    doubted: list[set[int]] = [set() for _ in candidates]
    for part, rows, terms in soft:
        met = terms.view(len(terms), -1).amin(1) >= part.threshold
        for own in compress(doubted[rows], (~met).tolist()):
            own.add(id(part))
        if terms.ndim == 1:  # spread evenly over the canvas
            terms = terms[:, None] * mask[rows] / mask[rows].sum(1, keepdim=True)
        total[rows] += part.weight * part.say * terms

    def failures(candidate: Candidate, text: str) -> int:
        plan = candidate.plan
        return sum(
            exact_verdict(part, plan.automata[id(part)], text) is False for part in plan.checkers
        )

    rows_found = zip(candidates, total.tolist(), texts, doubted, strict=True)
    return [Scored(c, terms, failures(c, text), met) for c, terms, text, met in rows_found]


def hidden_word_logits(denoiser: Denoiser, ids: Tensor, mask: Tensor, turn: Tensor) -> Tensor:
    """The logits of each slot after START with its own word hidden, from one stacked call."""
    hidden = (turn[:, None] == torch.arange(PASSES, device=ids.device)[:, None]) & mask[:, None]
    hidden[..., 0] = False
    stacked = (part.repeat_interleave(PASSES, 0) for part in (ids, mask))
    with fast_precision(ids.device):
        logits = denoiser.predict(
            denoiser.masked(next(stacked), hidden.flatten(0, 1), next(stacked))
        ).logits
    row, _, slot = hidden.nonzero(as_tuple=True)
    return logits.float()[(row * ids.shape[1] + slot).argsort()]


def fluency(denoiser: Denoiser, ids: Tensor, mask: Tensor) -> Tensor:
    """(batch, slots)."""
    slot = torch.arange(ids.shape[1], device=ids.device)
    words = mask & (slot > 0)
    log_probs = hidden_word_logits(denoiser, ids, mask, (slot % PASSES).expand_as(ids)).log_softmax(
        -1
    )
    own = log_probs.gather(1, ids[words][:, None]).squeeze(1)
    weights = (4 / denoiser.log_unigram.clamp(max=-3)).square()[ids[words]]
    return torch.zeros(ids.shape, device=ids.device).masked_scatter(words, weights * own)
