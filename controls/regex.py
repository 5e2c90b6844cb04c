r"""regex=(Why|How) .*\?: the whole printed text matches."""

from collections.abc import Iterable

from ctrlgen import Brief, Control, Layout
from ctrlgen.constraints import Automaton
from ctrlgen.controls.patterns import compiled
from ctrlgen.controls.spelt import spelt_out
from ctrlgen.controls.typed import unjoined
from ctrlgen.text.spacing import SIGNS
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

    def brief(self) -> Brief:
        return Brief(words=tuple(spelt_out(self.value)))

    def layout(self) -> Layout:
        """A stretch can be written whole, or with the model's own marks after it."""
        whole = spelt_out(self.value)
        bare = (stretch.rstrip(".,;:!?") for stretch in whole)
        return Layout(phrases=dict.fromkeys(filter(None, [*whole, *bare])))

    def constraint(self) -> Iterable[Automaton]:
        yield compiled(self.value)
        # The model's own signs stand only before digits, so "#sale" must come from the pattern.
        if tags := [s for s in spelt_out(self.value) if s[0] in SIGNS and s[1:2].isalpha()]:
            yield unjoined(tags)
