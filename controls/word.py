"""word=4:river or word=-1:home: that word stands there, counted as `words` counts them."""

import re
from collections.abc import Iterable
from functools import cache
from numbers import Integral
from typing import NamedTuple, Self

from ctrlgen import Brief, Control, InputError, Layout
from ctrlgen.constraints import Automaton, Printed
from ctrlgen.control import Composition
from ctrlgen.controls.typed import Spelling, as_typed, matched, unjoined
from ctrlgen.controls.words import LETTER, MARK, SPACE, kind_of
from ctrlgen.text.outline import Part, covers
from ctrlgen.text.tokens import tokenize

FURTHEST_BACK = 10  # each word counted from the end doubles the automaton
FOUND = "found"


class Place(NamedTuple):
    """Within a stretch between spaces."""

    # How many words came before it: since the start, or since each time that the word stood.
    passed: frozenset[int]
    rests: frozenset[Spelling]  # what is left of each match
    counts: bool = False  # whether it has a letter or a digit


class Word(Control):
    """POSITION:WORD: that word stands there, with only marks around it. -1 is the last."""

    purpose = "Words"
    example = "4:river"

    def __init__(self, position: int, word: str) -> None:
        self.position, self.word = position, word.strip()
        if not isinstance(position, Integral) or position == 0 or position < -FURTHEST_BACK:
            raise InputError(f"positions count from 1, or back from -1 to -{FURTHEST_BACK}.")
        if len(self.word.split()) != 1:
            raise InputError("give one word, as in 4:river. Repeat the control for more.")
        super().__init__(f"{position}:{self.word}")

    @classmethod
    def parse(cls, value: str) -> Self:
        if not (match := re.fullmatch(r"(-?\d{1,4})\s*:(.+)", value)):
            raise InputError("write POSITION:WORD, as in 4:river or -1:home.")
        return cls(int(match[1]), match[2])

    def brief(self) -> Brief:
        told = f'End with "{self.word}".' if self.position == -1 else f'Include "{self.word}".'
        told = f'Start with "{self.word}".' if self.position == 1 else told
        return Brief.requiring(told, [self.word])

    def wanted_words(self) -> Iterable[str]:
        return tokenize(self.word)

    def layout(self) -> Layout:
        return Layout(phrases={self.word: None})

    def constraint(self) -> Iterable[Automaton]:
        return as_typed([self.word], self._reader), unjoined([self.word])

    def _reader(self, spellings: frozenset[Spelling]) -> Printed:
        forward, between = self.position > 0, abs(self.position) - 1

        def begun(passed: frozenset[int]) -> Place:
            return Place(passed, spellings if between in passed or not forward else frozenset())

        def after_space(place: Place) -> Place | str | None:
            passed = frozenset(
                n + place.counts for n in place.passed if n + place.counts <= between
            )
            if () in place.rests:
                return FOUND if forward else begun(passed | {0})
            return begun(passed) if passed or not forward else None

        def step(place: Place | str, character: tuple[str, frozenset]) -> Place | str | None:
            kind, symbols = character
            if isinstance(place, str) or kind == SPACE:
                return place if isinstance(place, str) else after_space(place)
            rests = frozenset(rest[1:] for rest in place.rests if rest and rest[0] in symbols)
            if kind == MARK:  # before the word, or after it
                rests |= place.rests & {*spellings, ()}
            return Place(place.passed, rests, place.counts or kind == LETTER)

        def final(place: Place | str) -> bool:
            end = place if isinstance(place, str) else after_space(place)
            return end == FOUND if forward else isinstance(end, Place) and between in end.passed

        start = begun(frozenset([0] if forward else []))
        return Printed(start, step, final, cache(lambda c: (kind_of(c), matched(c, spellings))))

    def share(self, part: Part) -> Control | None:
        if abs(self.position) > 1:
            return None
        return self if covers(self.position, part.index, len(part.stretches)) else Composition()
