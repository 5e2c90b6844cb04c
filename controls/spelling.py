"""spelling=[^e]*: every word, less the marks around it, matches, in any letter case."""

from collections.abc import Hashable

from ctrlgen import Control
from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.patterns import compiled
from ctrlgen.controls.words import LETTER, SPACE, kind_of

# Within a word: the pattern's state, and whether it matched up to the last letter.
Place = tuple[Hashable, bool] | tuple[()]


class Spelling(Control):
    """A regular expression that every word must match: [^e]* has no e, and .{1,6} is short."""

    purpose = "Letters"
    example = "[^e]*"

    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        compiled(pattern, any_case=True)

    def constraint(self) -> Automaton:
        word = compiled(self.value, any_case=True)

        def step(place: Place, character: tuple[str, Hashable]) -> Place | None:
            kind, symbol = character
            if kind == SPACE or (not place and kind != LETTER):
                return () if final(place) else None
            state, matched = place or (word.start, False)
            state = None if state is None else word.step(state, symbol)
            if kind == LETTER:
                return None if state is None else (state, word.final(state))
            return state, matched

        def final(place: Place) -> bool:
            return not place or place[1]

        return Printed((), step, final, lambda c: (kind_of(c), word.kind(c)))
