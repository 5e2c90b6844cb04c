"""How a control of the whole text shares itself out among the parts of a passage."""

import math
from typing import Protocol

import numpy as np

from ctrlgen import Control, InputError
from ctrlgen.sampling.scopes import asked_of
from ctrlgen.text.outline import Part, Range
from ctrlgen.text.tokens import Tokens

SLACK = 0.35  # of a mean part: how far the text so far may be from its share of a count


class Counting(Protocol):
    @property
    def range(self) -> Range: ...

    def measure(self, text: str) -> int: ...


def allowance(whole: Counting, part: Part) -> tuple[int, int | None]:
    """The least and the most that this part may have of a count.

    The text so far stays near its share of the total, so the last part is left a share of its own.
    """
    count, stretches, later = (
        whole.measure,
        part.stretches,
        range(part.index + 1, len(part.stretches)),
    )
    spent = sum(map(count, part.earlier)) + sum(count(stretch.separator) for stretch in stretches)
    left = np.array(whole.range) - spent
    least_later, most_later = sum((np.array(_room(whole, part, i)) for i in later), np.zeros(2))
    own = Range.common(
        [Range(left[0] - most_later, left[1] - least_later), _room(whole, part, part.index)]
    )
    if own.least > own.most:
        raise InputError(f"the {part.unit}s that are asked for cannot add up to it.")

    kept, sizes = [count(s.kept) for s in stretches], [s.words for s in stretches]
    to_come, slack = sum(sizes[i] for i in later) / sum(sizes), SLACK / sum(map(bool, sizes))
    left -= sum(kept[i] for i in later)
    least = left[0] - (to_come + slack) * max(whole.range.least - sum(kept), 0)
    if whole.range.most == math.inf:
        return math.floor(own.nearest(least)), None if own.most == math.inf else int(own.most)
    most = left[1] - max(to_come - slack, 0) * (whole.range.most - sum(kept))
    return math.floor(own.nearest(least)), math.ceil(own.nearest(most))


def _room(whole: Counting, part: Part, index: int) -> Range:
    """What a part can have of the count, by its own text and its scopes."""
    kept = whole.measure(part.stretches[index].kept)
    if part.stretches[index].is_fixed:
        return Range(kept, kept)
    scopes = () if part.stretches[index].source else asked_of(part, index)
    alike = (control.range for control in scopes if isinstance(control, type(whole)))
    return Range.common([Range(max(kept, 1)), *alike])


def is_due(place: int, places: int, part: Part) -> bool:
    """Whether one of so many phrases must be written by now. They are spread evenly, in order."""
    written = [i for i, stretch in enumerate(part.stretches) if not stretch.is_fixed]
    return part.index >= written[math.ceil((place + 0.5) / places * len(written)) - 1]


def is_elsewhere(phrase: Control, part: Part) -> bool:
    """Whether another part holds it: an earlier one, or the user's own text."""
    others = [*part.earlier, *(stretch.kept for stretch in part.later)]
    return any(phrase.check(Tokens(text)) for text in others)
