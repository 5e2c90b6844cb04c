"""words=12 or words=8-12: what stands between spaces and holds a letter or a digit."""

from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.count import CountControl

SPACE, LETTER, MARK = "space", "letter", "mark"


def kind_of(character: str) -> str:
    return SPACE if character.isspace() else LETTER if character.isalnum() else MARK


class Words(CountControl):
    """The number of words: 12 exactly, 8-12, 20- for at least 20, or -10 for at most 10."""

    example = "8-12"
    unit = "words"

    def measure(self, text: str) -> int:
        return sum(any(map(str.isalnum, chunk)) for chunk in text.split())

    def constraint(self) -> Automaton:
        def step(state: tuple[int, bool], kind: str) -> tuple[int, bool] | None:
            count, in_word = state
            if kind != LETTER or in_word:
                return count, in_word and kind != SPACE
            return None if (more := self.one_more(count)) is None else (more, True)

        return Printed((0, False), step, lambda state: state[0] >= self.least, kind_of)
