"""How a text's negations, conditions and warnings differ from its source's.

Clauses are matched by the content words that they share. A clause that is wholly reworded shares
none, and may then match any.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from ctrlgen.writers.meaning.clauses import NEGATIVE_WORDS, Claim, Clause, claims, clauses
from ctrlgen.writers.meaning.details import details
from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.words import content, folded, words_of

_ONLY = re.compile(r"\b(?:only|just|solely|exclusively|limited|restricted|unless|must|requir\w+)\b")
_HEDGE = re.compile(
    r"\b(?:(?:un)?likely|probably|possibly|perhaps|maybe|might|allegedly|reportedly"
    r"|(?:expected|thought|believed) to|may(?= (?:be|cause|contain|have|take|lead)\b))\b"
)
_UNCERTAIN = re.compile(
    rf"{_HEDGE.pattern}|\?|\b(?:may|can|could|should|would|about|around|roughly|please"
    r"|not (?:sure|certain)"
    r"|(?:expect|estimat|possib|probab|risk|chance|potential|set|due|predict|anticipat|project)\w*)\b"
)
_JOINED = re.compile(r"[,;/&]|\b(?:and|or|nor)\b")
_RELATIVE = re.compile(r"\b\w+(?<!note) (?:that|who|which) (?:is|are|was|were|ha\w+|\w+s?)\b.*")


def kept_claims(source: str, text: str) -> list[Claim]:
    """The source's claims that the text has a word of. If it has none, all may be reworded."""
    every, lemmas = claims(source), content(text)
    words = [frozenset().union(*(clause.lemmas for clause in claim)) for claim in every]
    kept = [claim for i, claim in enumerate(every) if _distinctive(i, words) & lemmas]
    return kept or list(every)


def negation_differences(source: str, text: str, held: Sequence[Clause]) -> Iterator[Difference]:
    """The negations of the `held` clauses that are lost, and any that the text adds."""
    old, new = clauses(source), clauses(text)
    for clause in _unmatched_negations(old, new):
        if clause in held:
            yield Difference("dropped", "negation", clause.words)
    for clause in _unmatched_negations(new, old):
        yield Difference("invented", "negation", clause.words)


def condition_differences(source: str, text: str, held: Sequence[Claim]) -> Iterator[Difference]:
    old, new, lemmas = clauses(source), clauses(text), content(text)
    lost = _unmatched(old, new, lambda c: c.condition, _can_be_condition)
    for claim in held:
        # Whatever narrows a negation or a warning is a condition: without it, more is denied.
        denies = any(c.negated or c.warning for c in claim if not (c.condition or c.limit))
        for clause in claim:
            limits = denies and clause.limit
            if (
                clause in lost
                or (limits and not any(c.limit or c.condition for c in new))
                or (clause.only and not _ONLY.search(folded(text)))
            ):
                yield Difference("dropped", "condition", clause.words)
            elif denies and (relative := _RELATIVE.search(clause.words)):
                narrowing = content(relative[0].partition(" ")[2])
                if narrowing and not narrowing & lemmas and lemmas <= content(source):
                    yield Difference("dropped", "condition", relative[0])
            yield from _lost_limits(clause, text, denies or clause.condition)


def invented_conditions(source: str, text: str) -> Iterator[Difference]:
    old, new = clauses(source), clauses(text)
    for clause in _unmatched(new, old, lambda c: c.condition, _can_be_condition):
        yield Difference("invented", "condition", clause.words)


def lost_hedges(source: str, text: str, held: Sequence[Claim]) -> Iterator[Difference]:
    """A claim that was only likely or possible must not become certain.

    A hedge may go with all that follows it, as in "arrested for allegedly stealing".
    """
    hedges = (_HEDGE.search(folded(clause.words)) for claim in held for clause in claim)
    for hedge in filter(None, hedges) if not _UNCERTAIN.search(folded(text)) else ():
        hedged = content(hedge.string[hedge.end() :])
        if not (hedged and content(text) <= content(source) - hedged):
            yield Difference("dropped", "hedge", hedge[0])


