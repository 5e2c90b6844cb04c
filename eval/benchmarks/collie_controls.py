"""COLLIE's constraints as controls, counted in nltk's words as the benchmark does.

The model's tokens are spaCy's. `Sentence` allows only those that nltk also takes as one token, so
the other automata can count them. A given word that spaCy would split, such as "large-scale", joins
the request's vocabulary whole.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from nltk import word_tokenize

from ctrlgen import Control, Layout
from ctrlgen.constraints import Automaton, holds
from ctrlgen.text.splitting import CLITICS
from ctrlgen.writers.brief import Brief

PLACES = (4, 8, 11)  # of the given words in sent02, counted from 1
PAUSES, STOPS = frozenset(",;:"), frozenset(".?!")
MARKS = PAUSES | STOPS
_ONE_WORD = re.compile(r"(?!(cannot|gimme|gonna|gotta|lemme|wanna)$)[^\W_]+", re.IGNORECASE)
# After each kind of token: the kinds that may follow.
_FOLLOWS = {
    "start": {"capital"},
    "word": {"capital", "word", "clitic", "pause", "stop"},
    "clitic": {"capital", "word", "pause", "stop"},
    "pause": {"capital", "word"},
    "stop": set(),
}


class OverNltk(Automaton):
    """Takes its verdict on a text from nltk's tokens."""

    def symbols(self, text: str) -> Iterable[str]:
        return word_tokenize(text, preserve_line=True)


class Sentence(Control):
    """One sentence, from a capital to its stop, of plain words and the `given` ones."""

    def __init__(self, given: Sequence[str] = ()) -> None:
        super().__init__(",".join(given))
        self.given = given

    def wanted_words(self) -> Iterable[str]:
        return self.given

    def constraint(self) -> Automaton:
        def step(last: str, kind: str) -> str | None:
            return kind.replace("capital", "word") if kind in _FOLLOWS[last] else None

        def kind(token: str) -> str:
            return _kind(token) or "word" * (token in self.given)

        return OverNltk("start", step, "stop".__eq__, kind)


class PlacedWords(Control):
    """`count` words, of which the 4th, the 8th and the 11th are given."""

    def __init__(self, count: int, given: Sequence[str]) -> None:
        super().__init__(f"{count}:{','.join(given)}")
        self.given = given
        self.count, self.placed = count, dict(zip(PLACES, map(str.lower, given), strict=True))

    def brief(self) -> Brief:
        given = ", ".join(self.given)
        told = f"Exactly {self.count} words. The 4th, 8th and 11th words are: {given}."
        return Brief.requiring(told, self.given)

    def constraint(self) -> Automaton:
        def step(count: int, word: str | None) -> int | None:
            if word is None:
                return count
            fits = count < self.count and self.placed.get(count + 1, word) == word
            return count + 1 if fits else None

        def kind(token: str) -> str | None:
            return None if token in MARKS else token.lower() * (token.lower() in given)

        given = set(self.placed.values())
        return OverNltk(0, step, self.count.__eq__, kind)


class ShortWords(Control):
    """At least `fewest` words, none of more than `longest` characters."""

    def __init__(self, fewest: int, longest: int) -> None:
        super().__init__(f"{fewest}:{longest}")
        self.fewest, self.longest = fewest, longest

    def brief(self) -> Brief:
        return Brief.requiring(f"At least {self.fewest} words, of at most {self.longest} letters.")

    def constraint(self) -> Automaton:
        def step(count: int, words: int | None) -> int | None:
            return None if words is None else min(count + words, self.fewest)

        def kind(token: str) -> int | None:
            return int(token not in MARKS) if len(token) <= self.longest else None

        return OverNltk(0, step, self.fewest.__eq__, kind)


class HasWords(Control):
    """Each of these words, in any letter case but in no other inflection."""

    def __init__(self, given: Sequence[str]) -> None:
        super().__init__(",".join(given))
        self.given = given

    def brief(self) -> Brief:
        return Brief.requiring(f"Use the words: {', '.join(self.given)}.", self.given)

    def constraint(self) -> Iterable[Automaton]:
        return (OverNltk(**vars(holds([[word]], str.lower))) for word in self.given)

    def layout(self) -> Layout:
        """Cancels the bias toward long texts, which have more places for each word."""
        return Layout(favour=lambda length: (length / 10) ** -len(self.given))


@cache
def _kind(token: str) -> str:
    if _ONE_WORD.fullmatch(token):
        return "capital" if token[0].isupper() else "word"
    return "clitic" * (token in CLITICS) + "pause" * (token in PAUSES) + "stop" * (token in STOPS)
