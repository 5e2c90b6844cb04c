"""aNLG (Bhagavatula et al. 2020): pairs of sentences from stories, and what happened between them.

Its text has no verified licence, so our results do not hold it.
"""

import json
import random
from typing import Literal, NamedTuple

from ctrlgen.eval.data import data_file

FILES = {"dev": "anlg/dev_cleanup.json", "test": "anlg/test_cleanup_no_label.json"}


class Pair(NamedTuple):
    id: str
    left: str
    right: str
    references: list[str]


def pairs(part: Literal["dev", "test"]) -> list[Pair]:
    """In a fixed random order, so that the first few are a fair subset."""
    rows = json.loads(data_file(FILES[part]).read_bytes())
    references = {key: row["gold_labels"] for key, row in rows.items()}
    if part == "test":
        references = json.loads(data_file("anlg/test_cleanup_ref.json").read_bytes())
    return [
        Pair(key, rows[key]["obs1"].strip(), rows[key]["obs2"].strip(), references[key])
        for key in random.Random(0).sample(sorted(rows), len(rows))
    ]
