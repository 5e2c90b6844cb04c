"""Whether a text states every given fact, and nothing else."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from ctrlgen.text.words import words_and_marks
from ctrlgen.writers.meaning.clauses import clauses
from ctrlgen.writers.meaning.details import detail_differences
from ctrlgen.writers.meaning.difference import Difference
from ctrlgen.writers.meaning.words import (
    FUNCTION_WORDS,
    content,
    folded,
    lemma,
    plain,
    readings,
    word_set,
    words_of,
)

Facts = Sequence[tuple[str, str]]  # each is a field and its value
YES, NO = word_set("yes true"), word_set("no false none")
PRAISE = word_set(
    """amazing attractive authentic awesome beautiful best charming classic comfortable convenient
    cosy cozy delicious delightful durable easy effortless elegant enjoy essential excellent
    exceptional exquisite fabulous famous fantastic favorite favourite fine finest fresh fun good
    gorgeous great handy ideal impressive incredible innovative love lovely luxurious luxury nice
    outstanding perfect popular powerful premium quality refreshing reliable renowned rich sleek
    stunning sturdy stylish superb superior tasty timeless top ultimate unique versatile wonderful
    affordable bargain boast just"""
)
# Lemmas that join facts into a sentence, and claim nothing.
_JOINING = word_set(
    """available base bear belong build call come consist contain cost design equip feature find
    fit get give go hold include know last lie locate long make measure meet name offer price
    produce provide run sell serve set situate size stand take total use weigh wide tall high old
    work write live die lead play found own part place piece item product model version option
    life pair pack capability function speak ca wo"""
)
_DENIAL = r"\b(?:not|no|never|non|without|lacks?|lacking)\b"


def field_words(field: str) -> str:
    """A field's name as words: familyFriendly is "family friendly"."""
    return re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])|_", lambda m: f" {(m[1] or '').lower()}", field)


def spellings(field: str, value: str) -> list[str]:
    """As typed; and in lower case, if it may have a capital only because it opens a cell.

    "Stainless steel" may lose its capital. "Dark Horse", "Brio" and any `name` may not.
    """
    is_ordinary = value[1:].islower() and any(map(readings, words_of(value)[:1]))
    return (
        [*dict.fromkeys([value, value.lower()])] if is_ordinary and not _is_name(field) else [value]
    )


def _is_name(field: str) -> bool:
    return field.casefold() == "name"


def has_several_subjects(facts: Facts) -> bool:
    return any(_is_of_another(field, facts) for field, _ in facts)


def statements(facts: Facts) -> list[str]:
    """A sentence for each fact but the name, which they are about."""
    return [*map(_ended, _clauses(facts, repeats_name=True))]


def listed(facts: Facts) -> str:
    """One sentence with a clause for each fact. Those of the main subject come first."""
    ordered = sorted(facts, key=lambda fact: _is_of_another(fact[0], facts))
    *opening, last = _clauses(ordered, repeats_name=False)
    return _ended(f"{', '.join(opening)}, and {last}" if opening else last)


def _clauses(facts: Facts, repeats_name: bool) -> list[str]:
    named = next((fact for fact in facts if _is_name(fact[0])), None)
    found: list[str] = []
    for field, value in (fact for fact in dict.fromkeys(facts) if fact != named):
        if _is_of_another(field, facts):
            found.append(f"the {field} is {value}")
        elif named and (repeats_name or not found):
            found.append(f"the {field} of {named[1]} is {value}")
        else:
            found.append(f"its {field} is {value}")
    return found or [f"its {field} is {value}" for field, value in facts[:1]]


def _is_of_another(field: str, facts: Facts) -> bool:
    """Whether its subject is the value of another fact, as in "mayor of Leeds"."""
    subject = re.search(r" of ([^a-z].*?)(?: \d)?$", field)  # a repeated field may be numbered
    return bool(subject and any(subject[1] in value for _, value in facts))


def _ended(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:].removesuffix('.')}."


