"""word=4:river or word=-1:home: that word stands there, counted as `words` counts them."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Self

from ctrlgen import Control, InputError
from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.words import LETTER, MARK, SPACE, kind_of
from ctrlgen.text.splitting import normalize
from ctrlgen.text.tokens import tokenize

FURTHEST_BACK = 10  # each word counted from the end doubles the automaton
OTHER = -1  # in place of the number of characters matched: this is another word
# How many words have passed, or whether each of the last few was the one; and the match so far.
Place = tuple[int | tuple[bool, ...], int]


class Word(Control):
    """POSITION:WORD: that word stands there, in any letter case. -1 is the last."""

    purpose = "Words"
    example = "4:river"

    def __init__(self, position: int, word: str) -> None:
        self.position, self.word = position, normalize(word).strip()
        self.letters = re.sub(r"^[\W_]+|[\W_]+$", "", self.word).lower()
        if not isinstance(position, Integral) or position == 0 or position < -FURTHEST_BACK:
            raise InputError(f"positions count from 1, or back from -1 to -{FURTHEST_BACK}.")
        if len(self.letters.split()) != 1:
            raise InputError("give one word, as in 4:river. Repeat the control for more.")
        super().__init__(f"{position}:{self.word}")

    @classmethod
    def parse(cls, value: str) -> Self:
        if not (match := re.fullmatch(r"(-?\d{1,4})\s*:(.+)", value)):
            raise InputError("write POSITION:WORD, as in 4:river or -1:home.")
        return cls(int(match[1]), match[2])

    def wanted_words(self) -> Iterable[str]:
        return tokenize(self.word)

    def constraint(self) -> Automaton:
        def kind(character: str) -> tuple[str, str]:
            return kind_of(character), character.lower() * (character.lower() in self.letters)

        def final(place: Place) -> bool:
            if (after := self._step(place, (SPACE, ""))) is None:
                return False
            return after[0][0] if isinstance(after[0], tuple) else after[0] == self.position

        before = 0 if self.position > 0 else (False,) * -self.position
        return Printed((before, 0), self._step, final, kind)

    def _step(self, place: Place, character: tuple[str, str]) -> Place | None:
        (before, matched), (kind, letter) = place, character
        whole = matched == len(self.letters)
        if before == self.position or (not matched and kind != LETTER) or (whole and kind == MARK):
            return place
        its_turn = before == self.position - 1
        if kind == SPACE:
            if isinstance(before, tuple):
                return (*before[1:], whole), 0
            return None if its_turn and not whole else (before + 1, 0)
        hopeful = matched != OTHER and (its_turn or isinstance(before, tuple))
        if hopeful and letter and self.letters.startswith(letter, matched):
            return before, matched + len(letter)
        return None if its_turn else (before, OTHER)
