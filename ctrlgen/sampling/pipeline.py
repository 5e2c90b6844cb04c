"""From plans to samples: plan → draft → score → refine → filter. The middle three are here."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch

from ctrlgen.control import blame
from ctrlgen.models.state import Evaluations
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.calls import exact_verdict
from ctrlgen.sampling.draft import draft
from ctrlgen.sampling.edits import edits
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.refine import refine
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.sample import Sample, StepCallback, Verdict
from ctrlgen.sampling.score import Scored, score
from ctrlgen.sampling.watch import watcher
from ctrlgen.text.tokens import tokenize


class Draw(NamedTuple):
    """One sample to make. These fields fix all its randomness."""

    plan: Plan
    seed: int
    request: int
    number: int


@torch.no_grad()
def sample(draws: Sequence[Draw], on_step: StepCallback | None = None) -> list[Sample]:
    """A sample for each draw, in order."""
    starts = {draw: _start(draw) for draw in draws if draw.plan.start}
    sources = dict(zip(starts, score([*starts.values()]), strict=True))
    done = {draw: _sample(source, draw.plan.start) for draw, source in sources.items()}
    done = {draw: typed for draw, typed in done.items() if typed.satisfied}
    rest = [draw for draw in draws if draw not in done]

    blanks = [_blanks(draw, sources.get(draw)) for draw in rest]
    pools: list[list[Scored]] = [[] for _ in rest]
    while wave := [(p, c) for p, b in zip(pools, blanks, strict=True) for c in _next(p, b)]:
        drafts = draft([blank for _, blank in wave], watcher(on_step, "draft"))
        for (pool, _), scored in zip(wave, score(drafts), strict=True):
            pool.append(scored)
    refined = refine([_select(pool) for pool in pools], watcher(on_step, "repair"))
    done.update(zip(rest, map(_sample, refined), strict=True))
    return [done[draw] for draw in draws]


def _start(draw: Draw) -> Candidate:
    """The text that a request starts from. If it meets the controls, it comes back as typed."""
    plan, key = draw.plan, Key(draw.request, draw.number, 0, draw.seed)
    text = plan.bundle.vocabulary.encode(tokenize(plan.start or ""))
    return Candidate(plan, key, Evaluations(), plan.canvas(text))


def _blanks(draw: Draw, source: Scored | None) -> list[Candidate]:
    """Candidates share a length if they can, so that selection keeps the spread of lengths."""
    plan, calls = draw.plan, Evaluations()
    keys = [Key(draw.request, draw.number, i, draw.seed) for i in range(plan.settings.best_of)]
    rng = keys[0].generator()
    if source:
        opened = zip(keys, edits(source, rng), strict=False)
        return [source.candidate._replace(key=key, ids=plan.canvas(text)) for key, text in opened]
    lengths = [plan.draw_length(rng) for _ in keys]
    if not plan.tries_lengths:
        lengths = lengths[:1] * len(keys)
    return [
        Candidate(plan, k, calls, plan.blank(n, rng)) for k, n in zip(keys, lengths, strict=True)
    ]


def _next(pool: list[Scored], blanks: list[Candidate]) -> list[Candidate]:
    """As many candidates again as were written, until one is good enough.

    Stopping at the first sound text spends time on the hard samples, and costs far less variety
    than always taking the best. A control that picks among candidates gets them all.
    """
    plan, done = blanks[0].plan, len(pool)
    if plan.choosers or plan.start or not plan.settings.tolerance:
        return blanks[done:]
    return [] if any(text.good_enough for text in pool) else blanks[done : max(1, 2 * done)]


def _select(pool: list[Scored]) -> Scored:
    """The best; or a control's pick among the best."""
    ranked, plan = sorted(pool, key=lambda text: text.rank, reverse=True), pool[0].candidate.plan
    best = ranked[: math.ceil(len(pool) * plan.settings.shortlist)]
    best = [text for text in best if text.failures == best[0].failures]
    for part in plan.choosers:
        best = [text for text in best if text.good_enough] or best
        with blame(part):
            pick = part.choose([plan.bundle.vocabulary.decode(text.candidate.ids) for text in best])
            if pick is not None:
                return best[pick]
    return best[0]


def _sample(scored: Scored, typed: str | None = None) -> Sample:
    plan, (request, draw, candidate, seed, _), calls, _ = scored.candidate
    text = typed or plan.print(scored.candidate.text)
    verdicts = verdicts_on(text, scored)
    return Sample(request, draw, text, tokenize(text), verdicts, calls, seed, draw, candidate)


def verdicts_on(text: str, scored: Scored) -> list[Verdict]:
    """Exact ones are taken from the text as it is printed."""
    plan, verdicts = scored.candidate.plan, []
    for part in plan.control.parts:
        exact = exact_verdict(part, plan.automata[id(part)], text)
        met = id(part) not in scored.doubted if exact is None else exact
        verdicts.append(Verdict(part.spec, met, exact=exact is not None))
    return verdicts
