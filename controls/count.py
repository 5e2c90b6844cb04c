"""What the controls that count have in common: a number, or a range that may be open at one end."""

import math
import re
from numbers import Integral
from types import EllipsisType
from typing import Self

from ctrlgen import Brief, Control, InputError
from ctrlgen.control import Composition
from ctrlgen.controls.sharing import allowance
from ctrlgen.text.outline import Outline, Part, Range

_NUMBER = r"(\d{1,9})(?:[.,]0+(?<!000))?"  # a spreadsheet may have made 12 into 12.0
_RANGE = re.compile(rf"(?:{_NUMBER})?\s*(-|–|\.\.|to)?\s*(?:{_NUMBER})?", re.IGNORECASE)


def in_words(least: int, most: int | None) -> str:
    if most is None:
        return f"At least {least}"
    return (
        f"Exactly {most}"
        if least == most
        else f"{least} to {most}"
        if least > 1
        else f"At most {most}"
    )


class CountControl(Control):
    purpose = "Size"
    unit: str  # what it counts, in the plural
    per_word = 1.0  # about how many of what it counts go to a word

    def __init__(self, least: int | None, most: int | EllipsisType | None = ...) -> None:
        """Exactly `least`, or from `least` to `most`. None leaves that end open."""
        most = least if most is ... else most
        bounds = [bound for bound in (least, most) if bound is not None]
        if not bounds or not all(isinstance(b, Integral) and b >= 1 for b in bounds):
            raise InputError(f"give a whole number from 1 up, as in {self.name}={self.example}.")
        if bounds != sorted(bounds):
            raise InputError(f"the range runs backwards. Write {most}-{least}.")
        super().__init__(str(least) if least == most else f"{least or ''}-{most or ''}")
        self.least, self.most = least or 1, most

    @classmethod
    def parse(cls, value: str) -> Self:
        match = _RANGE.fullmatch(value)
        if not match or (match[3] and not match[2]):
            raise InputError("give a number, such as 12, or a range, such as 8-12, 8- or -12.")
        least, most = (int(number) if number else None for number in (match[1], match[3]))
        return cls(least, most if match[2] else least)

    def brief(self) -> Brief:
        return Brief.requiring(f"{in_words(self.least, self.most)} {self.unit}.")

    def is_exceeded_by(self, text: str) -> bool:
        return self.most is not None and self.measure(text) > self.most

    def measure(self, text: str) -> int:
        raise NotImplementedError

    @property
    def range(self) -> Range:
        return Range(self.least, self.most or math.inf)

    def holds(self, text: str) -> bool:
        return self.least <= self.measure(text) <= self.range.most

    def outline(self) -> Outline:
        return Outline(words=Range(self.least / self.per_word, self.range.most / self.per_word))

    def share(self, part: Part) -> Control:
        least, most = allowance(self, part)
        share = type(self)(least if least > 1 or not most else None, most)
        return share * self.weight if most or least > 1 else Composition()

    def one_more(self, count: int) -> int | None:
        """With no upper bound, counting can stop at the lower one."""
        if self.most is None:
            return min(count + 1, self.least)
        return count + 1 if count < self.most else None
