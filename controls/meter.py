"""meter=iambic or meter=01001001: each line's stresses, where 1 is a stressed syllable."""

import re
from collections.abc import Iterable, Iterator

from ctrlgen import Brief, Control, InputError
from ctrlgen.constraints import Automaton
from ctrlgen.controls.spoken import Spoken, by_stresses
from ctrlgen.controls.syllables import PER_WORD
from ctrlgen.text.outline import EACH, Outline, Part, Range, parts_of
from ctrlgen.text.pronunciation import spoken_words

FEET = {"iambic": "01", "trochaic": "10", "anapestic": "001", "dactylic": "100"}
LINES = {"dimeter": 2, "trimeter": 3, "tetrameter": 4, "pentameter": 5, "hexameter": 6}
USUAL = {2: 4, 3: 3}  # feet in a line whose size is not given, by the syllables of a foot


class Meter(Spoken):
    """Each line's stresses: iambic, trochaic, anapestic, dactylic, or as in 01001001."""

    example = "iambic"

    def __init__(self, meter: str) -> None:
        super().__init__(" ".join(str(meter).lower().split()))
        foot, _, line = self.value.partition(" ")
        self.repeats = foot in FEET and not line  # and a line may end anywhere in a foot
        if foot in FEET and (not line or line in LINES):
            self.pattern = FEET[foot] * LINES.get(line, 1)
        elif re.fullmatch("[01 ]{1,100}", self.value):
            self.pattern = self.value.replace(" ", "")
        else:
            raise InputError(
                f"give one of {', '.join(FEET)}, alone or as in iambic pentameter; or a line's "
                "stresses, as in 01001001."
            )

    def brief(self) -> Brief:
        return (
            Brief.requiring(f"About {len(self.pattern)} syllables.")
            if not self.repeats
            else Brief()
        )

    def holds(self, text: str) -> bool:
        lines = parts_of(text, "line")
        return bool(lines) and all(map(self._scans, lines))

    def outline(self) -> Outline:
        words = Range() if self.repeats else Range(*[len(self.pattern) / PER_WORD] * 2)
        return Outline("line", part_words=[(EACH, words)])

    def share(self, part: Part) -> Control:
        """Lines whose size no control gives are all of one length."""
        outlines = [control.outline() for control in part.request]
        sizes = [*(o.words for o in outlines), *(r for o in outlines for _, r in o.part_words)]
        is_free = self.repeats and set(sizes) == {Range()}
        return Meter(self.pattern * USUAL[len(self.pattern)]) if is_free else self

    def guides(self) -> Iterator[Automaton]:
        yield by_stresses(frozenset([0]), self._after, self._ends, self.holds, lambda all_: all_)

    def _scans(self, line: str) -> bool:
        places: frozenset[int] | None = frozenset([0])
        for word in spoken_words(line):
            places = places and self._after(places, word.stresses)
        return bool(places and self._ends(places))

    def _after(
        self, places: Iterable[int], stresses: tuple[str, ...], _: bool = True
    ) -> frozenset[int] | None:
        """The places in the pattern that a word leads to. A repeating one counts from 1."""
        size, ends = len(self.pattern), set[int]()
        for place in places:
            for word in stresses:
                due = (self.pattern * (len(word) + 1 if self.repeats else 1))[place:][: len(word)]
                if len(due) == len(word) and all(
                    s in ("?", d) for s, d in zip(word, due, strict=True)
                ):
                    ends.add((place + len(word) - 1) % size + 1)
        return frozenset(ends) or None

    def _ends(self, places: frozenset[int]) -> bool:
        return max(places) > 0 if self.repeats else len(self.pattern) in places
