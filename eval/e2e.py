"""The E2E restaurant corpus (Novikova, Dušek and Rieser 2017), kept apart from the targets."""

import csv
import json
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ctrlgen.eval.data import data_file
from ctrlgen.text.tokens import tokenize

FIELDS = (
    "name",
    "eatType",
    "food",
    "priceRange",
    "customer rating",
    "area",
    "familyFriendly",
    "near",
)


class Row(NamedTuple):
    tokens: list[str]
    meaning: dict[str, str]  # field to value


@cache
def train_rows() -> list[Row]:
    """What every model trains on: the training set less the paper's 200 target sentences."""
    return _without(_read("e2e/trainset.csv"), "targets/target_pos.json")


@cache
def dev_rows() -> list[Row]:
    """For validation losses, and as the human text that samples are held against."""
    return _read("e2e/devset.csv")


@cache
def tuning_rows() -> list[Row]:
    """The dev sentences that none of the paper's targets is made from."""
    return _without(dev_rows(), "targets/target_compose_pos_attr.json")


@cache
def values(field: str) -> list[str]:
    return sorted({row.meaning[field] for row in train_rows() if field in row.meaning})


def sentences(rows: Iterable[Row]) -> list[list[str]]:
    return [row.tokens for row in rows]


def facts(meaning: str) -> list[tuple[str, str]]:
    """The fields and values of a meaning representation, as in "name[Aromi], food[Thai]"."""
    return re.findall(r"(\w[\w ]*)\[(.*?)\]", meaning)


def _read(name: str) -> list[Row]:
    with data_file(name).open(encoding="utf-8", newline="") as file:
        return [Row(tokenize(row["ref"]), dict(facts(row["mr"]))) for row in csv.DictReader(file)]


def _without(rows: list[Row], targets: str) -> list[Row]:
    """The paper split its text differently, so sentences are matched with no whitespace at all."""
    lines = data_file(targets).read_text("utf-8").splitlines()
    held = {"".join(tokenize("".join(json.loads(line)["words_"][1:-1]))) for line in lines}
    return [row for row in rows if "".join(row.tokens) not in held]
