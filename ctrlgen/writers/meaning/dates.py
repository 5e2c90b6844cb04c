"""The dates in a text: "March 12th" is "12 March", and "before" it is not "after" it."""

import re
from dataclasses import dataclass

_MONTH = (
    r"(?:january|february|april|june|july|september|october|november|december"
    # These are ordinary words too, so they need their capitals, and "May I" is no date.
    r"|(?-i:March|August|Sept|Jan|Feb|Mar|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec"
    r"|May(?! (?:I|we|you|your|the|contain|cause)\b)))\b"
)
_WEEKDAY = (
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?-i:Mon|Tues?|Wed|Thu(?:rs)?|Fri|Sat))\b"
)
_PERIOD = r"(?:day|week(?:end)?|month|quarter|year|spring|summer|autumn|winter)\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?=(?:st|nd|rd|th)?\b(?![:,.]\d))"
_DATE = re.compile(
    r"\b(?:(?:(?P<before>before|by|until|till|prior to|no later than)|(?P<after>after|from|since))"
    r" (?:the )?)?(?P<words>"
    rf"(?P<day>{_DAY})(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH}|march\b|may\b(?! \w))"
    rf"|(?P<month_first>{_MONTH})(?:\.? (?:the )?(?P<day_last>{_DAY})(?:st|nd|rd|th)?)?"
    rf"|(?:(?P<which>next|last) )?(?P<weekday>{_WEEKDAY})"
    rf"|(?P<relative>(?:next|last|this|same|following|previous)[ -]{_PERIOD}"
    r"|(?:today|tonight|tomorrow|yesterday|noon|midday|midnight)\b))",
    re.IGNORECASE,
)
_SYNONYMS = {"following": "next", "previous": "last", "midday": "noon"}


@dataclass(frozen=True)
class Date:
    words: str
    span: tuple[int, int]
    parts: frozenset[str]  # such as {"12", "mar"}
    bound: str  # "before", "after" or ""

    def restates(self, source: "Date") -> bool:
        return self.parts == source.parts and {self.bound, source.bound} != {"before", "after"}


def dates_in(text: str) -> list[Date]:
    """`text` is `plain`. A year or a time of day is a number."""
    return [_date(match) for match in _DATE.finditer(text)]


def _date(match: re.Match[str]) -> Date:
    name = match["month"] or match["month_first"] or match["weekday"] or ""
    day = (match["day"] or match["day_last"] or "").lstrip("0")
    parts = [name[:3], day, match["which"] or "", *re.split("[ -]", match["relative"] or "")]
    folded = frozenset(_SYNONYMS.get(part.lower(), part.lower()) for part in parts if part)
    bound = "before" if match["before"] else "after" if match["after"] else ""
    return Date(match["words"], match.span("words"), folded, bound)
