"""From checked requests to samples: draft, select, repair, and say which controls were met."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch

from ctrlgen.control import Control, blame, checked_log_prob
from ctrlgen.sample import Sample, Verdict
from ctrlgen.sampling.chain import reverse_chain
from ctrlgen.sampling.drafts import Draft, jobs
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.repair import repair
from ctrlgen.sampling.scoring import slot_scores
from ctrlgen.sampling.templates import given_tokens, render
from ctrlgen.state import State

WINDOW = 128  # samples in flight: enough to fill batches, few enough to stream


class Order(NamedTuple):
    """One sample to make. These fields fix all its randomness."""

    plan: Plan
    seed: int
    request: int
    index: int


def fulfil(orders: Iterable[Order]) -> Iterator[Sample]:
    """A sample for each order, in order."""
    orders = iter(orders)
    while window := list(islice(orders, WINDOW)):
        with torch.no_grad():
            pools = [_candidates(order) for order in window]
            _write([draft for pool in pools for draft in pool])
            chosen = [_select(pool) for pool in pools]
            _repair([draft for draft in chosen if draft.plan.settings.repair])
            verdicts = _judge(chosen)
        for order, draft in zip(window, chosen, strict=True):
            tokens = _tokens(draft)
            text = render(tokens, draft.sketch.placed)
            yield Sample(
                order.request,
                order.index,
                text,
                tokens,
                verdicts[id(draft)],
                draft.evaluations,
                order.seed,
            )


def _candidates(order: Order) -> list[Draft]:
    """Candidates share a length, or selection would bend the spread of lengths."""
    plan = order.plan
    rng = np.random.default_rng([order.request, order.index, order.seed])
    length = plan.draw_length(rng)
    return [Draft(plan, own, plan.sketch(own, length)) for own in rng.spawn(plan.settings.best_of)]


def _write(drafts: Sequence[Draft]) -> None:
    for batch, job in jobs(drafts):
        ids = reverse_chain(job, job.sketch, job.settings.steps)
        ranked = job.settings.best_of > 1 or job.settings.repair
        _record(batch, ids, slot_scores(job, ids) if ranked else torch.zeros_like(ids))


def _select(pool: list[Draft]) -> Draft:
    """The best by score per token, since summed scores favour short text; or a control's pick."""
    ranked = sorted(pool, key=lambda draft: -sum(draft.scores) / (len(_tokens(draft)) + 1))
    for part in pool[0].plan.control.parts:
        with blame(part):
            if (pick := part.choose([_tokens(draft) for draft in ranked])) is not None:
                return ranked[pick]
    return ranked[0]


def _repair(drafts: Sequence[Draft]) -> None:
    for batch, job in jobs(drafts):
        ids = job.sketch.new_tensor([draft.ids for draft in batch])
        scores = torch.tensor([draft.scores for draft in batch], device=ids.device)
        for _ in range(job.settings.repair):
            ids, scores = repair(job, ids, scores)
        _record(batch, ids, scores)


def _judge(drafts: Sequence[Draft]) -> dict[int, list[Verdict]]:
    """Each draft's verdicts, by its id."""
    verdicts = {}
    for batch, job in jobs(drafts):
        state = job.finished(job.sketch.new_tensor([draft.ids for draft in batch]))
        for i, draft in enumerate(batch):
            row, tokens = state.rows(slice(i, i + 1)), _tokens(draft)
            verdicts[id(draft)] = [_verdict(part, row, tokens) for part in draft.plan.control.parts]
    return verdicts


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


def _tokens(draft: Draft) -> list[str]:
    given = given_tokens(draft.sketch.placed)
    written = draft.plan.bundle.vocabulary.decode(draft.ids)
    return [given.get(i, token) for i, token in enumerate(written)]
