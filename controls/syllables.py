"""syllables=10 or syllables=8-10, of the text; or syllables=5,7,5, of each of its lines."""

import math
import re
from collections.abc import Iterable, Iterator

from ctrlgen import Brief, Control, InputError
from ctrlgen.constraints import Automaton
from ctrlgen.controls.count import CountControl, in_words
from ctrlgen.controls.sharing import allowance
from ctrlgen.controls.spoken import Spoken, by_stresses
from ctrlgen.text.outline import Outline, Part, Range, parts_of
from ctrlgen.text.pronunciation import spoken_words, syllable_counts, usual_syllables

PER_WORD = 1.4


class Syllables(Spoken):
    """The number of syllables. A list, such as 5,7,5, gives each line's."""

    example = "5,7,5"

    def __init__(self, *counts: int | str | Iterable[int | str]) -> None:
        """One number or range, such as 10 or "8-10"; or one for each line."""
        flat = (c for one in counts for c in (one if isinstance(one, list | tuple) else [one]))
        try:
            self.lines = [
                CountControl.parse(c) for c in re.split(r"\s*[,;/]\s*", ",".join(map(str, flat)))
            ]
        except InputError:
            raise InputError("give a number or a range, or one for each line: 5,7,5.") from None
        super().__init__(",".join(line.value for line in self.lines))
        self.range = Range(*map(sum, zip(*(line.range for line in self.lines), strict=True)))

    def measure(self, text: str) -> int:
        return usual_syllables(text)

    def brief(self) -> Brief:
        counts = ", ".join(in_words(line.least, line.most) for line in self.lines)
        return Brief.requiring(f"{counts} syllables.")

    def holds(self, text: str) -> bool:
        texts = parts_of(text, "line") if self.lines[1:] else [text]
        return len(texts) == len(self.lines) and all(
            any(line.range.nearest(n) == n for n in syllable_counts(spoken_words(own)))
            for line, own in zip(self.lines, texts, strict=True)
        )

    def outline(self) -> Outline:
        sizes = [Range(*(end / PER_WORD for end in line.range)) for line in self.lines]
        if len(sizes) == 1:
            return Outline(words=sizes[0])
        return Outline("line", Range(len(sizes), len(sizes)), part_words=[*enumerate(sizes, 1)])

    def share(self, part: Part) -> Control:
        if self.lines[1:]:
            return Syllables(self.lines[part.index].value)
        return Syllables(CountControl(*allowance(self, part)).value)

    def guides(self) -> Iterator[Automaton]:
        """A state is the counts that the text's pronunciations give."""
        least, most = self.range

        def say(counts: frozenset[int], stresses: tuple[str, ...], _: bool) -> frozenset | None:
            more = (count + len(one) for count in counts for one in stresses)
            capped = (min(n, least) if most == math.inf else n for n in more if n <= most)
            return frozenset(capped) or None

        def lengths(stresses: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(sorted({"?" * len(one) for one in stresses}))

        yield by_stresses(frozenset([0]), say, lambda at: max(at) >= least, self.holds, lengths)
