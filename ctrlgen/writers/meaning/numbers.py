"""The numbers in a text, each with its unit and bound: "under thirty days" is "< 30 days"."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
# These words are often not counts. They can restate a number, but adding or dropping one is fine.
_LOOSE = {word: Decimal(value) for value, word in enumerate(_ORDINALS.split(), 1)}
_LOOSE |= dict.fromkeys(("a", "an", "one", "single", "once"), Decimal(1))
_LOOSE |= dict.fromkeys(("twice", "double", "both", "pair", "couple"), Decimal(2))

# Each unit, as a pattern for its spellings.
_UNITS = {
    "dollar": r"\$|dollars?|usd",
    "pound": r"£|pounds?|gbp|lbs?",
    "euro": r"€|euros?|eur",
    "yen": r"¥|yen",
    "rupee": r"₹|rupees?",
    "cent": r"cents?|pence",
    "percent": r"%|per ?cent",
    "am": r"a\.m\.?|am|(?:o'clock )?in the morning",
    "pm": r"p\.m\.?|pm|(?:o'clock )?in the (?:afternoon|evening)",
    "second": r"seconds?|secs?",
    "minute": r"minutes?|mins?",
    "hour": r"hours?|hrs?|h",
    "working day": r"(?:working|business) days?",
    "day": r"days?",
    "week": r"weeks?|wks?",
    "month": r"months?",
    "year": r"years?|yrs?",
    "mm": r"mm|millimet(?:re|er)s?",
    "cm": r"cm|centimet(?:re|er)s?",
    "metre": r"m|met(?:re|er)s?",
    "km": r"km|kilomet(?:re|er)s?",
    "inch": r"inch(?:es)?",
    "foot": r"ft|foot|feet",
    "mph": r"mph|miles (?:an|per) hour",
    "mile": r"miles?",
    "mg": r"mg|milligrams?",
    "gram": r"g|grams?",
    "kg": r"kg|kilo(?:gram)?s?",
    "ounce": r"oz|ounces?",
    "tonne": r"tonnes?|tons?",
    "ml": r"ml|millilit(?:re|er)s?",
    "litre": r"l|lit(?:re|er)s?",
    "celsius": r"° ?c|degrees c(?:elsius)?",
    "fahrenheit": r"° ?f|degrees f(?:ahrenheit)?",
    "degree": r"°|degrees?",
    "mb": r"mb|megabytes?",
    "gb": r"gb|gigabytes?",
    "tb": r"tb|terabytes?",
    "watt": r"w|watts?",
    "volt": r"v|volts?",
}
_UPPER = (
    r"under|below|(?:less|fewer|younger|shorter|lower) than|at most|max(?:imum)?\.?|<|≤"
    r"|(?<!is going )(?<!be going )(?<!are going )up to"  # a price that is going up to 5 will be 5
    r"|(?:no|not) (?:more|longer|older) than|within"
)
_LOWER = (
    r"over|above|(?:more|longer|older|greater|higher) than|at least|min(?:imum)?\.?|>|≥"
    r"|(?:no|not) (?:less|fewer|younger) than|exceed(?:s|ing)?|in excess of|beyond"
)
_WORD = rf"(?:{'|'.join([*_VALUES, *_SCALES])})\b"
_NUMBER = re.compile(
    rf"""
    (?:(?<!\w)(?:(?P<upper>{_UPPER})|(?P<lower>{_LOWER}))
       (?:\ (?:the|a|age|of|period|total))*\ ?)?
    (?P<words>
      (?P<minus>(?<![\w%])-|\bminus\ )?(?P<currency>[$£€¥₹]\ ?)?
      (?:(?<![^\W_])(?P<digits>\d+(?:,\d{{3}}(?!\d))*(?:[.,:/]\d+)*|\.\d+)(?:st|nd|rd|th|s\b)?
         (?P<scale>\ (?:{"|".join(_SCALES)})\b|k\b|bn\b|(?(currency)m\b|(?!)))?
       |\b(?P<spelt>{_WORD}(?:(?:[ -]|(?<=hundred)\ and\ ){_WORD})*)
       |\b(?P<loose>{"|".join(_LOOSE)})\b)
      (?P<plus>\+)?
      (?:[ -]?(?P<unit>{"|".join(_UNITS.values()).replace(" ", "[ ]")})(?![^\W_]))?
    )
    (?:(?:\ old)?\ (?:or|and)\ (?:(?P<or_less>less|fewer|under|below|younger)
                       |(?P<or_more>more|over|above|older|up))\b(?!\ (?:than|the|to|\d)))?
    """.replace(_UPPER, _UPPER.replace(" ", "[ ]")).replace(_LOWER, _LOWER.replace(" ", "[ ]")),
    re.VERBOSE | re.IGNORECASE,
)
_SPAN = re.compile(r"(?im)within|over .*(?:month|year)s$|at least .*(?:minute|hour|day|week)s$")
_STRICT = re.compile(r"(?i)under|below|over|above|\w+ than|[<>]|exceed|in excess|beyond")
# A bound that stands apart from its number: "the minimum that you can send is $20", "$20 minimum".
_BEFORE = re.compile(r"(?i)\b(min|max)imum\b[^.;,\d]{0,60}(?: is| are| of| will be|:) $")
_AFTER = re.compile(r"(?i) (min|max)imum\b")
_RANGE = re.compile(r" ?- ?| (?:to|and|or) ")


@dataclass(frozen=True)
class Number:
    words: str
    span: tuple[int, int]
    value: Decimal | str  # a string for 14:35 or 1.2.3
    unit: str
    bound: str  # "upper", "lower" or ""
    loose: bool

    def restates(self, source: "Number") -> bool:
        """Whether this says what `source` does. An age may gain or lose "years"."""
        units, bounds = {self.unit, source.unit}, {self.bound, source.bound}
        same_unit = len(units) == 1 or units in ({"", "year"}, {"degree", "celsius"})
        # A stretch of time often has no real bound: "within 3 days", "over ten years".
        spans = "" in bounds and _SPAN.search(f"{self.words}\n{source.words}")
        # "Over 16" leaves out 16, and "16 or older" does not.
        alike = len(bounds) == 1 and self.is_strict == source.is_strict
        return self.value == source.value and same_unit and (alike or bool(spans))

    @property
    def is_strict(self) -> bool:
        return bool(_STRICT.match(self.words))


def numbers_in(text: str) -> list[Number]:
    """`text` is `plain`. Digits inside a name, as in B12, are not a number."""
    numbers = [_number(match) for match in _NUMBER.finditer(text)]
    for i in range(len(numbers) - 1):  # in "3 to 5 days" and "$3-5", the unit is of both
        a, b = numbers[i : i + 2]
        if not (a.loose or b.loose) and _RANGE.fullmatch(text, a.span[1], b.span[0]):
            numbers[i] = replace(a, unit=a.unit or b.unit)
            numbers[i + 1] = replace(b, unit=b.unit or a.unit)
    return numbers


def _number(match: re.Match[str]) -> Number:
    spelling = (match["currency"] or match["unit"] or "").strip().lower()
    unit = next((unit for unit, forms in _UNITS.items() if re.fullmatch(forms, spelling)), "")
    lower = match["lower"] or match["plus"] or match["or_more"]
    bound = "upper" if match["upper"] or match["or_less"] else "lower" if lower else ""
    before = match.string[max(match.start() - 80, 0) : match.start()]
    apart = _BEFORE.search(before) or _AFTER.match(match.string, match.end())
    if apart and not (bound or match["loose"]):
        bound = "upper" if apart[1].lower() == "max" else "lower"
    word = (match["loose"] or match["spelt"] or "").lower()
    loose = word in _LOOSE and not (unit and (bound or word == "one"))
    return Number(match[0], match.span(), _value(match), unit, bound, loose)


def _value(match: re.Match[str]) -> Decimal | str:
    sign = -1 if match["minus"] else 1
    if match["loose"]:
        return _LOOSE[match["loose"].casefold()]
    if match["spelt"]:
        return Decimal(sign * _spelt(re.split("[ -]", match["spelt"].casefold())))
    digits = re.sub(r",(?=\d{3}(?!\d))|:00$", "", match["digits"])
    if not re.fullmatch(r"\d*\.?\d+", digits) or len(digits) > 20:
        return digits.lstrip("0")
    scales = _SCALES | {"k": 10**3, "m": 10**6, "bn": 10**9, "": 1}
    return sign * Decimal(digits) * scales[(match["scale"] or "").strip().casefold()]


def _spelt(words: list[str]) -> int:
    total = group = 0
    for word in words:
        if word in ("dozen", "hundred"):
            group = min(group or 1, 999) * _SCALES[word]
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
