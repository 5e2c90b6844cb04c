"""Proposing by the writer: its free drafts, and then what it decodes under the constraints."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.beam import decoded
from ctrlgen.sampling.given import offered
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.score import Scored, best_first, writer_score
from ctrlgen.sampling.search import Search
from ctrlgen.text.patches import least_changed
from ctrlgen.writers.local import LocalWriter
from ctrlgen.writers.writer import Draft

# The best of many drafts is often the same text. So consecutive samples share their drafts, and
# take the best, the second best and so on.
SHARING = 5
WAVE = 2  # drafts that are scored at a time, the likeliest first


def by_writer(search: Search) -> Iterator[list[Candidate]]:
    plan, (group, place) = search.plan, divmod(search.draw.number, SHARING)
    if not plan.bundle.writer:
        return
    seed = int(search.key(0)._replace(draw=group).generator(2).integers(2**32))
    ranking, from_beam = _Ranking(search, wanted=place + 1), list[Draft]()
    yield from ranking.waves(_drafts(plan, seed))
    if not ranking.is_full and (plan.language.rules or plan.guides):
        yield from ranking.waves(from_beam := _decoded(plan, seed))

    job = plan.brief.instructions
    if picks := ranking.picks or ranking.proposals():
        search.pool[:] = [pick := picks[place % len(picks)]]
        search.is_over = not (job.repaired and pick.text in dict(from_beam))
    elif plan.writer_weight and not job.sparing and search.pool:
        # Give up if every text has a fault, even those decoded under the constraints. Edits of
        # them might pass the rules of meaning, but would be nonsense.
        search.is_over = all(scored.fault for scored in search.pool)


class _Ranking:
    """A search's best few texts that pass, found by scoring as few drafts as possible."""

    def __init__(self, search: Search, wanted: int) -> None:
        self.search, self.wanted, self.picks = search, wanted, list[Scored]()
        self.proposed = len(search.pool)  # the pool opens with the controls' own texts

    @property
    def is_full(self) -> bool:
        return len(self.picks) >= self.wanted

    def waves(self, drafts: list[Draft]) -> Iterator[list[Candidate]]:
        """The drafts to score, the likeliest first, for as long as they may beat the next pick."""
        waiting = sorted(offered(self.search, _trimmed(self.search.plan, drafts)), key=_promise)
        while not self.is_full:
            # A control's own proposal is taken only if it beats a text of the writer's.
            pick = self._next() if self._passing(self.search.pool[self.proposed :]) else None
            if waiting and (not pick or _may_beat(waiting[-1], pick)):
                is_ordered = _promise(waiting[-1]) < math.inf
                yield [waiting.pop() for _ in waiting[: WAVE if is_ordered else None]]
            elif pick:
                self.picks.append(pick)
            else:
                return

    def proposals(self) -> list[Scored]:
        """The controls' own, for when no text of the writer's has passed."""
        while not self.is_full and (pick := self._next()):
            self.picks.append(pick)
        return self.picks

    def _next(self) -> Scored | None:
        rest = self._passing(self.search.pool)
        return replace(self.search, pool=rest).chosen() if rest else None

    def _passing(self, pool: list[Scored]) -> list[Scored]:
        """Each text that meets the controls, is no more harmful than the best, and is not taken."""
        passing = best_first({scored.text: scored for scored in pool if scored.satisfied}.values())
        return [scored for scored in passing if all(scored.text != s.text for s in self.picks)]


def _promise(candidate: Candidate) -> float:
    """An upper bound on a candidate's score: the writer's term, since the others only lower it.

    It is infinite if that term is unknown, or if a control is to choose among all candidates.
    """
    if candidate.log_prob is None or candidate.plan.writing("choose"):
        return math.inf
    return writer_score(candidate.plan, candidate.printed, candidate.log_prob)


def _may_beat(candidate: Candidate, pick: Scored) -> bool:
    """Whether an unscored candidate may outscore `pick`.

    Its other terms are still unknown, and are assumed to cost `--tolerance`, as a good text's do.
    """
    return _promise(candidate) > sum(pick.terms) + candidate.plan.settings.tolerance


def _trimmed(plan: Plan, drafts: list[Draft]) -> list[Draft]:
    """An edit keeps only the changes that the constraints need. The rest comes back as typed."""
    if not plan.brief.instructions.trimmed or plan.guides or plan.writing("check"):
        return drafts
    texts = (least_changed(plan.brief.source, text, plan.language.accepts) for text, _ in drafts)
    return [
        old if old.text == text else Draft(text) for old, text in zip(drafts, texts, strict=True)
    ]


@lru_cache(maxsize=32)
def _drafts(plan: Plan, seed: int) -> list[Draft]:
    count = math.ceil(plan.settings.best_of * plan.brief.instructions.draft_share)
    seeds = np.random.default_rng(seed).integers(2**31, size=count).tolist()
    return [draft for draft in plan.writer.drafts(plan.brief, seeds) if draft.text]


@lru_cache(maxsize=32)
def _decoded(plan: Plan, seed: int) -> list[Draft]:
    if not isinstance(plan.writer, LocalWriter):  # a server gives no logits
        return []
    texts = [draft.text for draft in _drafts(plan, seed)]
    return decoded(plan.writer, plan, texts, plan.settings.best_of, seed)
