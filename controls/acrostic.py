"""acrostic=SPRING: the lines' first letters, in any letter case."""

from collections.abc import Iterator

from ctrlgen import Brief, Control, InputError
from ctrlgen.constraints import Automaton, Printed
from ctrlgen.controls.spoken import Spoken
from ctrlgen.text.outline import Outline, Part, Range, parts_of


class Acrostic(Spoken):
    """The word that the lines' first letters spell."""

    example = "SPRING"

    def __init__(self, word: str) -> None:
        super().__init__(word.strip())
        self.letters = [character.lower() for character in self.value if character.isalnum()]
        if not self.letters:
            raise InputError(f"give a word, as in acrostic={self.example}.")

    def brief(self) -> Brief:
        return Brief.requiring(f"Start with the letter {self.letters[0].upper()}.")

    def holds(self, text: str) -> bool:
        firsts = (next(filter(str.isalnum, line), "") for line in parts_of(text, "line"))
        return [letter.lower() for letter in firsts] == self.letters

    def estimates(self, text: str) -> bool:
        return False

    def outline(self) -> Outline:
        return Outline("line", Range(len(self.letters), len(self.letters)))

    def share(self, part: Part) -> Control:
        return Acrostic(self.letters[part.index].upper())

    def guides(self) -> Iterator[Automaton]:
        """For one line. A character's kind is whether it is the letter, or None for a mark."""

        def step(is_begun: bool, is_letter: bool | None) -> bool | None:
            return is_begun if is_begun or is_letter is None else is_letter or None

        def kind(character: str) -> bool | None:
            return character.lower() == self.letters[0] if character.isalnum() else None

        yield Printed(False, step, bool, kind, self.holds)
