"""Labels for what an E2E text says, since its row's `mr` often has more or less than that.

These rules find where a text speaks of a field, and take the value from there or from the row.
They share nothing with the judge of slot errors.
"""

import random
import re
from collections.abc import Iterator, Sequence

from ctrlgen.classifiers.training import Examples
from ctrlgen.classifiers.wording import REWORDED
from ctrlgen.eval import e2e
from ctrlgen.eval.meaning import welcomes_children
from ctrlgen.text.tokens import detokenize, tokenize

Labels = dict[str, str]

UNCLEAR = REWORDED
# The words that raise a field, and the most tokens from one to the next within a single mention.
_TOPICS = {
    "eatType": (r"coffee|caf[eé]s?|pubs?|restaurants?", 0),
    "food": (
        r"chinese|english|fast|french|indian|italian|japanese|american|asian|british|oriental"
        r"|sushi|pasta|spaghetti|(ham)?burgers?|fries|wines?|cheeses?|breakfasts?|seafood|noodles",
        0,
    ),
    "area": (r"river\w*|waterfront|city|town|cent(re|er|ral\w*)|downtown|north|outskirts", 3),
    "familyFriendly": (r"famil\w+|kids?|child\w*|adults?|ages", 2),
    "priceRange": (
        r"pric\w+|cost\w*|cheap\w*|(in)?expensive|afford\w+|budget|upscale|end|mid|range[ds]?"
        r"|£|pounds?|euros?|\w?(20|25|30)\b.*|twenty|thirty",
        5,
    ),
    "customer rating": (
        r"rat(ed|es?|ings?)|review\w*|stars?|rank\w*|scor\w+|recommended|regarded|satisfaction"
        r"|[135]|five",
        4,
    ),
}
_FIGURES = {  # the corpus has two scales for prices and for ratings
    "less than £20": ("cheap", r"\w?20|twenty"),
    "£20-25": ("moderate", r"\S*25"),
    "more than £30": ("high", r"\w?30|thirty"),
    "5 out of 5": ("high", r"5|five"),
    "3 out of 5": ("average", r"3|three"),
    "1 out of 5": ("low", r"1|one"),
}
_LEVELS = ("low", "average", "moderate", "high")
_AROUND = 3  # tokens on each side of a mention that may hold its value
JOINED, SWAPPED = 0.15, 0.03  # faulty texts made for each row


def labels_of(row: e2e.Row) -> Labels:
    text, labels = _spaced(row.tokens), {}
    for field in ("name", "near"):
        for value in [row.meaning[field]] if field in row.meaning else []:
            if count := text.count(phrase := _spaced(tokenize(value))):
                labels[field], text = value if count == 1 else UNCLEAR, text.replace(phrase, " # ")
    if "near" in row.meaning and "near" not in labels and " near " in text:
        labels["near"] = UNCLEAR  # misspelt
    words = text.split()
    for field in _TOPICS:
        if mentions := list(_mentions(words, field)):
            labels[field] = UNCLEAR if mentions[1:] else _value(field, words, mentions[0], row)
    return labels


def _mentions(words: Sequence[str], field: str) -> Iterator[slice]:
    pattern, reach = _TOPICS[field]
    places = [i for i, word in enumerate(words) if re.fullmatch(pattern, word)]
    while places:
        first = last = places.pop(0)
        while places and places[0] - last <= reach and "." not in words[last : places[0]]:
            last = places.pop(0)
        yield slice(first, last + 1)


def _value(field: str, words: list[str], mention: slice, row: e2e.Row) -> str:
    if field == "familyFriendly":
        return {True: "yes", False: "no", None: UNCLEAR}[welcomes_children(words)]
    before = words[max(mention.start - _AROUND, 0) : mention.start]
    around = _spaced([*before, *words[mention.start : mention.stop + _AROUND]])
    given, values = row.meaning.get(field, ""), e2e.values(field)
    figures = [v for v in _FIGURES if v in values and re.search(f" ({_FIGURES[v][1]}) ", around)]
    if figures:
        value = figures[-1]
        level = next((w for w in before[::-1] if w not in ("customer", "-")), "")
        if level in _LEVELS and level != _FIGURES[value][0].replace("cheap", "low"):
            return UNCLEAR  # "an average rating of 5 out of 5"
    else:
        evident = [v for v in values if v not in _LEVELS and _spaced(tokenize(v)) in around]
        if evident[1:]:
            return UNCLEAR
        value = evident[0] if evident else _FIGURES[given][0] if given in _FIGURES else given
    return value if value and _spaced(tokenize(value)) in around else value + REWORDED


def examples(rows: Sequence[e2e.Row]) -> Examples[Labels]:
    """The rows, and some with the faults that people seldom make and a sampler does."""
    rng, pairs = random.Random(0), [(row.tokens, labels_of(row)) for row in rows]
    endings = [
        e2e.Row(r.tokens[r.tokens.index("It") :], r.meaning) for r in rows if "It" in r.tokens
    ]
    short = [pair for pair in pairs if len(pair[0]) <= 24]
    for tokens, labels in rng.choices(short, k=round(JOINED * len(rows))):
        more = labels_of(ending := rng.choice(endings))
        twice = dict.fromkeys(labels.keys() & more.keys(), UNCLEAR)
        pairs.append((tokens + ending.tokens, labels | more | twice))
    both = [p for p in pairs if UNCLEAR not in (p[1].get(f, UNCLEAR) for f in ("name", "near"))]
    for tokens, labels in rng.choices(both, k=round(SWAPPED * len(rows))):
        name, near, text = labels["name"], labels["near"], detokenize(tokens)
        if name in text and near in text:
            swapped = near.join(part.replace(near, name) for part in text.split(name))
            pairs.append((tokenize(swapped), labels | {"name": UNCLEAR, "near": UNCLEAR}))
    return Examples(*zip(*pairs, strict=True))


def _spaced(tokens: Sequence[str]) -> str:
    return f" {' '.join(tokens).lower()} "
