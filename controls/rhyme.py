"""rhyme=ABAB: lines with one letter end in different words that rhyme.

Two words rhyme if they sound alike from their last stressed vowel on. `rhyming.py` picks the words.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from ctrlgen import Control, InputError
from ctrlgen.controls.rhyming import Ending, last_word
from ctrlgen.controls.spoken import Spoken
from ctrlgen.controls.word import Word
from ctrlgen.sampling.scopes import asked_of
from ctrlgen.text.outline import Outline, Part, Range, parts_of
from ctrlgen.text.pronunciation import Said, rhyme


class Rhyme(Spoken):
    """A letter for each line. Lines with one letter end in words that rhyme."""

    example = "ABAB"

    def __init__(self, scheme: str) -> None:
        super().__init__(" ".join(scheme.upper().split()))
        self.letters = self.value.replace(" ", "")
        if not (self.letters.isalpha() and self.letters.isascii()):
            raise InputError(f"give a letter for each line, as in rhyme={self.example}.")

    def holds(self, text: str) -> bool:
        is_whole = len(parts_of(text, "line")) == len(self.letters)
        return is_whole and all(
            one and other and rhyme(one, other) for one, other in self._pairs(text)
        )

    def estimates(self, text: str) -> bool:
        return any(word and not word.is_known for pair in self._pairs(text) for word in pair)

    def outline(self) -> Outline:
        return Outline("line", Range(len(self.letters), len(self.letters)))

    def share(self, part: Part) -> Control:
        letter, endings = self.letters[part.index], _endings(part)
        fellows = [i for i, own in enumerate(self.letters) if own == letter and i != part.index]
        settled = [word for i in fellows if (word := endings[i])]
        taken = {word.spelling for i, word in enumerate(endings) if word and i != part.index}
        return Ending(self, part, settled, taken, partners=len(fellows) - len(settled))

    def _pairs(self, text: str) -> Iterator[tuple[Said | None, Said | None]]:
        lines = zip(self.letters, map(last_word, parts_of(text, "line")), strict=False)
        return ((one, other) for (a, one), (b, other) in combinations(lines, 2) if a == b)


def _endings(part: Part) -> Sequence[Said | None]:
    """Each line's last word, where it is written already, or the request gives it."""

    def given(index: int) -> Said | None:
        words = [c.word for c in asked_of(part, index) if isinstance(c, Word) and c.position == -1]
        stretch = part.stretches[index]
        tail = stretch.source.rpartition("___")[2] if stretch.kept else ""
        return last_word(" ".join([tail, *words]))

    return [*map(last_word, part.earlier), *map(given, range(part.index, len(part.stretches)))]
