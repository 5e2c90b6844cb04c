"""The names, numbers and dates of a text, and how another text's differ from them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

from ctrlgen.writers.meaning.dates import Date, dates_in
from ctrlgen.writers.meaning.difference import Difference, Kind
from ctrlgen.writers.meaning.numbers import Number, numbers_in
from ctrlgen.writers.meaning.words import FUNCTION_WORDS, plain, readings, sentences, word_set

# An address, a handle or a tag; or else a word, which may end as C# and C++ do.
_TOKEN = re.compile(
    r"(?<![\w.+-])(?:https?://\S*[\w/]|(?:[\w.+-]+@)?[\w-]{2,}(?:\.[a-z][\w-]+)+(?:/\S*[\w/])?)"
    r"|[@#][^\W\d]\w*|\b[^\W\d_][^\W_]*(?:'[a-zA-Z]+|[#+]+)?"
)
# Words that open sentences, and that the dictionary of inflections lacks.
_COMMON = word_set(
    """hi hello hey dear thanks sorry yes ok okay oh apologies despite unlike regarding amid many
    several few less due whilst till dont cant wont im meet introducing max min approx"""
)


@dataclass(frozen=True)
class Details:
    names: tuple[str, ...]
    numbers: tuple[Number, ...]
    dates: tuple[Date, ...]
    tokens: frozenset[str]  # every word, as `_key` gives it


@lru_cache(maxsize=1024)
def details(text: str) -> Details:
    text = plain(text)
    tokens = frozenset(_key(token) for token in _TOKEN.findall(text))
    dates = dates_in(text)
    text = _blanked(text, dates)
    numbers = numbers_in(text)
    text = _blanked(text, [number for number in numbers if not number.loose])
    tokens |= {_key(token) for token in _TOKEN.findall(text)}  # such as the R of "18R"
    names = dict.fromkeys(name for sentence in sentences(text) for name in _names(sentence))
    return Details(tuple(names), tuple(numbers), tuple(dates), tokens)


def detail_differences(source: str, text: str, given: str = "") -> list[Difference]:
    """What is in `given`, such as a phrase to include, is not invented."""
    old, new, allowed = details(source), details(text), details(given)
    lost = [name for name in old.names if _key(name) not in new.tokens]
    known = old.tokens | allowed.tokens
    gained = [
        n
        for n in new.names
        if known.isdisjoint([_key(n), re.sub("(?<=[A-Z])s$", "", n).casefold()])
    ]
    return [
        *(Difference("dropped", "name", name) for name in lost),
        *(Difference("invented", "name", name) for name in gained),
        *_compared("number", old.numbers, new.numbers, allowed.numbers),
        *_compared("date", old.dates, new.dates, allowed.dates),
        *_swapped(old.numbers, new.numbers),
    ]


def _compared(
    kind: Kind, old: Sequence[Any], new: Sequence[Any], allowed: Sequence[Any]
) -> Iterator[Difference]:
    """A detail that is gone is changed if a new one has taken its place."""
    lost = [a for a in _firm(old) if not any(b.restates(a) for b in new)]
    gained = [b for b in _firm(new) if not any(b.restates(a) for a in (*old, *allowed))]
    for i, detail in enumerate(lost):
        yield Difference("changed" if i < len(gained) else "dropped", kind, detail.words)
    for detail in gained[len(lost) :]:
        yield Difference("invented", kind, detail.words)


def _swapped(old: Sequence[Number], new: Sequence[Number]) -> Iterator[Difference]:
    """Two prices, or two times, that come in the other order have probably changed places."""
    places = [(a, [i for i, b in enumerate(new) if b.restates(a)]) for a in _firm(old) if a.unit]
    for (a, first), (b, second) in combinations([pair for pair in places if pair[1]], 2):
        if a.unit == b.unit and min(first) > max(second):
            yield Difference("changed", "number", a.words)
            return


def _firm(found: Sequence[Any]) -> list[Any]:
    return [detail for detail in found if not getattr(detail, "loose", False)]


def _names(sentence: str) -> Iterator[str]:
    """A capital shows a name, except where any word may have one. There the dictionary decides."""
    matches = list(_TOKEN.finditer(sentence))
    ordinary = [match[0] for match in matches[1:] if _is_ordinary(_key(match[0]))]
    long_words = [word for word in ordinary if len(word) > 3]
    title_case = len(long_words) > 1 and all(word[0].isupper() for word in long_words)
    for match in matches:
        token = match[0].removesuffix("'s")
        before = sentence[max(0, match.start() - 4) : match.start()].rstrip()
        opens = match is matches[0] and not any(map(str.isalnum, before))  # as after an emoji
        opens |= before[-1:] in ':"“(*-'
        if re.search(r"[\d@#./+]|[a-z][A-Z]", token):
            yield token
        elif token[0].isupper() and token.partition("'")[0] != "I":
            shouted = token.isupper() and _key(token) in FUNCTION_WORDS - {"us", "it", "who"}
            if not ((opens or title_case or shouted) and _is_ordinary(_key(token))):
                yield token


def _is_ordinary(word: str) -> bool:
    stem = word.partition("'")[0]
    known = stem in FUNCTION_WORDS or stem in _COMMON or word.endswith("n't")
    known |= stem.startswith("un") and stem.endswith("ed") and bool(readings(stem[2:]))
    return known or bool(readings(stem)) or (len(stem) > 7 and stem.endswith(("ly", "ing")))


def _key(token: str) -> str:
    return token.casefold().removesuffix("'s")


def _blanked(text: str, found: Sequence[Date | Number]) -> str:
    """With these details overwritten, so that no part of one is read as another."""
    letters = list(text)
    for start, end in (detail.span for detail in found):
        letters[start:end] = "~" * (end - start)
    return "".join(letters)
