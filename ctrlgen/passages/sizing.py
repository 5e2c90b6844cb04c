"""How many parts a passage gets, and about how many words each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, starmap
from typing import Self

import numpy as np

from ctrlgen.bundle import Bundle
from ctrlgen.control import Control
from ctrlgen.errors import InputError, quoted
from ctrlgen.text.outline import EACH, Outline, Range, Stretch, Unit, covers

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
    own: Sequence[Stretch]  # the user's own text. Each stretch with no source may become several

    @classmethod
    def of(cls, outlines: Mapping[Control, Outline], bundle: Bundle) -> Self:
        _refuse_contradictions(outlines)
        found = outlines.values()
        unit: Unit = next((outline.unit for outline in found if outline.unit), "sentence")
        shares = bundle.corpus.length_shares(bundle.max_length)
        usual = min(USUAL[unit], float(shares @ np.arange(len(shares))) - 1)
        cuts = [outline.cut for outline in found if outline.cut]
        own = list(cuts[0](unit)) if cuts else [Stretch("", 1)]
        return cls(
            unit,
            Range.common(
                [Range(1, max(MOST_PARTS, len(own))), *(outline.parts for outline in found)]
            ),
            Range.common(outline.words for outline in found if not outline.cut),
            [item for outline in found for item in outline.part_words],
            next((outline.usual for outline in found if outline.usual), max(usual, 1)),
            own,
        )

    @property
    def has_free_stretch(self) -> bool:
        return not all(stretch.source for stretch in self.own)

    def stretches(self, rng: np.random.Generator) -> Sequence[Stretch]:
        """The free ones are as alike in size as their own controls allow."""
        stretches = self._spread(int(rng.choice(self._counts())))
        ranges = self._ranges(stretches)
        total = self.words.nearest(sum(own.nearest(self.usual) for own in ranges))
        sizes = np.arange(1, MOST_WORDS, 0.25)[:, None].clip(*np.transpose(ranges))
        best = sizes[np.abs(sizes.sum(1) - total).argmin()].tolist()
        return [
            s if s.source else s._replace(words=n) for s, n in zip(stretches, best, strict=True)
        ]

    def _counts(self) -> list[int]:
        """The numbers of parts that fit the word counts, with parts nearest their usual size.

        If neither the parts nor the words have an upper limit, only the smallest is returned.
        """
        needed = sum(bool(stretch.source or stretch.words) for stretch in self.own)
        possible = Range(needed, math.inf if self.has_free_stretch else needed)
        least, most = map(int, Range.common([self.parts, possible]))
        if least > most:
            raise InputError(
                f"your text has {needed} {self.unit}s, and the controls ask for "
                f"{'more' if least > needed else 'fewer'}. It is written a {self.unit} at a time."
            )
        most = most if most < MOST_PARTS or self.words.least else least

        def strain(count: int) -> tuple[float, float]:
            ranges = self._ranges(self._spread(count))
            shortest, longest = map(sum, zip(*ranges, strict=True))
            usual = sum(own.nearest(self.usual) for own in ranges)
            lacking = max(shortest - self.words.most, self.words.least - longest, 0)
            return lacking, abs(math.log(self.words.nearest(usual) / usual))

        strains = {count: strain(count) for count in range(least, most + 1)}
        best = [count for count in strains if strains[count] == min(strains.values())]
        return best if most < MOST_PARTS or self.words.most < math.inf else best[:1]

    def _spread(self, count: int) -> list[Stretch]:
        """So many stretches. Those beyond the text's own are shared among its free ones."""
        times = [int(bool(stretch.source or stretch.words)) for stretch in self.own]
        free = [i for i, stretch in enumerate(self.own) if not stretch.source]
        for i in islice(cycle(reversed(free)), count - sum(times)):
            times[i] += 1
        more = Stretch(SEPARATORS[self.unit], 1)
        return [more if i else s for s, n in zip(self.own, times, strict=True) for i in range(n)]

    def _ranges(self, stretches: Sequence[Stretch]) -> list[Range]:
        """Of each one's words."""

        def of(index: int, stretch: Stretch) -> Range:
            if stretch.source:
                return Range(*[len(stretch.kept.split()) + stretch.words] * 2)
            asked = (own for at, own in self.part_words if covers(at, index, len(stretches)))
            return Range.common([Range(1), *asked])

        return list(starmap(of, enumerate(stretches)))


def _refuse_contradictions(outlines: Mapping[Control, Outline]) -> None:
    for one, mine in outlines.items():
        words = len(one.value.split()) if mine.cut else mine.words.least
        if words > MOST_WORDS or mine.parts.least > MOST_PARTS:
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
