"""ROCStories (Mostafazadeh et al. 2016), and the aNLG infilling pairs (Bhagavatula et al. 2020)."""

import json
import os
import random
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ctrlgen.errors import CtrlgenError
from ctrlgen.eval.data import data_file
from ctrlgen.eval.goals import InfillGoal, Target
from ctrlgen.eval.metrics import Tokens
from ctrlgen.text.tokens import tokenize

Story = list[list[str]]  # five tokenised sentences
HELD_OUT = 1000
ANLG_FILES = {"dev": "anlg/dev_cleanup.json", "test": "anlg/test_cleanup_no_label.json"}


def _anlg_pairs(part: str) -> dict[str, Any]:
    return json.loads(data_file(ANLG_FILES[part]).read_bytes())


def anlg_targets(part: Literal["dev", "test"]) -> list[Target]:
    """In a fixed random order, so that the first few are a fair subset."""
    pairs = _anlg_pairs(part)
    references = {key: pair["gold_labels"] for key, pair in pairs.items()}
    if part == "test":
        references = json.loads(data_file("anlg/test_cleanup_ref.json").read_bytes())
    return [
        Target([InfillGoal(pairs[key]["obs1"], pairs[key]["obs2"], references[key])])
        for key in random.Random(0).sample(sorted(pairs), len(pairs))
    ]


@cache
def split() -> tuple[list[Story], list[Story]]:
    """Training and held-out stories, from the file that CTRLGEN_STORIES names, or the usual one."""
    path = os.environ.get("CTRLGEN_STORIES") or data_file("stories/train.tsv")
    pairs = [pair for part in ANLG_FILES for pair in _anlg_pairs(part).values()]
    stories = read_stories(Path(path), [(pair["obs1"], pair["obs2"]) for pair in pairs])
    random.Random(0).shuffle(stories)
    return stories[HELD_OUT:], stories[:HELD_OUT]


def read_stories(path: Path, held: Iterable[tuple[str, str]]) -> list[Story]:
    """The stories of five sentences, less those whose first and last are a `held` pair.

    A line has its sentences between tabs; or, as in the paper's files, is a JSON list of one text.
    """
    try:
        lines = [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
        stories = [_sentences(line) for line in lines]
    except (OSError, ValueError) as error:
        raise CtrlgenError(f"cannot read stories from {path}: {error}") from error
    ends = {_letters(first + last) for first, last in held}
    kept = [s for s in stories if len(s) == 5 and _letters(s[0] + s[-1]) not in ends]
    if not kept:
        raise CtrlgenError(f"{path} holds no story of five sentences. See docs/training.md.")
    return [[tokenize(sentence) for sentence in story] for story in kept]


def _sentences(line: str) -> list[str]:
    if not line.startswith('["'):
        return line.split("\t")
    return re.split(r"(?<=[.!?])\s+", json.loads(line)[0].strip())


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


def triples(stories: Iterable[Sequence[Tokens]]) -> list[tuple[Tokens, Tokens, Tokens]]:
    """The shape of an aNLG pair: the first and last sentence, around each middle one in turn."""
    return [(story[0], middle, story[-1]) for story in stories for middle in story[1:-1]]
