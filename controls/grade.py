"""grade=-3, grade=6-8 or grade=5: the Flesch–Kincaid grade (Kincaid et al. 1975),

    0.39 words / sentences + 11.8 syllables / words - 15.59

A single number takes every grade that rounds to it. In a passage, the text so far is held to the
grade after each part, so the last has nothing to make up for.
"""

import copy
import math
import re
from collections.abc import Iterator
from functools import cache
from numbers import Real
from types import EllipsisType
from typing import Self

from ctrlgen import Brief, Control, InputError
from ctrlgen.automata.parts import by_sentence
from ctrlgen.constraints import Automaton
from ctrlgen.controls.spoken import Spoken, by_stresses
from ctrlgen.controls.words import Words
from ctrlgen.text.outline import EACH, Outline, Part, Range
from ctrlgen.text.pronunciation import spoken_words, syllable_counts, usual_syllables
from ctrlgen.text.sentences import split_sentences

_NUMBER = r"(\d{1,2}(?:\.\d{1,9})?)"
_RANGE = re.compile(rf"{_NUMBER}?\s*(-|–|\.\.|to)?\s*{_NUMBER}?", re.IGNORECASE)
LONGEST = 45  # words in a sentence that the sampler writes
count_words = Words(1).measure


def flesch_kincaid(sentences: int, words: int, syllables: int) -> float:
    return 0.39 * words / sentences + 11.8 * syllables / words - 15.59


class Grade(Spoken):
    """The Flesch–Kincaid reading grade: at most, as in -3, or a range such as 6-8."""

    example = "6-8"
    others = ""  # in a passage, the text that is settled

    def __init__(self, least: float | None, most: float | EllipsisType | None = ...) -> None:
        """About `least`, or from `least` to `most`. None leaves that end open."""
        most = least if most is ... else most
        bounds = [bound for bound in (least, most) if bound is not None]
        if not bounds or not all(isinstance(b, Real) and 0 <= b < 100 for b in bounds):
            raise InputError("give a grade from 0 up, or a range, as in grade=-3 or grade=6-8.")
        if bounds != sorted(bounds):
            raise InputError(f"the range runs backwards. Write {most:g}-{least:g}.")
        ends = ["" if bound is None else f"{bound:g}" for bound in (least, most)]
        super().__init__(ends[0] if least == most else "-".join(ends))
        margin = 0.5 * (least == most)
        self.range = Range(
            -math.inf if least is None else least - margin,
            math.inf if most is None else most + margin,
        )

    @classmethod
    def parse(cls, value: str) -> Self:
        if not (match := _RANGE.fullmatch(value)) or (match[3] and not match[2]):
            raise InputError("give a grade, such as 5, or a range, such as 6-8, 9- or -3.")
        least, most = (float(number) if number else None for number in (match[1], match[3]))
        return cls(least, most if match[2] else least)

    def brief(self) -> Brief:
        if self.range.most <= 6:
            return Brief.requiring("Use short, easy words that a young child knows.")
        return Brief.requiring(f"For readers at school grade {self.value.strip('-')}.")

    def holds(self, text: str) -> bool:
        text = self.others + text
        sentences, words = len(split_sentences(text)), count_words(text)
        counts = syllable_counts(spoken_words(text)) if words else ()
        return any(self._allows(sentences, words, syllables) for syllables in counts)

    def outline(self) -> Outline:
        """Sentences of ordinary prose have about 6 words, and one more for each grade."""
        return Outline(usual=6 + min(self.range.most, max(self.range.least + 1, 8)))

    def share(self, part: Part) -> Control:
        share = copy.copy(self)
        share.others = "".join(f"{s.source} " for s in part.later if s.is_fixed) + part.before
        return share

    def guides(self) -> Iterator[Automaton]:
        """A state is a sentence's words and syllables."""
        sentences = len(split_sentences(f"{self.others}More"))
        words, syllables = count_words(self.others), usual_syllables(self.others)

        def say(own: tuple[int, int], stresses: tuple[str, ...], opens: bool) -> tuple | None:
            w, s = own[0] + opens, own[1] + len(stresses[0])
            more = range(not w, LONGEST - w + 1)  # words of one syllable, which lower it the most
            grades = (flesch_kincaid(sentences, words + w + n, syllables + s + n) for n in more)
            return (w, s) if s <= 2 * w + 4 and any(g <= self.range.most for g in grades) else None

        def final(own: tuple[int, int]) -> bool:
            return own[0] > 0 and self._allows(sentences, words + own[0], syllables + own[1])

        one = by_stresses((0, 0), cache(say), final, self.holds, lambda all_: ("?" * len(all_[0]),))
        yield one if self.others else by_sentence(one, EACH, self.holds)

    def _allows(self, sentences: int, words: int, syllables: int) -> bool:
        return self.range.least <= flesch_kincaid(sentences, words, syllables) <= self.range.most
