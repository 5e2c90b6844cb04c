"""Fitting the canvas, the vocabulary and the network to a corpus and a budget of time."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ctrlgen.errors import InputError
from ctrlgen.models.small import SmallConfig
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.tokens import tokenize
from ctrlgen.training.recipe import PAPER, Recipe
from ctrlgen.training.task import TrainConfig
from ctrlgen.training.tuning import Base

MIN_SENTENCES = 20
MAX_TOKENS = 62  # in a text; longer rows are split
_BLOCK = re.compile(r".{1,100000}\S*", re.DOTALL)  # a file may be one line
_ENDLESS = 10**9  # steps: the clock ends the run
# For tuning. Each added word slows every sample, and validating takes a pass through the backbone.
ADDED_WORDS, TUNING_HELD_OUT, TUNING_BATCH = 8000, 150, 400


class Size(NamedTuple):
    minutes: float  # the least budget that can train it on two cores
    hidden: int
    layers: int
    dim: int
    words: int
    batch_tokens: int


SIZES = [
    Size(0, 64, 2, 16, 1000, 512),
    Size(2, 128, 3, 16, 2000, 1024),
    Size(15, 160, 4, 32, 4000, 1536),
    Size(60, 192, 6, 32, 6000, 2048),
    Size(180, 256, 6, 32, 8000, 3072),
]


@dataclass(frozen=True)
class Prepared:
    sentences: list[Sequence[str]]
    held_out: list[Sequence[str]]
    recipe: Recipe
    split_rows: int
    words: int  # in the vocabulary; or, in tuning, added to it
    unknown_share: float  # of the tokens: outside the vocabulary; or, in tuning, the base's


def prepare(
    texts: Iterable[str],
    minutes: float,
    paper: bool = False,
    sized_for: float | None = None,
    base: Base | None = None,
) -> Prepared:
    """The size suits `sized_for` minutes, if that is given. No text is held once it is split."""
    sentences: list[Sequence[str]] = []
    split_rows = 0
    for text in texts:
        if tokens := [token for block in _BLOCK.findall(text) for token in tokenize(block)]:
            sentences += map(tuple, pieces(tokens))  # a pointer a token, and no room to spare
            split_rows += len(tokens) > MAX_TOKENS
    if len(sentences) < MIN_SENTENCES:
        raise InputError(
            f"the corpus has {len(sentences)} texts, and training needs at least {MIN_SENTENCES}. "
            "Put one text on each line or row."
        )
    random.Random(0).shuffle(sentences)
    held = min(len(sentences) // 20, TUNING_HELD_OUT if base else 1000)
    held_out, sentences = sentences[:held], sentences[held:]
    slots = max(map(len, sentences + held_out)) + 2
    seen = Counter(token for s in sentences for token in s)
    if base:
        counts = np.sort([count for word, count in seen.items() if word not in base.vocabulary])
        min_count = _least_count(counts, ADDED_WORDS)
        recipe = _tuning(base, slots, minutes, min_count, seen.total())
        added, share = int((counts >= min_count).sum()), float(counts.sum() / seen.total())
        return Prepared(sentences, held_out, recipe, split_rows, added, share)

    size = max(size for size in SIZES if size.minutes <= (sized_for or minutes))
    counts = np.sort(list(seen.values()))
    min_count = _least_count(counts, size.words)
    if counts[-1] < min_count:
        raise InputError(
            "no word of the corpus is common enough to learn. Is this the text column?"
        )
    return Prepared(
        sentences,
        held_out,
        _paper(minutes, min_count) if paper else _small(size, slots, minutes, min_count),
        split_rows=split_rows,
        words=int((counts >= min_count).sum()),
        unknown_share=float(counts[counts < min_count].sum() / counts.sum()),
    )


def _least_count(ascending: np.ndarray, words: int) -> int:
    """A word seen once cannot be learnt, and it teaches the model to read unknown words."""
    return max(2, int(ascending[-words - 1]) + 1 if len(ascending) > words else 0)


def _tuning(base: Base, slots: int, minutes: float, min_count: int, tokens: int) -> Recipe:
    """A small corpus is soon learnt by heart, so it is validated after every pass."""
    training = TrainConfig(
        steps=_ENDLESS,
        minutes=minutes,
        batch_tokens=TUNING_BATCH,
        adam_rate=5e-4,
        warmup_steps=10,
        average_steps=20,
        validate_every=max(10, min(tokens // TUNING_BATCH, max(40, round(4 * minutes)))),
        keep_best=True,
    )
    return Recipe(denoiser=base.config_for(slots), training=training, min_count=min_count)


def _small(size: Size, slots: int, minutes: float, min_count: int) -> Recipe:
    trunk = TrunkConfig(hidden=size.hidden, layers=size.layers, heads=size.hidden // 32 * 2)
    return Recipe(
        denoiser=SmallConfig(dim=size.dim, slots=slots, trunk=trunk),
        training=TrainConfig(
            steps=_ENDLESS, minutes=minutes, batch_tokens=size.batch_tokens, warmup_steps=20
        ),
        min_count=min_count,
    )


def _paper(minutes: float, min_count: int) -> Recipe:
    training = PAPER.training.model_copy(update={"minutes": minutes})
    return PAPER.model_copy(update={"training": training, "min_count": min_count})


def pieces(tokens: list[str], longest: int = MAX_TOKENS) -> Iterator[list[str]]:
    """A row in parts that fit a canvas, cut after a sentence or a clause where there is one."""
    start = 0
    while len(tokens) - start > longest:
        ends = range(start + longest, start, -1)
        cuts = (end for marks in (".!?", ",;:") for end in ends if tokens[end - 1] in marks)
        end = next(cuts, ends[0])
        yield tokens[start:end]
        start = end
    yield tokens[start:]
