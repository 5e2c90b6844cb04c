"""The corpus of everyday English, and the mix of its sources that `english` trains on."""

import csv
import gzip
import random
from functools import cache
from typing import Literal, NamedTuple

from ctrlgen.eval.data import data_file
from ctrlgen.text.tokens import tokenize

FILES = {"train": "train.tsv.gz", "passages": "passages.tsv.gz", "dev": "dev.tsv"}
# The rows of dev.tsv: for the validation loss, for choosing settings, and for published figures.
VALIDATION, TUNING, PUBLISHED = slice(500), slice(500, 2000), slice(2000, None)
# How often a row is seen in an epoch, where that is not once. Captions and a dictionary's examples
# are often fragments, and an encyclopedia would otherwise supply most of the long sentences.
SOURCE_WEIGHTS = {"coco": 0.0, "wordnet": 0.5, "simplewiki": 0.6, "snli": 1.5, "socialiqa": 0.8}
SHORT, LONG = 8, 16  # tokens: shorter rows count half, and longer ones twice
NAMES, NAMES_WEIGHT = 4, 0.4  # a row with this many names or numbers teaches facts, not English


class Row(NamedTuple):
    source: str
    tokens: list[str]


@cache
def rows(part: Literal["train", "passages", "dev"]) -> list[Row]:
    path = data_file(f"english/{FILES[part]}")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [Row(row["source"], tokenize(row["text"])) for row in table]


def sentences(part: Literal["train", "dev"], which: slice = slice(None)) -> list[list[str]]:
    return [row.tokens for row in rows(part)[which]]


def training_mix(sentences: list[Row], passages: list[Row]) -> list[list[str]]:
    """Each row as often as its weight says, rounded up or down by chance."""
    rng = random.Random(0)
    weighted = [(row, _weight(row) * _length_weight(row)) for row in sentences]
    weighted += [(row, _weight(row) * 1.5) for row in passages]
    return [row.tokens for row, weight in weighted for _ in range(int(weight + rng.random()))]


def _weight(row: Row) -> float:
    names = sum(token != "I" and (token[0].isupper() or token[0].isdigit()) for token in row.tokens)
    names -= sum(token in ".!?" for token in row.tokens)  # each sentence opens with a capital
    return SOURCE_WEIGHTS.get(row.source, 1.0) * (NAMES_WEIGHT if names >= NAMES else 1.0)


def _length_weight(row: Row) -> float:
    return 0.5 if len(row.tokens) < SHORT else 2.0 if len(row.tokens) > LONG else 1.0
