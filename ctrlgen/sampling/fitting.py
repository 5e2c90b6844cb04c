"""Edits that make a user's text fit constraints which it breaks."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ctrlgen.models.state import OPEN
from ctrlgen.sampling.calls import checked_score
from ctrlgen.sampling.plan import Plan
from ctrlgen.text.tokens import capitalised
from ctrlgen.text.vocabulary import Vocabulary

ATTEMPTS, BOLDER_EVERY = 240, 40
LOOKED_AT = 3  # ways to cut the text, for each candidate that is drafted
OPENING = 0.15  # what a slot still to be written is expected to add to the cost, as a share


def fittings(plan: Plan, text: list[int], rng: np.random.Generator) -> list[list[int]]:
    """First come those whose kept words the controls score best, which takes no drafting."""
    found: list[tuple[list[int], str]] = []
    places: dict[str, int] = {}
    for edit in _splices(plan, text, rng):
        kept = plan.print([word for word in edit if word != OPEN])
        if kept and (OPEN in edit or (edit, kept) not in found):
            found.append((edit, kept))
            places.setdefault(kept, len(places))
        if len(places) >= 2 * len(text) + LOOKED_AT * plan.settings.best_of:
            break
    scores = np.zeros(len(places))
    for part in plan.scorers if places else ():
        scores += part.weight * part.say * checked_score(part, [*places]).numpy()

    def promise(edit: list[int], kept: str) -> float:
        return scores[places[kept]] * (1 + OPENING * edit.count(OPEN)) + rng.gumbel()

    room = min(max((len(edit) for edit, _ in found), default=0), len(text))
    ranked = sorted(found, key=lambda pair: -promise(*pair))
    return [edit for edit, _ in ranked if len(edit) >= room / 2]  # a stump would score well


def _splices(plan: Plan, text: list[int], rng: np.random.Generator) -> Iterator[list[int]]:
    """Banned words go, and a stretch just wide enough: at each place, then after random cuts."""

    def unbanned() -> list[int]:
        slots = ([OPEN] * rng.choice([0, 1, 1, 2]) if plan.lattice.banned[w] else [w] for w in text)
        return [word for slot in slots for word in slot]

    def gap(bold: int) -> list[int]:
        return [OPEN] * rng.choice([1, 1, 2, 3, int(rng.integers(1, 4 + 4 * bold))])

    def widening(head: list[int], tail: list[int], stop: list[int]) -> Iterator[list[int]]:
        wider = (head + tail[i:] + stop for i in range(len(tail) + 1))
        return filter(plan.allows, (_recased(e, text[0], plan.bundle.vocabulary) for e in wider))

    for at in range(len(text)):
        edit = unbanned()
        edit, stop = edit[:-1], edit[-1:]
        for opened in ([], gap(0)):
            yield from islice(widening(edit[:at] + opened, edit[at:], stop), 3)
    for bold in (attempt // BOLDER_EVERY for attempt in range(ATTEMPTS)):
        edit = unbanned()
        stop = [edit.pop()] if edit and bold < 4 else []  # the last mark stays, if that can be
        for _ in range(rng.geometric(0.7 / (1 + bold))):
            cut, width = rng.integers(len(edit) + 1), rng.integers(4)
            edit[cut : cut + width] = gap(bold) * (not width or rng.random() < 0.2)
        at = int(rng.integers(len(edit) + 1))
        for opened in ([], gap(bold)):
            yield from islice(widening(edit[:at] + opened, edit[at:], stop), 1)


def _recased(edit: list[int], opener: int, vocabulary: Vocabulary) -> list[int]:
    """The capital goes from the text's `opener` to the word that now comes first."""
    if edit[:1] in ([], [opener]) or not vocabulary[opener][0].isupper():
        return edit
    first, *rest = (vocabulary.spellings(vocabulary[w])[0] if w == opener else w for w in edit)
    capital = "" if first == OPEN else capitalised(vocabulary[first])
    return [*(vocabulary.encode([capital]) if capital in vocabulary else [first]), *rest]
