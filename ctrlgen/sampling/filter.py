"""Filter: draw again until enough samples are strict, unique or novel, within a bound."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.sample import Sample
from ctrlgen.sampling.search import Draw

WINDOW = 128  # samples in flight: enough to fill batches, few enough to stream

Maker = Callable[[Sequence[Draw]], Iterable[Sample]]


def draw_limit(n: int) -> int:
    """The most draws that one request for `n` samples may take."""
    return 5 * n + 20


def shortfall(passed: int, n: int) -> str:
    return f"only {passed} of {n} samples passed, in {draw_limit(n)} draws"


@dataclass(frozen=True)
class Filter:
    strict: bool = False  # every control met
    unique: bool = False  # no text twice for one request
    novel: bool = False  # no sentence of the training corpus


@dataclass
class _Tally:
    """One request's progress."""

    plan: Plan
    drawn: int = 0
    passed: int = 0
    texts: set[str] = field(default_factory=set)

    def admit(self, sample: Sample, keep: Filter) -> bool:
        if keep.strict and not sample.satisfied:
            return False
        if keep.novel and self.plan.bundle.corpus.is_copied(sample.text):
            return False
        if keep.unique:
            if sample.text in self.texts:
                return False
            self.texts.add(sample.text)
        self.passed += 1
        return True


def filtered(
    plans: Mapping[int, Plan], n: int, seed: int, keep: Filter, make: Maker
) -> Iterator[Sample]:
    """The first `n` draws of each request that pass, numbered from 0; fewer if too few pass."""
    together, placed = max(1, WINDOW // n), list(plans.items())
    if any(plan.bundle.writer for plan in plans.values()):
        together = 1  # a writer is slow, and a server may fail, so each result is given at once
    # A long job starts with a small window, so that its first results come soon. A job that fits
    # one window is not split, since its batches would be half empty.
    soon = max(1, together // 4) if len(plans) > together else together
    for first, last in pairwise([0, *range(soon, len(plans), together), len(plans)]):
        tallies = {r: _Tally(plan) for r, plan in placed[first:last]}
        samples = _rounds(tallies, n, seed, keep, make)
        yield from samples if together == 1 else sorted(samples, key=lambda s: s.request)


def _rounds(
    tallies: dict[int, _Tally], n: int, seed: int, keep: Filter, make: Maker
) -> Iterator[Sample]:
    while True:
        draws = []
        for request, tally in tallies.items():
            end = min(tally.drawn + min(n - tally.passed, WINDOW), draw_limit(n))
            draws += [Draw(tally.plan, seed, request, i) for i in range(tally.drawn, end)]
            tally.drawn = end
        if not draws:
            return
        for sample in make(draws):
            tally = tallies[sample.request]
            if tally.admit(sample, keep):
                yield replace(sample, index=tally.passed - 1)
