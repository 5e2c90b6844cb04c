"""ROCStories (Mostafazadeh et al. 2016), and the aNLG infilling pairs (Bhagavatula et al. 2020)."""

import json
import random
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

from ctrlgen.eval.data import data_file
from ctrlgen.eval.goals import InfillGoal, Target
from ctrlgen.eval.metrics import Tokens
from ctrlgen.text.tokens import tokenize

Story = list[list[str]]  # five tokenised sentences
HELD_OUT = 1000


def anlg_targets(part: Literal["dev", "test"]) -> list[Target]:
    """In a fixed random order, so that the first few are a fair subset."""
    name = "dev_cleanup" if part == "dev" else "test_cleanup_no_label"
    pairs = json.loads(data_file(f"anlg/{name}.json").read_bytes())
    references = {key: pair["gold_labels"] for key, pair in pairs.items()}
    if part == "test":
        references = json.loads(data_file("anlg/test_cleanup_ref.json").read_bytes())
    return [
        Target([InfillGoal(pairs[key]["obs1"], pairs[key]["obs2"], references[key])])
        for key in random.Random(0).sample(sorted(pairs), len(pairs))
    ]


@cache
def split() -> tuple[list[Story], list[Story]]:
    """Training and held-out stories. The file holds none whose ends are an aNLG pair."""
    lines = data_file("stories/train.tsv").read_text("utf-8").splitlines()
    random.Random(0).shuffle(lines)
    stories = [[tokenize(sentence) for sentence in line.split("\t")] for line in lines]
    return stories[HELD_OUT:], stories[:HELD_OUT]


def triples(stories: Iterable[Sequence[Tokens]]) -> list[tuple[Tokens, Tokens, Tokens]]:
    """The shape of an aNLG pair: the first and last sentence, around each middle one in turn."""
    return [(story[0], middle, story[-1]) for story in stories for middle in story[1:-1]]
