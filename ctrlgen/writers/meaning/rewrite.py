"""What a rewrite may and may not do to its source."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

from ctrlgen.writers.meaning import qualifiers
from ctrlgen.writers.meaning.clauses import claims, clauses
from ctrlgen.writers.meaning.details import detail_differences
from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.narrowing import lost_audience, lost_narrowing
from ctrlgen.writers.meaning.words import (
    FUNCTION_WORDS,
    folded,
    lemma,
    new_words,
    readings,
    word_set,
    words_of,
)

Licence = Literal["paraphrase", "shorten", "change", "turn"]  # what a rewrite may do
MOST_ALIKE = 0.85  # the share of their words, in order, that a paraphrase and its source may share
_DENYING = ("not", "n't", "no", "never", "nobody", "none", "without")
_EXCEPTING = ("unless", "except", "until", "without", "outside", "only")
_SUPPOSING = ("if", "when", "provided", "with")
_UNFINISHED = word_set("a an the and but or because except unless if when until of than was were")
_PERSON = {"my": 1, "our": 1, "your": 2, "his": 3, "her": 4, "their": 5}


def rewrite_faults(
    source: str,
    text: str,
    job: Licence,
    *,
    given: str = "",
    allow_new_words: bool = True,
) -> list[Difference]:
    """Why `text` may not stand for `source`. Empty if no rule is broken.

    No job may change or invent a name, number or date, or drop a warning. A paraphrase may lose
    nothing. A shortening may leave out details and whole claims, but a claim that it keeps has its
    negations and conditions. A requested change may alter a negation outside a warning, and add
    an "if you could". A turn is a change that may also put a `given` detail in the place of one.

    `given` is what else the user asked to have in the text. With no entailment model to check
    them, pass `allow_new_words=False`, and every other new content word is a fault.
    """
    changes = job in ("change", "turn")
    held = qualifiers.kept_claims(source, text) if job == "shorten" else claims(source)
    firm = [clause for claim in held for clause in claim if not changes or clause.warning]
    details = detail_differences(source, text, given)
    may_drop = job == "shorten" or (job == "turn" and details != detail_differences(source, text))
    negations = qualifiers.negation_differences(source, text, firm)
    faults = [
        *(found for found in details if not may_drop or found.change != "dropped"),
        *(found for found in negations if not changes or found.change == "dropped"),
        *qualifiers.warning_differences(source, text),
        *qualifiers.condition_differences(source, text, held),
        *(() if changes else qualifiers.invented_conditions(source, text)),
        *(() if changes else qualifiers.lost_hedges(source, text, held)),
        *(lost_narrowing(source, text, held) if job == "shorten" else ()),
        *(lost_audience(source, text, held) if job == "shorten" else ()),
        *_changed_owners(source, text),
    ]
    if not allow_new_words:
        faults += [Difference("invented", "claim", w) for w in new_words(text, f"{source} {given}")]
    return list(dict.fromkeys(faults))


def dropped(source: str, text: str) -> list[str]:
    """The source's names, numbers, dates and conditions that `text` leaves out, in order."""
    found = [
        *detail_differences(source, text),
        *qualifiers.condition_differences(source, text, claims(source)),
    ]
    lost = {difference.words for difference in found if difference.change == "dropped"}
    whole = [part for part in lost if not any(part in other for other in lost - {part})]
    return sorted(whole, key=lambda part: (source.find(part), part))


def essential_words(source: str) -> list[tuple[str, ...]]:
    """Sets of alternative words. A faithful rewrite nearly always has a word from each set.

    There is a set for each figure of the source, for each negation or condition, and for the last
    content word of each clause that negates, warns, or sets a condition or a limit.
    """
    choices: list[tuple[str, ...]] = [
        (figure,) for figure in re.findall(r"\d[\d.,:]*\d|\d", source)
    ]
    for clause in clauses(source):
        if clause.condition:
            choices.append(_EXCEPTING if clause.negated else _SUPPOSING)
        elif clause.negated:
            choices.append(_DENYING)
        if clause.condition or clause.negated or clause.warning or clause.limit:
            words = [word for word in words_of(clause.words) if word not in FUNCTION_WORDS]
            choices += [(word,) for word in words[-1:] if word.isalpha()]
    return list(dict.fromkeys(choices))


def breaks_off(source: str, text: str) -> bool:
    """Whether it ends on a word that needs more, is only a condition, or has a clipped one."""
    return _is_unfinished(text) and not _is_unfinished(source)


def _is_unfinished(text: str) -> bool:
    only_conditions = all(clause.condition or clause.limit for clause in clauses(text))
    is_clipped = any(_is_clipped(words_of(clause.words)) for clause in clauses(text))
    return only_conditions or is_clipped or not _UNFINISHED.isdisjoint(words_of(text)[-1:])


def _is_clipped(clause: list[str]) -> bool:
    """As "unless ticket" is. Only a word such as "boiled" or "wet" can stand alone there."""
    if len(clause) != 2 or clause[0] not in ("if", "unless", "because", "when", "although"):
        return False
    found = readings(word := clause[1])
    is_participle = word not in found.get("VERB", [word]) and not word.endswith("s")
    return "NOUN" in found and not (is_participle or "ADJ" in found)


def is_reworded(source: str, text: str) -> bool:
    """Whether more has changed than marks, function words or one word of a long sentence."""
    alike = SequenceMatcher(None, words_of(source), words_of(text), autojunk=False)
    return alike.ratio() <= MOST_ALIKE and _wording(source) != _wording(text)


def _wording(text: str) -> list[str]:
    """The content words' lemmas in order, less figures such as "12th"."""
    words = words_of(re.sub(r"\d\w*", " ", text))
    return [lemma(word) for word in words if word not in FUNCTION_WORDS]


def _changed_owners(source: str, text: str) -> Iterator[Difference]:
    """As when "my order" becomes "your order"."""
    pattern = rf"\b({'|'.join(_PERSON)}) (\w+)"
    old = re.findall(pattern, folded(source))
    new = {(_PERSON[owner], lemma(thing)) for owner, thing in re.findall(pattern, folded(text))}
    for owner, thing in old:
        owners = {person for person, other in new if other == lemma(thing)}
        if owners and _PERSON[owner] not in owners:
            yield Difference("changed", "pronoun", f"{owner} {thing}")