def facts_faults(facts: Facts, text: str, *, given: str = "") -> list[Difference]:
    """Why `text` does not state just these (field, value) pairs. Empty if no rule is broken.

    A value appears whole, in one of its `spellings`, or with a capital that opens a sentence. A yes
    or no is put in the field's words. `given` is what else the user asked to have in the text.
    """
    facts = [(field_words(field), value.strip()) for field, value in facts]
    source = "\n".join(f"{field}: {value}" for field, value in facts)
    faults = [*_value_faults(facts, text)]
    # A field's name may hold its value's unit, as "weight (g)" does.
    units = "\n".join(f"{value} {word}" for field, value in facts for word in words_of(field))
    details = detail_differences(source, text, f"{given}\n{units}")
    faults += [found for found in details if found.change != "dropped"]
    reported = {
        word for fault in faults if fault.change == "invented" for word in words_of(fault.words)
    }
    may_use = vocabulary_of(facts, given)
    for word in dict.fromkeys(words_of(text)):
        if not (may_use(word) or word in reported):
            faults.append(Difference("invented", "praise" if is_praise(word) else "claim", word))
    return list(dict.fromkeys(faults))


def vocabulary_of(facts: Facts, given: str = "") -> Callable[[str], bool]:
    """Whether a lower-case word or mark claims nothing beyond these facts and what is `given`."""
    denies = any(value.casefold() in NO for _, value in facts)
    typed = " ".join([*(f"{field} {value}" for field, value in facts), given, "free lack" * denies])
    known = {*words_of(typed), *words_and_marks(typed)}
    lemmas = {lemma(word) for word in known} | _JOINING
    stems = {word[:5] for word in known if len(word) > 3}  # "weight" allows "weighing"

    def may_use(word: str) -> bool:
        if word in known or is_praise(word):
            return word in known
        if not word.isalpha():  # a mark or a clitic, but no number that the facts lack
            return not any(map(str.isdigit, word))
        derived = word[:5] in stems or (len(word) > 4 and word[:4] in stems)
        return derived or word in FUNCTION_WORDS or word in _JOINING or lemma(word) in lemmas

    return may_use


def is_yes_or_no(value: str) -> bool:
    return value.casefold() in YES | NO


@lru_cache(maxsize=100_000)
def is_praise(word: str) -> bool:
    return bool({word, lemma(word), word.removesuffix("ly")} & PRAISE)


def _value_faults(facts: Facts, text: str) -> Iterator[Difference]:
    denied = _denied(text)
    for field, value in facts:
        if is_yes_or_no(value):
            subject = content(field)
            if not subject <= content(text):
                yield Difference("dropped", "value", f"{field}: {value}")
            elif bool(subject & denied) != (value.casefold() in NO):
                yield Difference("changed", "negation", f"{field}: {value}")
        elif not any(_has_value(text, spelt) for spelt in spellings(field, value)):
            yield Difference("dropped", "value", value)
        elif content(value) and content(value) <= denied - _denied(value):
            yield Difference("invented", "negation", value)


def _has_value(text: str, value: str) -> bool:
    """Whole: "$39" is not in "$39.99", nor "5" in "2.5"."""
    typed = plain(value)
    forms = "|".join(map(re.escape, {typed, typed[:1].upper() + typed[1:]}))
    return bool(re.search(rf"(?<!\w)(?<!\d[.,])(?:{forms})(?!\w|[.,]\d)", plain(text)))


def _denied(text: str) -> frozenset[str]:
    """The lemmas under a negation: up to the next "and" or "with", or before "-free"."""
    parts = [
        p for c in clauses(text) for p in re.split(r"\b(?:and|with|for|at)\b", folded(c.words))
    ]
    pattern = r"(?:\w+(?= is not (?:included|available|provided)| not included)|\w+(?=-free))"
    scopes = re.findall(pattern, folded(text))
    for part in parts:
        if denial := re.search(rf"{_DENIAL}|\bfree (?:of|from)\b", part):
            scopes.append(part[denial.end() :])
    return content(" ".join(scopes))
