"""Proposing texts that controls give: one to start from, and whatever they `propose`."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.edits import fitted, mended
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.search import Search

LONGEST = 2000  # characters. Cutting a longer proposal down to one sentence would leave nothing


def given_texts(search: Search) -> Iterator[list[Candidate]]:
    """First as they are. Then, unless a proposal passes as it is, edits of them."""
    plan, most = search.plan, search.plan.settings.best_of
    edits: list[Iterator[Candidate]] = []
    if plan.start:
        start = _candidate(search, plan, plan.start, 0)
        if _is_accepted(start):
            yield [start]
            search.is_over = search.best.satisfied  # it needs no edit, and comes back as typed
            if search.is_over:
                return
        edits.append(mended(search.pool.pop()) if search.pool else fitted(start))

    seed = int(search.key(0).generator(1).integers(2**32))
    proposed = (text for bound in plan.writing("propose") for text in bound.propose(most, seed))
    if texts := [text for text in dict.fromkeys(proposed) if len(text) <= LONGEST]:
        plan = plan.with_texts(texts)
        drafts = [_candidate(search, plan, text, i) for i, text in enumerate(texts, len(edits))]
        yield list(filter(_is_accepted, drafts))
        edits += [fitted(draft) for draft in drafts if not _is_accepted(draft)]

    if not any(scored.satisfied for scored in search.pool):
        in_turn = filter(None, chain.from_iterable(zip_longest(*edits)))
        yield list(islice(in_turn, most))


def _candidate(search: Search, plan: Plan, text: str, number: int) -> Candidate:
    return Candidate.of(plan, search.key(number), search.calls, plan.language.alphabet.spell(text))


def _is_accepted(candidate: Candidate) -> bool:
    language = candidate.plan.language
    fits = len(candidate.text) <= language.room and language.accepts(candidate.printed)
    return fits and (not candidate.plan.has_template or language.lattice.accepts(candidate.text))
