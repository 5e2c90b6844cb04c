"""A toy grammar, small enough for a tiny model to learn in seconds.

The verb agrees with its subject across an optional phrase, so single words are not enough.
"""

import random
import re

from ctrlgen.classifiers.charts import Chart
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.classifiers.parser import ChartParser
from ctrlgen.classifiers.tagger import Tagger
from ctrlgen.classifiers.training import Examples, train_classifier

WORDS = {
    "DET": ["the"],
    "NUM": ["two", "three"],
    "ADJ": ["red", "old", "shy"],
    "NOUN": ["cat", "dog", "bird", "cats", "dogs", "birds", "home", "school"],
    "VERB": ["sleeps", "sings", "sleep", "sing"],
    "ADP": ["at"],
    "ADV": ["often", "badly"],
    "PUNCT": ["."],
}
TAG = {word: tag for tag, words in WORDS.items() for word in words}
_ADJ, _PLACE = "((red|old|shy) )?", "(at (home|school) )?"
_GRAMMAR = re.compile(
    rf"(the {_ADJ}(cat|dog|bird) {_PLACE}(sleeps|sings)"
    rf"|(the|two|three) {_ADJ}(cats|dogs|birds) {_PLACE}(sleep|sing))( often| badly)? \."
)


def sentence(rng):
    plural = rng.random() < 0.5
    return [
        rng.choice(["the", "two", "three"]) if plural else "the",
        *[rng.choice(WORDS["ADJ"])] * rng.randint(0, 1),
        rng.choice(["cat", "dog", "bird"]) + "s" * plural,
        *["at", rng.choice(["home", "school"])] * rng.randint(0, 1),
        rng.choice(["sleep", "sing"]) + "s" * (not plural),
        *[rng.choice(WORDS["ADV"])] * rng.randint(0, 1),
        ".",
    ]


def corpus(size, seed=0):
    rng = random.Random(seed)
    return [sentence(rng) for _ in range(size)]


def tags(tokens):
    return [TAG[token] for token in tokens]


def meaning(tokens):
    animals = [token.rstrip("s") for token in tokens if token.rstrip("s") in ("cat", "dog", "bird")]
    places = [token for token in tokens if token in ("home", "school")]
    return {
        field: found[0] for field, found in [("animalKind", animals), ("place", places)] if found
    }


def chart(tokens):
    """The parse of a grammatical sentence."""
    noun, verb, end = tags(tokens).index("NOUN") + 1, tags(tokens).index("VERB") + 1, len(tokens)
    labels = {(1, end): "S", (1, noun): "NP", (verb, end - 1): "VP"}
    if "at" in tokens:
        labels |= {(1, noun + 2): "NP", (noun + 1, noun + 2): "PP", (noun + 2, noun + 2): "NP"}
    return Chart(end, labels)


CLASSIFIERS = {
    "pos": (Tagger, tags),
    "semantic": (FieldClassifier, meaning),
    "parser": (ChartParser, chart),
}


def add_classifiers(bundle, parts, training, trunk, names=CLASSIFIERS):
    for name in names:
        kind, label = CLASSIFIERS[name]
        examples = (Examples(part, [label(tokens) for tokens in part]) for part in parts)
        train_classifier(bundle, name, kind, *examples, training, trunk, progress=False)


def grammatical(tokens):
    return bool(_GRAMMAR.fullmatch(" ".join(tokens)))


def share(flags):
    flags = list(flags)
    return sum(map(bool, flags)) / len(flags)
