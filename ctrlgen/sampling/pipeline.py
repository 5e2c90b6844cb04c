"""From checked requests to samples: draft, select, repair, swap, and give the verdicts."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ctrlgen.control import Control, blame, checked_log_prob
from ctrlgen.sample import Sample, StepCallback, Verdict
from ctrlgen.sampling.decoding import decode
from ctrlgen.sampling.drafts import Draft, jobs
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.repair import repair
from ctrlgen.sampling.scoring import slot_scores
from ctrlgen.sampling.streams import Key
from ctrlgen.sampling.swapping import swap
from ctrlgen.sampling.templates import render
from ctrlgen.state import Evaluations, State


class Order(NamedTuple):
    """One sample to make. These fields fix all its randomness."""

    plan: Plan
    seed: int
    request: int
    draw: int


@torch.no_grad()
def fulfil(orders: Sequence[Order], on_step: StepCallback | None = None) -> Iterator[Sample]:
    """A sample for each order, in order."""
    pools = [_candidates(order) for order in orders]
    while wave := [draft for pool in pools for draft in _next_wave(pool)]:
        _write(wave, on_step)
    chosen = [_select([draft for draft in pool if draft.ids]) for pool in pools]
    for number in range(max((draft.plan.settings.repair for draft in chosen), default=0)):
        flawed = [d for d in chosen if number < d.plan.settings.repair and not d.good_enough]
        _repair(flawed, number, on_step)
    _swap([draft for draft in chosen if draft.plan.settings.swap], on_step)
    _judge(chosen)
    for draft in chosen:
        request, draw, candidate, seed = draft.key
        text = render(draft.tokens, draft.sketch.placed)
        yield Sample(
            request,
            draw,
            text,
            draft.tokens,
            draft.verdicts,
            draft.evaluations,
            seed,
            draw,
            candidate,
        )


def _candidates(order: Order) -> list[Draft]:
    """Candidates share a length if they can, so that selection keeps the spread of lengths."""
    plan, seed, request, draw = order
    rng = np.random.default_rng([request, draw, seed])
    length = plan.draw_length(rng)
    keys = (Key(request, draw, candidate, seed) for candidate in range(plan.settings.best_of))
    evaluations = Evaluations()
    return [Draft(plan, key, plan.sketch(rng, length), evaluations) for key in keys]


def _next_wave(pool: list[Draft]) -> list[Draft]:
    """As many candidates again as were written, until one is good enough.

    Stopping at the first sound text spends time on the hard samples, and costs far less variety
    than always taking the best. A control that picks among candidates gets them all.
    """
    plan, done = pool[0].plan, sum(bool(draft.ids) for draft in pool)
    if plan.picks or not plan.settings.tolerance:
        return pool[done:]
    return [] if any(draft.good_enough for draft in pool) else pool[done : max(1, 2 * done)]


def _write(drafts: Sequence[Draft], on_step: StepCallback | None) -> None:
    for batch, job in jobs(drafts, on_step):
        ids = decode(job)
        ranked = job.settings.best_of > 1 or job.settings.repair
        _record(batch, ids, slot_scores(job, ids) if ranked else torch.zeros_like(ids))


def _select(pool: list[Draft]) -> Draft:
    """The best by score per token, since summed scores favour short text; or a control's pick."""
    ranked = sorted(pool, key=lambda draft: -sum(draft.scores) / (len(draft.tokens) + 1))
    ranked = ranked[: math.ceil(len(pool) * pool[0].plan.settings.shortlist)]
    for part in pool[0].plan.control.parts:
        with blame(part):
            if (pick := part.choose([draft.tokens for draft in ranked])) is not None:
                return ranked[pick]
    return ranked[0]


def _repair(drafts: Sequence[Draft], number: int, on_step: StepCallback | None) -> None:
    for batch, job in jobs(drafts, on_step):
        ids = job.sketch.new_tensor([draft.ids for draft in batch])
        scores = torch.tensor([draft.scores for draft in batch], device=ids.device)
        job.begin("repair", number)
        _record(batch, *repair(job, ids, scores))


def _swap(drafts: Sequence[Draft], on_step: StepCallback | None) -> None:
    for batch, job in jobs(drafts, on_step):
        job.begin("swap")
        swapped = swap(job, job.sketch.new_tensor([draft.ids for draft in batch]))
        for draft, ids in zip(batch, swapped.tolist(), strict=True):
            draft.ids = ids


def _judge(drafts: Sequence[Draft]) -> None:
    for batch, job in jobs(drafts):
        state = job.finished(job.sketch.new_tensor([draft.ids for draft in batch]))
        for i, draft in enumerate(batch):
            row = state.rows(slice(i, i + 1))
            draft.verdicts = [_verdict(p, row, draft.tokens) for p in draft.plan.control.parts]


def _verdict(control: Control, state: State, tokens: list[str]) -> Verdict:
    with blame(control):
        checked = control.check(tokens)
    if checked is not None:
        return Verdict(control.spec, bool(checked), exact=True)
    likely = checked_log_prob(control, state).min() >= control.threshold
    return Verdict(control.spec, bool(likely), exact=False)


def _record(batch: Sequence[Draft], ids: torch.Tensor, scores: torch.Tensor) -> None:
    for draft, row, row_scores in zip(batch, ids.tolist(), scores.tolist(), strict=True):
        draft.ids, draft.scores = row, row_scores
