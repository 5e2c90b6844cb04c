"""keywords=dog,frisbee,catch: each appears, in any order and any inflection."""

from collections.abc import Iterable, Iterator

from ctrlgen import Layout
from ctrlgen.constraints import Automaton, holds
from ctrlgen.controls.inflection import forms
from ctrlgen.controls.phrase import ListControl
from ctrlgen.text.layout import roomy


class Keywords(ListControl):
    """Words that must all appear, in any order and any inflection, with commas between."""

    purpose = "Words"
    example = "dog,frisbee,catch"

    def wanted_words(self) -> Iterable[str]:
        return (token for phrase in self.phrases for form in _forms(phrase) for token in form)

    def constraint(self) -> Iterable[Automaton]:
        return (holds(_forms(phrase)) for phrase in self.phrases)

    def layout(self) -> Layout:
        """Leave room for a word between keywords, and a sentence around them.

        A longer text has more places for each keyword, which is no reason to write one.
        """
        count, room = len(self.phrases), 3 + sum(len(phrase) + 1 for phrase in self.phrases)
        return Layout(favour=lambda n: (n / 10) ** -count * roomy(max(n - room, -20)))


def _forms(phrase: list[str]) -> Iterator[list[str]]:
    """A phrase inflects at one end: "picked up", "ice creams"."""
    yield from ([first, *phrase[1:]] for first in forms(phrase[0]))
    yield from ([*phrase[:-1], last] for last in forms(phrase[-1]))
