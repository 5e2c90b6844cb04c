r"""regex=(Why|How) .*\?: the whole printed text matches."""

from collections.abc import Iterable

from ctrlgen import Control
from ctrlgen.constraints import Automaton
from ctrlgen.controls.patterns import compiled
from ctrlgen.controls.spelt import spelt_out
from ctrlgen.text.tokens import tokenize


class Regex(Control):
    """A regular expression that the whole text must match."""

    purpose = "Letters"
    example = r"(Why|How) .*\?"

    def __init__(self, pattern: str) -> None:
        super().__init__(pattern)
        compiled(pattern)

    def wanted_words(self) -> Iterable[str]:
        return tokenize(" ".join(spelt_out(self.value)))

    def constraint(self) -> Automaton:
        return compiled(self.value)
