"""The search for one sample: what has been found so far, and which text is kept."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ctrlgen.control import Verdict, attributed
from ctrlgen.models.state import Evaluations
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.sample import Sample
from ctrlgen.sampling.score import Scored, best_first
from ctrlgen.text.tokens import tokenize


class Draw(NamedTuple):
    """One sample to make. These fields fix all its randomness."""

    plan: Plan
    seed: int
    request: int
    number: int


@dataclass
class Search:
    draw: Draw
    pool: list[Scored] = field(default_factory=list)
    edits: list[Iterator[Candidate]] = field(default_factory=list)  # of each text still to fit
    calls: Evaluations = field(default_factory=Evaluations)
    is_over: bool = False  # set by a proposer whose text is not to be improved on

    @property
    def plan(self) -> Plan:
        return self.draw.plan

    @property
    def best(self) -> Scored:
        return best_first(self.pool)[0]

    @property
    def meets_constraints(self) -> bool:
        return any(scored.meets_constraints for scored in self.pool)

    def key(self, candidate: int) -> Key:
        return Key(self.draw.request, self.draw.number, candidate, self.draw.seed)

    def chosen(self) -> Scored:
        """The best; or a control's pick among the best."""
        ranked = best_first(self.pool)
        best = ranked[: math.ceil(len(ranked) * self.plan.settings.shortlist)]
        best = [scored for scored in best if scored.rank[:-1] == best[0].rank[:-1]]
        for bound in self.plan.writing("choose"):
            best = [scored for scored in best if scored.good_enough] or best
            with attributed(bound.control):
                pick = bound.control.choose([tokenize(scored.text) for scored in best])
                if pick is not None:
                    return best[pick]
        return best[0]

    def sample(self) -> Sample:
        """With no text, if even the best candidate has a fault."""
        best, (_, seed, request, number) = self.best, self.draw
        text, verdicts, reason = best.text, [*best.verdicts.values()], ""
        dropped = [words for review in best.reviews.values() for words in review.dropped]
        if best.fault:
            text, dropped, reason = "", [], f"no candidate passed: the best one {best.fault}"
            verdicts = [
                Verdict(bound.control.spec, False if review.fault else None, exact=False)
                for bound, review in best.reviews.items()
            ]
        origin = seed, number, best.candidate.key.candidate
        return Sample(
            request, number, text, tokenize(text), verdicts, self.calls, *origin, reason, dropped
        )


# A proposer yields waves of candidates. Each wave is written, scored and added to the search's
# pool before the proposer goes on, so it can stop as soon as it has what it needs.
Proposer = Callable[[Search], Iterator[Sequence[Candidate]]]
