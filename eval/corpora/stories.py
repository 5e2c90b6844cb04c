"""ROCStories (Mostafazadeh et al. 2016), less the stories behind aNLG's dev and test pairs."""

import json
import os
import random
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from ctrlgen.errors import CtrlgenError
from ctrlgen.eval.corpora import anlg
from ctrlgen.eval.data import data_file
from ctrlgen.eval.metrics import Tokens
from ctrlgen.text.tokens import tokenize

Story = list[list[str]]  # five tokenised sentences
HELD_OUT = 1000


@cache
def split() -> tuple[list[Story], list[Story]]:
    """Training and held-out stories, from the file that CTRLGEN_STORIES names, or the usual one."""
    path = os.environ.get("CTRLGEN_STORIES") or data_file("stories/train.tsv")
    pairs = anlg.pairs("dev") + anlg.pairs("test")
    stories = read_stories(Path(path), [(pair.left, pair.right) for pair in pairs])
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
