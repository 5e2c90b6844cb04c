"""sentences=3 or sentences=2-5: the text has that many, as `text/sentences.py` splits it."""

from ctrlgen.automata.parts import STOPS
from ctrlgen.constraints import Automaton
from ctrlgen.control import Composition, Control
from ctrlgen.controls.count import CountControl
from ctrlgen.text.outline import Outline, Part
from ctrlgen.text.sentences import split_sentences


class Sentences(CountControl):
    """The number of sentences: exactly, or as a range such as 2-5."""

    example, unit = "3", "sentences"

    def measure(self, text: str) -> int:
        return len(split_sentences(text))

    def outline(self) -> Outline:
        return Outline("sentence", parts=self.range)

    def share(self, part: Part) -> Control:
        return Sentences(1) if part.stretch.source else Composition()

    def constraint(self) -> Automaton:
        """For a text that is written on one canvas: a word after a stop opens a sentence."""

        def step(state: tuple[int, bool], token: tuple[bool, bool]) -> tuple[int, bool] | None:
            (count, stopped), (is_stop, is_word) = state, token
            if not (stopped and is_word):
                return count, stopped or is_stop
            return None if (more := self.one_more(count)) is None else (more, False)

        def kind(token: str) -> tuple[bool, bool]:
            return token in STOPS, token[0].isalnum()

        return Automaton((0, True), step, lambda state: state[0] >= self.least, kind, self.holds)
