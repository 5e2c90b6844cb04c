r"""regex=(Why|How) .*\?: the whole printed text matches."""

import re
from collections.abc import Iterable

from ctrlgen import Control
from ctrlgen.constraints import Automaton
from ctrlgen.controls.patterns import compiled

_NOT_LITERAL = re.compile(r"\\.|\[[^\]]*\]|\(\?\w+|\w(?=[?*{])")


class Regex(Control):
    """A regular expression that the whole text must match."""

    purpose = "Letters"
    example = r"(Why|How) .*\?"

    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        compiled(pattern)

    def wanted_words(self) -> Iterable[str]:
        """What the pattern spells out may be a word that the model lacks."""
        marks = [
            c
            for c in compiled(self.value)[1]
            if c in self.value and not (c.isalnum() or c.isspace())
        ]
        return [*re.findall(r"[^\W\d_]{3,}", _NOT_LITERAL.sub(" ", self.value)), *marks]

    def constraint(self) -> Automaton:
        return compiled(self.value)[0]
