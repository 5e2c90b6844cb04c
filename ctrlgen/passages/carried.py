"""What a control of the whole text asks of one part, where it does not `share` itself out."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from ctrlgen.automata.parts import resumed
from ctrlgen.constraints import Automaton
from ctrlgen.control import Composition, Control
from ctrlgen.sampling.bound import Bound
from ctrlgen.text.layout import Layout
from ctrlgen.text.outline import Part
from ctrlgen.text.tokens import Tokens, text_of
from ctrlgen.writers.brief import Brief


def share_of(bound: Bound, part: Part) -> Control:
    """A control that only steers, such as a tone, is asked of every part."""
    if (share := bound.control.share(part)) is not None:
        return share
    if bound.automata:
        return Composition([Resumed(bound, part), *[Checked(bound, part)] * bound.writes("check")])
    return Checked(bound, part) if bound.writes("check") else bound.control


class Carried(Control):
    """Applies a control of the whole passage to one part.

    `before` is the text so far, and `after` is any fixed text that directly follows the part.
    """

    def __init__(self, bound: Bound, part: Part) -> None:
        super().__init__(bound.control.value)
        self.name, self.weight, self.say = (
            bound.control.name,
            bound.control.weight,
            bound.control.say,
        )
        self.bound, self.before, self.is_last = bound, part.before, part.is_last
        fixed = list(takewhile(lambda stretch: stretch.is_fixed, part.later))
        self.after = "".join(stretch.separator + stretch.source for stretch in fixed)
        self.after += "" if part.is_last else part.later[len(fixed)].separator


class Resumed(Carried):
    """Its automata go on from where the text so far has left them."""

    def constraint(self) -> Iterable[Automaton]:
        return [resumed(a, self.before, self.after, self.is_last) for a in self.bound.automata]

    def brief(self) -> Brief:
        """Required words are listed but not demanded, since another part may contain them."""
        brief = self.bound.brief
        return Brief(words=brief.words) if brief.words else brief

    def wanted_words(self) -> Iterable[str]:
        return self.bound.control.wanted_words()

    def new_words(self) -> Iterable[str]:
        return self.bound.control.new_words()

    def layout(self) -> Layout:
        return Layout(banned=self.bound.layout.banned, phrases=self.bound.layout.phrases)


class Checked(Carried):
    """It reads the text so far with each candidate, and must pass once that is the whole."""

    threshold = None

    def score(self, texts: Sequence[str]) -> Sequence[float]:
        wholes = [self.before + text + self.after.rstrip() for text in texts]
        return self.bound.control.score(wholes) if self.bound.writes("score") else [0] * len(texts)

    def check(self, tokens: Sequence[str]) -> bool | None:
        whole = self.before + text_of(tokens) + self.after
        return self.bound.control.check(Tokens(whole)) if self.is_last else None
