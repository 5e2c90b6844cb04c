"""Rules that read which facts an E2E description states. They take no part in generating.

Each rule blanks out what it has read, so that "Raja Indian Cuisine" is not also Indian food.
"""

import re
import unicodedata
from collections.abc import Iterable

Fact = tuple[str, str]  # a field and its value

_PRICE = r"(?:pric\w+|cost\w*|budget)"
_RATING = r"(?:rat(?:ed|ings?|es?)|review\w*|rank\w+|scor\w+|regarded|recommended|satisfaction)"
_LOW = r"(?:low\w*|poor\w*|bad\w*|(?:below|less than) average)"
_MIDDLE = r"(?:average\w*|moderate\w*|mid\w*|medium|decent\w*|reasonabl\w+|fair\w*|okay|ok)"
_HIGH = r"(?:high\w*|(?:above|more than) average|excellent\w*|great|top|well|good|perfect)"
_LEVELS = {
    ("priceRange", _PRICE): {"cheap": _LOW, "high": _HIGH, "moderate": _MIDDLE},
    ("customer rating", _RATING): {"low": _LOW, "high": _HIGH, "average": _MIDDLE},
}
# Words that may stand between a level and what it is the level of.
_BEFORE = r"(?: (?:customers?|consumer|overall|in|end|range|level|star|to|approval|service))*"
_AFTER = rf"(?: (?!and\b|but\b|with\b|{_PRICE}|{_RATING})\w+){{0,5}}?"
_OF_FIVE = r"(?:(?: stars?)? (?:out )?of (?:5|five)(?: stars?)?| stars?)(?: rat\w+)?"
_CHILDREN = r"(?:famil(?:y|ies)|kids?|child(?:ren)?s?)"
_NO = r"(?:not|no|non|nor|never|without|unsuitable)"
_SAME_CLAUSE = r"(?: (?!but\b|and\b|although\b)\w+)"

# In order: the more particular wording of two that overlap comes first.
_RULES: list[tuple[Fact, str]] = [
    *(
        (("customer rating", f"{n} out of 5"), rf"(?:{n}|{word}){_OF_FIVE}")
        for n, word in [(1, "one"), (3, "three"), (5, "five")]
    ),
    (
        ("priceRange", "£20-25"),
        r"(?:£ )?(?:20|twenty) (?:pounds )?(?:to |and )?(?:£ )?(?:25|twenty five)",
    ),
    (("priceRange", "less than £20"), r"(?:£ )?(?:20|twenty)"),
    (("priceRange", "more than £30"), r"(?:£ )?(?:30|thirty)"),
    (("priceRange", "high"), r"not (?:very |too |a )?cheap"),
    (("priceRange", "cheap"), r"cheap\w*|inexpensive\w*|affordabl\w+|not (?:very |too )?expensive"),
    (("priceRange", "high"), r"expensive\w*|pricey|costly|upscale|high end"),
    *(
        ((field, value), form.format(level=level, topic=topic, before=_BEFORE, after=_AFTER))
        for form in ("{level}{before} {topic}", "{topic}{after} {level}")
        for (field, topic), levels in _LEVELS.items()
        for value, level in levels.items()
    ),
    (("priceRange", "moderate"), r"mid range"),
    (("familyFriendly", "no"), rf"{_NO}(?! only| far){_SAME_CLAUSE}{{0,6}}? {_CHILDREN}"),
    (("familyFriendly", "no"), rf"{_CHILDREN} (?:free|unfriendly|at home|(?:are |is )?not)"),
    (("familyFriendly", "yes"), rf"{_CHILDREN}|all ages"),
    (("familyFriendly", "no"), r"adults? only|only adults|adult|for adults(?! as well| too| and)"),
    (
        ("area", "city centre"),
        r"(?:city|town) cent(?:re|er)|cent(?:re|er) of (?:the )?(?:city|town)",
    ),
    (("area", "riverside"), r"river\w*|waterfront"),
    (("eatType", "coffee shop"), r"coffee(?: ?(?:shop|house)s?)?|cafes?"),
    (("eatType", "pub"), r"pubs?"),
    (("eatType", "restaurant"), r"restaurants?"),
    (("food", "Fast food"), r"fast food"),
    (("food", "English"), r"english|british(?! pounds)"),
    (("food", "Japanese"), r"japanese|sushi"),
    *((("food", name), name.lower()) for name in ("Chinese", "French", "Indian", "Italian")),
]


def stated(text: str, verbatim: Iterable[Fact]) -> list[Fact]:
    """A fact for each mention. `verbatim` has the names and other values to find as they are."""
    names = sorted(verbatim, key=lambda fact: -len(fact[1]))
    rules = [(fact, re.escape(_plain(fact[1]).removeprefix("the "))) for fact in names]
    text, facts = _plain(text), []
    for fact, pattern in rules + _RULES:
        text, count = re.subn(rf"(?<!\w)(?:{pattern})(?!\w)", "#", text)
        facts += [fact] * count
    return facts


def _plain(text: str) -> str:
    """Words, £ and the marks that end a clause, in lower case and without accents."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    text = re.sub(r"n['’]t\b|(?<=can)not\b", " not", text)
    return " ".join(re.findall(r"\d+|[^\W\d]+|[£.,;]", text))
