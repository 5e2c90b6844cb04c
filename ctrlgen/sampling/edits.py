"""Proposing by editing: which stretches of a text to write anew.

`automata/editing.py` makes each edit meet the constraints, and the reveal decoder writes it.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice

import numpy as np
from torch.nn import functional as F

from ctrlgen.automata.editing import Edit, Splice, edited
from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.score import Scored
from ctrlgen.sampling.search import Search

JITTER = 2.0  # nats of noise on each word's cost, so that the edits do not all go to the same word
REACHES = (0, 1, 2, 3)  # neighbours opened on each side
SPARING = (0, 0, 0, 1)  # the same, among a user's own words
GROWTH = (0, 0, 0, 1, -1, -2)  # half the edits replace; the rest insert, or delete a word or two
OPENED = (0, 0, 0, 1, 1, 2, 3)  # slots opened where a text is cut to fit
ATTEMPTS = 8  # for each edit that is wanted
OPENING = 0.15  # the share by which each slot still to be written is expected to lower a score


def repairs(search: Search) -> Iterator[list[Candidate]]:
    """Rounds of edits to the best text so far."""
    search.pool[:] = [search.chosen()]
    settings = search.plan.settings
    for turn in range(1, settings.repair + 1):
        if not search.best.good_enough:
            yield list(islice(mended(search.best, turn), settings.edits))


def mended(scored: Scored, turn: int = 0) -> Iterator[Candidate]:
    """Edits around the worst word; or the worst few, while a control of whole texts is missed."""
    source, plan = scored.candidate, scored.candidate.plan
    text, rng = source.text, source.key.generator(turn, 0)
    costs, fixed = _word_costs(scored), plan.language.lattice.held(text, choices=1)
    fixed[-1] |= bool(plan.start) and not plan.print(text[-1:]).isalnum()
    free = np.flatnonzero(~fixed | fixed.all())
    most = 3 if scored.missed(plan.writing("score")) else 1

    def around(at: int, alone: bool) -> Iterator[Splice]:
        left, right = rng.choice(SPARING if plan.start else REACHES, size=2) * alone
        growth = rng.choice(GROWTH) * (alone or rng.random() < 1 / most)
        near = free[(at - left + min(growth + 1 + left, 0) <= free) & (free <= at + right)].tolist()
        yield Splice(at, at + 1, max(1 + growth, 0))
        yield from (Splice(i, i + 1, int(not at + growth < i < at)) for i in near if i != at)

    def edit() -> Edit | None:
        worst = np.argsort(-costs - JITTER * rng.random(len(text)))[: rng.integers(most) + 1]
        # A surprising word that a constraint fixes can only be mended by its nearest neighbours.
        places = dict.fromkeys(free[np.abs(free[:, None] - worst).argmin(0)].tolist())
        splices = [splice for at in places for splice in around(at, len(places) == 1)]
        return edited(plan.language, text, splices, rng)

    edits = (edit() for _ in range(ATTEMPTS * max(plan.settings.best_of, plan.settings.edits)))
    return _candidates(source, (e for e in edits if e and (e.opened or e.text != text)), turn)


def fitted(source: Candidate) -> Iterator[Candidate]:
    """Edits of a text that breaks a constraint.

    Many are drawn, and sorted by the controls' scores of the words that stay, which takes no draft.
    """
    plan, text, rng = source.plan, source.text, source.key.generator(0, 0)
    banned = np.flatnonzero(plan.language.lattice.banned[text]).tolist()
    scorers = plan.writing("score") if plan.start == source.printed else []
    wanted = 2 * len(text) + 3 * plan.settings.best_of if scorers else plan.settings.best_of
    found: dict[tuple[str, tuple[int, ...]], Edit] = {}
    for attempt in range(2 * wanted + ATTEMPTS):
        splices = [Splice(i, i + 1, rng.choice([0, 1, 1, 2])) for i in banned]
        if scorers:
            for at in rng.integers(len(text) + 1, size=rng.geometric(0.6) - bool(banned)).tolist():
                splices.insert(0, Splice(at, at + rng.geometric(0.4) - 1, rng.choice(OPENED)))
        elif not banned:  # no control charges for what is cut, so only the constraints may cut
            splices.append(Splice(at := int(rng.integers(len(text) + 1)), at, int(rng.integers(2))))
        boldness = min((attempt - ATTEMPTS * len(found)) // 2, 3)
        if edit := edited(plan.language, text, splices, rng, max(boldness, 0)):
            kept = plan.print([s for i, s in enumerate(edit.text) if i not in edit.opened])
            found.setdefault((kept, edit.opened), edit)
        if len(found) >= wanted:
            break
    # A very short text would score well, so those are dropped.
    longest = min(max((len(edit.text) for edit in found.values()), default=0), len(text))
    found = {key: e for key, e in found.items() if key[0] and len(e.text) >= longest / 2}
    texts = list(dict.fromkeys(kept for kept, _ in found))
    scores = np.zeros(len(texts))
    for bound in scorers if texts else ():
        scores += bound.score_weight * bound.score(texts).numpy()

    def promise(key: tuple[str, tuple[int, ...]]) -> float:
        return scores[texts.index(key[0])] * (1 + OPENING * len(key[1])) + rng.gumbel()

    ranked = [found[key] for key in sorted(found, key=promise, reverse=True)]
    yield from _candidates(source, chain(ranked, cycle(e for e in ranked if e.opened)), 0)


def _candidates(source: Candidate, edits: Iterable[Edit], turn: int) -> Iterator[Candidate]:
    for number, (text, opened) in enumerate(edits, 1):
        key = source.key._replace(turn=turn, edit=number)
        yield Candidate.of(source.plan, key, source.calls, text, opened)


def _word_costs(scored: Scored) -> np.ndarray:
    """How much each word lowers the score.

    A control that scores only whole texts has no term for a word. If it is not met, words cost more
    where deleting them raises its score, or where its hints count against them.
    """
    plan, text = scored.candidate.plan, scored.candidate.text
    costs = -np.array(scored.terms[1 : len(text) + 1])
    costs[-1] = max(costs[-1], -scored.terms[len(text) + 1])  # only the last word can mend END
    for bound in scored.missed(plan.writing("score")) if len(text) > 1 else ():
        signs = [bound.score([plan.print(text[:i] + text[i + 1 :]) for i in range(len(text))])]
        if bound.writes("hints"):
            hints = bound.hints(len(text) + 2, len(plan.bundle.vocabulary)).expand(
                len(text) + 2, -1
            )
            signs.append(-hints[range(1, len(text) + 1), plan.language.alphabet.read(text)].cpu())
        for sign in signs:
            costs += bound.control.weight * JITTER * F.layer_norm(sign, sign.shape).numpy()
    return costs
