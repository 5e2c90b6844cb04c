"""Proposing edits: which stretches of a text to open, and how long the new ones are to be."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
from torch.nn import functional as F

from ctrlgen.control import writes
from ctrlgen.models.state import OPEN
from ctrlgen.sampling.calls import checked_hints, checked_score
from ctrlgen.sampling.fitting import fittings
from ctrlgen.sampling.score import Scored

JITTER = 2.0  # nats of chance in choosing a place, so that one stubborn word takes not every edit
REACHES = (0, 1, 2, 3)  # neighbours opened on each side
SPARING = (0, 0, 0, 1)  # the same, among a user's own words
GROWTH = (0, 0, 0, 1, -1, -2)  # half the edits replace; the rest insert, or delete a word or two
ATTEMPTS = 1000


def edits(scored: Scored, rng: np.random.Generator) -> Iterator[list[int]]:
    """Ever more texts with OPEN slots, each of which can be filled to meet the constraints."""
    plan, text = scored.candidate.plan, scored.candidate.text
    if plan.allows(text):
        yield from filter(plan.allows, islice(_mendings(scored, rng), ATTEMPTS))
    else:
        yield from cycle(fittings(plan, text, rng))
    while True:  # nothing of the text can be kept
        yield [OPEN] * plan.draw_length(rng)


def _mendings(scored: Scored, rng: np.random.Generator) -> Iterator[list[int]]:
    """Around the worst word; or the worst few, while a control of whole texts is missed."""
    plan, text = scored.candidate.plan, scored.candidate.text
    blame, given = _blame(scored), plan.lattice.held(text)
    given[-1] |= bool(plan.start) and not plan.print(text[-1:]).isalnum()
    free = np.flatnonzero(~given | given.all())
    most = 3 if any(id(part) in scored.doubted for part in plan.scorers) else 1
    reaches = SPARING if plan.start else REACHES
    while True:
        worst = np.argsort(-blame - JITTER * rng.random(len(text)))[: rng.integers(most) + 1]
        slots = [[word] for word in text]
        # A surprising given word can only be mended by its nearest neighbours.
        for at in free[np.abs(free[:, None] - worst).argmin(0)]:
            left, right = rng.choice(reaches, size=2) * (len(worst) == 1)
            for i in free[(at - left <= free) & (free <= at + right)]:
                slots[i] = [OPEN]
            growth = rng.choice(GROWTH) * (len(worst) == 1 or rng.random() < 1 / len(worst))
            slots[at] = [OPEN] * (1 + growth)
            for i in free[(at + growth < free) & (free < at)]:
                slots[i] = []
        yield [word for slot in slots for word in slot]


def _blame(scored: Scored) -> np.ndarray:
    """Each word's cost to the score. A missed control of whole texts is asked about each word."""
    plan, text = scored.candidate.plan, scored.candidate.text
    blame = -np.array(scored.terms[1 : len(text) + 1])
    blame[-1] = max(blame[-1], -scored.terms[len(text) + 1])  # only the last word can mend END
    for part in (part for part in plan.scorers if id(part) in scored.doubted and len(text) > 1):
        without = [plan.print(text[:i] + text[i + 1 :]) for i in range(len(text))]
        signs = [checked_score(part, without)]
        if writes(part, "hints"):
            hints = checked_hints(part, len(text) + 2, len(plan.bundle.vocabulary))
            signs.append(-hints.expand(len(text) + 2, -1)[range(1, len(text) + 1), text].cpu())
        for sign in signs:
            blame += part.weight * JITTER * F.layer_norm(sign, sign.shape).numpy()
    return blame
