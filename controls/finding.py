"""The automaton that finds a phrase in printed text, where a reader sees it as whole words.

A letter or a digit beside it makes it part of another word. So does the rest of a number, as in
"4.50" and "14:35", and the "'t" of "won't". Any other mark is a boundary.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.typed import Spelling, as_typed, matched, unjoined

FOUND = "found"
# A text's ending is a letter ("a"), an "n", a digit ("0"), a space, "" for any mark, or one of:
_UNDECIDED = ("0.", "n'")  # the next character shows whether the word has ended

Place = tuple[frozenset[Spelling], str] | str  # what is left of each match, and the text's ending
Character = tuple[str, frozenset[tuple[str, bool]]]


def finders(choices: Iterable[Sequence[str]]) -> list[Automaton]:
    """One phrase of each choice appears, and the model joins nothing to it."""
    choices = list(choices)
    guard = unjoined(phrase for phrases in choices for phrase in phrases)
    return [*(as_typed(phrases, _finder) for phrases in choices), guard]


def _finder(spellings: frozenset[Spelling]) -> Printed:
    def step(place: Place, character: Character) -> Place:
        if isinstance(place, str):
            return FOUND
        (rests, ending), (sort, symbols) = place, character
        if sort == ending == " ":
            return place
        goes_on, ending = _goes_on(ending, sort), _ending(ending, sort)
        is_whole = () in rests and not goes_on
        if is_whole and ending not in _UNDECIDED:
            return FOUND
        tried = rests if goes_on else rests | spellings
        rests = frozenset(rest[1:] for rest in tried if rest and rest[0] in symbols)
        return rests | {()} if is_whole else rests, ending

    def final(place: Place) -> bool:
        return isinstance(place, str) or () in place[0]

    return Printed(
        (frozenset(), " "), step, final, cache(lambda c: (_sort(c), matched(c, spellings)))
    )


def _sort(character: str) -> str:
    if character.isalpha() or unicodedata.combining(character):
        return character.lower() if character in "nNtT" else "a"
    if character.isalnum() or character.isspace():
        return " " if character.isspace() else "0"
    return "." if character in ".,:" else "'" if character in "'’" else "other"


def _goes_on(ending: str, sort: str) -> bool:
    """Whether a character of this sort belongs to the word that the text ends in."""
    in_word = ending in ("a", "n", "0") and sort in ("a", "n", "t", "0")
    return in_word or (ending, sort) in (("0.", "0"), ("n'", "t"))


def _ending(ending: str, sort: str) -> str:
    if ending + sort in _UNDECIDED:
        return ending + sort
    return "a" if sort == "t" else sort if sort in ("a", "n", "0", " ") else ""