def warning_differences(source: str, text: str) -> Iterator[Difference]:
    """The source's warnings that no warning or negative clause of the text matches."""
    old, new = clauses(source), clauses(text)

    def warns(clause: Clause) -> bool:
        return clause.warning or clause.negated or bool(clause.negative_words or clause.stand_ins)

    for clause in _unmatched(old, new, lambda c: c.warning, warns):
        yield Difference("dropped", "warning", clause.words)
    # "Keep it dry and do not heat it" is two warnings, and "do not heat it when wet" only one.
    several = [clause for clause in old if clause.warning and len(words_of(clause.words)) > 2]
    if len(several) > max(sum(map(warns, new)), 1) and not _JOINED.search(folded(text)):
        yield Difference("dropped", "warning", several[0].words)


def _can_be_condition(clause: Clause) -> bool:
    marked = clause.condition or clause.limit or clause.only or clause.words.endswith("?")
    return marked and " " in clause.words  # a bare "except" has lost its condition


def _lost_limits(clause: Clause, text: str, narrows: bool) -> Iterator[Difference]:
    """A bound, as in "over $40", always limits its claim. If `narrows`, any number or date does."""
    old, new = details(clause.words), details(text)
    for number in old.numbers:
        limits = not number.loose and (narrows or number.bound)
        if limits and all(number.value != other.value for other in new.numbers):
            yield Difference("dropped", "condition", number.words)
    for date in old.dates:
        if narrows and not any(other.restates(date) for other in new.dates):
            yield Difference("dropped", "condition", date.words)


def _unmatched_negations(these: Sequence[Clause], those: Sequence[Clause]) -> list[Clause]:
    """A negative word that both texts have cancels out: "not unsafe" is negated beside "unsafe"."""
    here = {word for clause in these for word in clause.negative_words | clause.stand_ins}
    there = {word for clause in those for word in clause.negative_words | clause.stand_ins}
    stems = frozenset().union(*(clause.lemmas for clause in those))

    def needs_match(clause: Clause) -> bool:
        # "Unhappy" may become "sad". It needs a negation only where it becomes "happy".
        words = clause.negative_words - there
        turned = any(content(word[2:]) & stems for word in words - NEGATIVE_WORDS)
        return clause.negated or turned or bool(words & NEGATIVE_WORDS)

    def matches(clause: Clause) -> bool:
        return clause.negated or bool((clause.negative_words | clause.stand_ins) - here)

    return _unmatched(these, those, needs_match, matches)


def _unmatched(
    these: Sequence[Clause],
    those: Sequence[Clause],
    needs_match: Callable[[Clause], bool],
    matches: Callable[[Clause], bool],
) -> list[Clause]:
    """Those of `these` that need a match among `those`, and have none about the same thing."""
    words = [clause.lemmas for clause in these]
    own = [_distinctive(i, words) for i in range(len(these))]
    candidates = [clause.lemmas for clause in those if matches(clause)]
    inside = frozenset().union(*candidates)
    outside = frozenset().union(*(clause.lemmas for clause in those if not matches(clause)))
    every_own = frozenset().union(*own)

    def has_match(clause: Clause, lemmas: frozenset[str]) -> bool:
        if clause in those and matches(clause):
            return True
        # A candidate that has no other clause's own words may be this one, reworded.
        reworded = any(not candidate & (every_own - lemmas) for candidate in candidates)
        reworded |= clause.limit and bool(candidates)  # "without paying" may shrink to "free"
        lemmas = lemmas & clause.scope or lemmas
        shared = len(lemmas & inside)
        return shared >= len(lemmas & outside) and bool(shared or reworded)

    pairs = zip(these, own, strict=True)
    return [c for c, lemmas in pairs if needs_match(c) and not has_match(c, lemmas)]


def _distinctive(index: int, words: Sequence[frozenset[str]]) -> frozenset[str]:
    """The words that only this one has; or, failing those, all of its words."""
    return words[index].difference(*words[:index], *words[index + 1 :]) or words[index]
