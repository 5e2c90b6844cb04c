"""How many parts a passage gets, and about how many words each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ctrlgen.bundle import Bundle
from ctrlgen.control import Control
from ctrlgen.errors import InputError, quoted
from ctrlgen.passages.outline import EACH, Outline, Range, Stretch, Unit, covers

MOST_WORDS, MOST_PARTS = 500, 100
USUAL = {"sentence": 14, "line": 7}  # words, unless the model's own texts are shorter
SEPARATORS = {"sentence": " ", "line": "\n"}


@dataclass(frozen=True)
class Sizing:
    """The outlines of a request's controls, together."""

    unit: Unit
    parts: Range
    words: Range
    part_words: Sequence[tuple[int, Range]]
    usual: float
    own: Sequence[Stretch]  # the user's own text, if the parts are cut from one

    @classmethod
    def of(cls, outlines: Mapping[Control, Outline], bundle: Bundle) -> Self:
        _refuse_contradictions(outlines)
        found = outlines.values()
        unit: Unit = next((outline.unit for outline in found if outline.unit), "sentence")
        shares = bundle.corpus.length_shares(bundle.max_length)
        usual = min(USUAL[unit], float(shares @ np.arange(len(shares))) - 1)
        cuts = [outline.cut for outline in found if outline.cut]
        return cls(
            unit,
            Range.common([Range(1, MOST_PARTS), *(outline.parts for outline in found)]),
            Range.common(outline.words for outline in found if not outline.cut),
            [item for outline in found for item in outline.part_words],
            next((outline.usual for outline in found if outline.usual), max(usual, 1)),
            cuts[0](unit, bundle.max_length) if cuts else (),
        )

    def stretches(self, rng: np.random.Generator) -> Sequence[Stretch]:
        """The parts are as alike in size as their own controls allow."""
        if self.own:
            return self.own
        ranges = self._ranges(int(rng.choice(self._counts())))
        total = self.words.nearest(sum(own.nearest(self.usual) for own in ranges))
        levels = np.arange(1, MOST_WORDS, 0.25)
        sizes = levels[:, None].clip(*np.transpose(ranges))
        best = sizes[np.abs(sizes.sum(1) - total).argmin()].tolist()
        return [Stretch(SEPARATORS[self.unit] * (i > 0), size) for i, size in enumerate(best)]

    def _counts(self) -> list[int]:
        """Those that leave the parts nearest their usual size. An open range gets its least."""
        least, most = map(int, self.parts)
        most = most if most < MOST_PARTS or self.words.least else least

        def strain(count: int) -> tuple[float, float]:
            ranges = self._ranges(count)
            shortest, longest = map(sum, zip(*ranges, strict=True))
            usual = sum(own.nearest(self.usual) for own in ranges)
            lacking = max(shortest - self.words.most, self.words.least - longest, 0)
            return lacking, abs(math.log(self.words.nearest(usual) / usual))

        strains = {count: strain(count) for count in range(least, most + 1)}
        best = [count for count in strains if strains[count] == min(strains.values())]
        return best if most < MOST_PARTS or self.words.most < math.inf else best[:1]

    def _ranges(self, count: int) -> list[Range]:
        return [
            Range.common([Range(1), *(r for at, r in self.part_words if covers(at, i, count))])
            for i in range(count)
        ]


def _refuse_contradictions(outlines: Mapping[Control, Outline]) -> None:
    for one, mine in outlines.items():
        if mine.words.least > MOST_WORDS or mine.parts.least > MOST_PARTS:
            raise InputError(
                f"{quoted(one.spec)} is too long: a text has at most {MOST_WORDS} words, "
                f"in at most {MOST_PARTS} sentences or lines."
            )
        for other, theirs in outlines.items():
            if one is not other and (reason := _contradiction(mine, theirs)):
                raise InputError(
                    f"{quoted(one.spec)} contradicts {quoted(other.spec)}: {reason}. "
                    "Change or drop one."
                )


def _contradiction(one: Outline, other: Outline) -> str | None:
    if one.unit and other.unit and one.unit != other.unit:
        return "a text is written either in sentences or in lines"
    if one.parts.least > other.parts.most:
        return f"it needs {one.parts.least} {other.unit}s, and there are at most {other.parts.most}"
    if one.cut and other.cut:
        return "each gives a text of its own"
    if any(at == EACH and one.parts.least * r.least > MOST_WORDS for at, r in other.part_words):
        return f"a text has at most {MOST_WORDS} words"
    return None
