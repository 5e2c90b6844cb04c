"""Proposing from noise: blank canvases, for the guided chain or the reveal decoder to write."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from ctrlgen.constraints import Printed
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.search import Search
from ctrlgen.text.vocabulary import START

SLACK = 6  # the most padding that a fitted canvas had in training
RETRIES = 8


def from_noise(search: Search) -> Iterator[list[Candidate]]:
    """Each wave doubles the candidates, until one is good enough.

    Stopping at the first sound text spends the time on the hard samples, and keeps more variety
    than always taking the best. A control that picks among candidates gets them all.
    """
    plan, blanks, made = search.plan, _blanks(search), 0
    # Drafts from noise cannot follow a prompt or a source. So they compete with a writer's texts
    # only if the request does not say what to write about.
    competes = plan.bundle.writer and not plan.brief.job
    if search.meets_constraints and not competes:
        return
    most = plan.settings.best_of
    first = most if plan.writing("choose") or not plan.settings.tolerance else 1
    while made < most and not any(scored.good_enough for scored in search.pool):
        yield (wave := list(islice(blanks, min(made or first, most - made))))
        made += len(wave)
    # Retry while the best looks harmful, or none meets the constraints. That is rare: neighbours
    # can merge in print, as "gon" and "na" do.
    for _ in range(RETRIES):
        if search.meets_constraints and not search.best.harm:
            return
        yield [next(blanks)]
    if not search.meets_constraints:
        yield [Candidate.of(plan, search.key(most), search.calls, plan.language.witness or [])]


def _blanks(search: Search) -> Iterator[Candidate]:
    """Candidates share a length if they can, so that selection keeps the spread of lengths."""
    plan, rng = search.plan, search.key(0).generator()
    reads_characters = any(isinstance(rule.automaton, Printed) for rule in plan.language.rules)
    tries_lengths = reads_characters or any(b.layout.favour or b.layout.room for b in plan.controls)
    text: list[int] = []
    for key in map(search.key, count()):
        text = _example(plan, rng) if tries_lengths or not text else text
        if plan.pins_end:
            yield Candidate.of(plan, key, search.calls, text, opened=range(len(text)))
        else:
            width = plan.width(len(text) + int(rng.integers(SLACK + 1)))
            yield Candidate(plan, key, search.calls, [], [START] + [OPEN] * (width - 1))


def _example(plan: Plan, rng: np.random.Generator) -> list[int]:
    """An accepted text of a random length. A length may suit each automaton, but not all."""
    weights = plan.length_weights.copy()
    for _ in range(min(2 * RETRIES, int((weights > 0).sum()))):
        length = int(rng.choice(len(weights), p=weights / weights.sum()))
        if text := plan.language.example(length):
            return text
        weights[length] = 0
    return plan.language.witness or []
