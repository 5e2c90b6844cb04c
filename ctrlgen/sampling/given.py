"""Proposing texts that controls give: one to start from, and whatever they `propose`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest

from ctrlgen.sampling.batch import Candidate
from ctrlgen.sampling.edits import fitted, mended
from ctrlgen.sampling.plan import Plan
from ctrlgen.sampling.search import Search
from ctrlgen.writers.writer import Draft

EDITS_EACH = 6  # of a draft. Most find no word that both fits and reads well
LONGEST = 2000  # characters. Cutting a longer proposal down to one sentence would leave nothing


def given_texts(search: Search) -> Iterator[list[Candidate]]:
    """The start text and the controls' proposals, unedited.

    Those that break a constraint are set aside for `fitted_texts`.
    """
    plan = search.plan
    if plan.start:
        start = _candidate(search, plan, plan.start, 0)
        if _is_accepted(start):
            yield [start]
            search.is_over = search.best.satisfied  # it needs no edit, and comes back as typed
            if search.is_over:
                return
        search.edits.append(mended(search.pool.pop()) if search.pool else fitted(start))

    most, seed = plan.settings.best_of, int(search.key(0).generator(1).integers(2**32))
    proposed = (text for bound in plan.writing("propose") for text in bound.propose(most, seed))
    yield offered(search, map(Draft, proposed))
    if plan.start and not plan.bundle.writer:  # more edits would only lose more of the user's words
        search.is_over = any(scored.satisfied for scored in search.pool)


def fitted_texts(search: Search) -> Iterator[list[Candidate]]:
    """Unless a text has passed as it is, edits of those that were given or offered."""
    # Fitting keeps most of a draft's words, so it would not mend a miss that needs guidance.
    guides = () if search.plan.start else search.plan.guides
    if not any(s.meets_constraints and {*s.missed(s.verdicts)} <= {*guides} for s in search.pool):
        in_turn = filter(None, chain.from_iterable(zip_longest(*search.edits)))
        most = search.plan.settings.best_of * (1 if search.plan.start else EDITS_EACH)
        yield list(islice(in_turn, most))


def offered(search: Search, drafts: Iterable[Draft]) -> list[Candidate]:
    """The drafts that the constraints accept, as candidates. The rest are kept to be fitted."""
    known = {scored.text for scored in search.pool}
    new = {
        text: log_prob for text, log_prob in drafts if len(text) <= LONGEST and text not in known
    }
    plan, first = search.plan.with_texts(new), len(search.edits) + len(search.pool)
    accepted = []
    for number, (text, log_prob) in enumerate(new.items(), first):
        if _is_accepted(candidate := _candidate(search, plan, text, number)):
            # A draft was written in view of the line after it, which its score must predict.
            accepted.append(candidate._replace(log_prob=None if plan.brief.after else log_prob))
        else:
            search.edits.append(fitted(candidate))
    return accepted


def _candidate(search: Search, plan: Plan, text: str, number: int) -> Candidate:
    return Candidate.of(plan, search.key(number), search.calls, plan.language.alphabet.spell(text))


def _is_accepted(candidate: Candidate) -> bool:
    language = candidate.plan.language
    fits = len(candidate.text) <= language.room and language.accepts(candidate.printed)
    return fits and (not candidate.plan.has_template or language.lattice.accepts(candidate.text))
