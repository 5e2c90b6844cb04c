"""Whole meaning representations to describe, with what people wrote for them."""

import random
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from ctrlgen.eval import e2e
from ctrlgen.text.tokens import detokenize

# None is in the corpus. Some hold words that mean something else there.
UNSEEN = {
    "name": [
        *("Blue Heron", "The Anchor", "Okonomi", "Rosa's Kitchen", "The Hare and Hounds", "Zest"),
        *("Little Saigon", "Maison Bleue", "The Old Forge", "Salt & Pepper", "Ember", "Number 42"),
        *("The Golden Lion", "Chez Zoë", "High Tide", "Umami House", "The Family Table", "Ivy"),
    ],
    "near": [
        *("King's College", "the railway station", "Midsummer Common", "Odeon", "Hotel Felix"),
        *("The Corn Exchange", "St Mary's Church", "Café Nero", "the Botanic Garden", "Tesco"),
    ],
    "food": [
        *("Thai", "Ethiopian", "Mexican", "Lebanese", "Korean", "Middle Eastern", "Ukrainian"),
        *("Argentinian", "vegan", "Sri Lankan", "Indonesian", "Turkish"),
    ],
}


class Meaning(NamedTuple):
    facts: dict[str, str]
    references: list[str]

    @property
    def spec(self) -> str:
        return "facts=" + ", ".join(f"{field}[{value}]" for field, value in self.facts.items())


def of_every_size(rows: Sequence[e2e.Row], count: int) -> list[Meaning]:
    """Drawn at random, from each number of facts in turn."""
    texts: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for row in rows:
        texts.setdefault(tuple(row.meaning.items()), []).append(detokenize(row.tokens))
    by_size: dict[int, list[Meaning]] = {}
    for facts in random.Random(0).sample(list(texts), len(texts)):
        by_size.setdefault(len(facts), []).append(Meaning(dict(facts), texts[facts]))
    return list(filter(None, chain(*zip_longest(*by_size.values()))))[:count]


def with_unseen_values(meanings: Sequence[Meaning]) -> list[Meaning]:
    """With other names, landmarks and cuisines, in the references too."""
    rng, renamed = random.Random(0), []
    for facts, references in meanings:
        new = {field: rng.choice(values) for field, values in UNSEEN.items() if field in facts}
        for field, value in new.items():
            references = [text.replace(facts[field], value) for text in references]
        renamed.append(Meaning(facts | new, references))
    return renamed
