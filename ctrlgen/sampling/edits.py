"""Proposing an edit: which stretch of a text to open, and how long the new one is to be."""

import numpy as np

from ctrlgen.sampling.calls import checked_score
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.score import Scored
from ctrlgen.state import OPEN

JITTER = (
    2.0  # nats of chance in choosing the place, so that one stubborn word does not take every edit
)
WIDEST = 3  # neighbours opened on each side, at most
GROWTH = (0, 0, -1, 1, -2)  # so edits replace, insert, and delete one word or two
# A text that breaks its constraints may need more. Edits grow bolder at each of these attempts.
ATTEMPTS, WIDER_EVERY, FURTHER_EVERY = 160, 6, 40


def blame_by_word(scored: Scored) -> np.ndarray:
    """Each word's cost to the score. A control of whole texts is asked about each one's absence."""
    plan, text = scored.candidate.plan, scored.candidate.text
    blame = -np.array(scored.terms[1 : len(text) + 1])
    blame[-1] = max(blame[-1], -scored.terms[len(text) + 1])  # only the last word can mend END
    for part in plan.scorers:
        if id(part) in scored.doubted and len(text) > 1:
            without = [plan.print(text[:i] + text[i + 1 :]) for i in range(len(text))]
            blame += part.weight * part.say * checked_score(part, without).numpy()
    return blame


def opened(plan: Plan, text: list[int], blame: np.ndarray, rng: np.random.Generator) -> list[int]:
    """`text` with OPEN slots, which can be filled so that the constraints accept it."""
    given = np.array(plan.lattice.choices(text)) == 1
    if sound := plan.allows(text):
        worst, free = (blame + JITTER * rng.random(len(text))).argmax(), np.flatnonzero(~given)
        # A surprising given word can only be mended by its nearest neighbours.
        centre = int(free[np.abs(free - worst).argmin()] if len(free) else worst)
    text = [OPEN if plan.lattice.banned[word] else word for word in text]
    if not sound and rng.random() < 0.5 and plan.allows(text):
        return text
    widest = 1 if plan.start else WIDEST  # a user's own words are changed sparingly
    for attempt in range(ATTEMPTS):
        edit = [(word, sound and keep) for word, keep in zip(text, given, strict=True)]
        for _ in range(1 + attempt // FURTHER_EVERY):
            bolder = attempt // WIDER_EVERY
            at = min(centre, len(edit) - 1) if sound else int(rng.integers(len(edit)))
            left, right = rng.integers(widest + bolder + 1, size=2)
            first, end = max(at - left, 0), at + right + 1
            stretch = [(word if keep else OPEN, keep) for word, keep in edit[first:end]]
            growth = rng.integers(-len(stretch), bolder + 1) if bolder else rng.choice(GROWTH)
            cut = min(at - first, len(stretch) + min(growth, 0))
            stretch[cut : cut + max(-growth, 0)] = [(OPEN, False)] * growth
            edit = edit[:first] + stretch + edit[end:] or [(OPEN, False)]
        if plan.allows(words := [word for word, _ in edit]):
            return words
    return [OPEN] * plan.draw_length(rng)
