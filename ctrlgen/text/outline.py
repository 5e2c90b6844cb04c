"""What controls say of a passage before it is written, and what they are told of each part."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ctrlgen.text.sentences import split_sentences

Unit = Literal["sentence", "line"]
EACH, LAST = 0, -1  # positions of parts, which otherwise count from 1


class Range(NamedTuple):
    least: float = 0
    most: float = math.inf

    @classmethod
    def common(cls, ranges: Iterable["Range"]) -> "Range":
        """What they all hold. If that is nothing, it runs backwards."""
        leasts, mosts = zip(cls(), *ranges, strict=True)
        return cls(max(leasts), min(mosts))

    def nearest(self, number: float) -> float:
        return min(max(number, self.least), self.most)


class Stretch(NamedTuple):
    """The place of one part in a passage."""

    separator: str  # what is printed before it
    words: float  # about how many are to be written there. With 0 and no source, it is optional
    source: str = ""  # the user's own text there
    kept: str = ""  # as much of that as must come back

    @property
    def is_fixed(self) -> bool:
        return bool(self.source) and self.source == self.kept

    @property
    def is_rewritten(self) -> bool:
        return bool(self.source) and not self.kept


class Outline(NamedTuple):
    """What a control says of a text's size and parts. Every field may be left out."""

    unit: Unit | None = None  # with one, the text is written a part at a time
    parts: Range = Range(1)
    words: Range = Range()  # an estimate, by which the number of parts is chosen
    part_words: Sequence[tuple[int, Range]] = ()  # the same, for the parts at these positions
    usual: float | None = None  # the words that a part is best given
    cut: Callable[[Unit], Iterable[Stretch]] | None = None  # the user's own text, by this unit


@dataclass(frozen=True)
class Part:
    """The sentence or line that is to be written next."""

    unit: Unit
    stretches: Sequence[Stretch]  # of the whole passage
    earlier: Sequence[str]  # the parts before it
    request: Sequence[Any]  # its controls, set up on the model
    writable: Callable[[], Sequence[str]]  # the model's words that the request does not ban

    @property
    def index(self) -> int:
        """From 0."""
        return len(self.earlier)

    @property
    def stretch(self) -> Stretch:
        return self.stretches[self.index]

    @property
    def before(self) -> str:
        """The text so far, with the space or line break that leads to this part."""
        return printed(self.stretches, [*self.earlier, ""])

    @property
    def later(self) -> Sequence[Stretch]:
        return self.stretches[self.index + 1 :]

    @property
    def is_last(self) -> bool:
        """Whether nothing is written after it. The user's own text may still follow."""
        return all(stretch.is_fixed for stretch in self.later)


def covers(position: int, index: int, count: int) -> bool:
    """Whether a position names the part at this index, among so many."""
    return position in (EACH, index + 1, index - count)


def printed(stretches: Sequence[Stretch], parts: Sequence[str]) -> str:
    return "".join(s.separator + part for s, part in zip(stretches, parts, strict=False))


def parts_of(text: str, unit: Unit) -> list[str]:
    """Its sentences, or its lines that are not blank."""
    if unit == "sentence":
        return split_sentences(text)
    return [line.strip() for line in text.splitlines() if line.strip()]
