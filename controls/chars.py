"""chars=60 or chars=-90: the characters of the printed text, spaces included."""

from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.count import CountControl


class Chars(CountControl):
    """The number of characters, spaces included: 60 exactly, 40-60, or -90 for at most 90."""

    example = "60"
    unit, per_word = "characters", 6.0

    def measure(self, text: str) -> int:
        return len(text)

    def constraint(self) -> Automaton:
        return Printed(0, lambda count, _: self.one_more(count), self.least.__le__, kind=bool)
