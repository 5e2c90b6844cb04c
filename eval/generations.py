"""Generated texts, with what they cost."""

import time
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, zip_longest
from typing import Any

import torch
from pydantic import BaseModel

from ctrlgen import DiffusionLM
from ctrlgen.devices import pick_device
from ctrlgen.eval.goals import Target
from ctrlgen.text.tokens import Tokens


class Generation(BaseModel):
    target: int  # its index in the task's targets
    text: str
    verdicts: list[bool | None] | None = None  # the generator's own, for each control
    calls: tuple[float, float] = (0, 0)  # of the language model, and of classifiers
    seconds: float = 0.0

    @property
    def satisfied(self) -> bool:
        return bool(self.text) and False not in (self.verdicts or ())

    @property
    def tokens(self) -> list[str]:
        return Tokens(self.text)  # which keeps the spacing, so that characters count as written


Batch = Mapping[int, Target]  # by index
Write = Callable[[Batch, int, int], list[Generation]]  # from a batch, samples a target, and a seed


def generate(
    lm: DiffusionLM, batch: Batch, n: int, seed: int, controlled: bool = True, **settings: Any
) -> list[Generation]:
    """ctrlgen's samples. Each depends on its target's index, and not on the rest of the batch."""
    requests = {i: target.request if controlled else () for i, target in batch.items()}
    return [
        Generation(
            target=sample.request,
            text=sample.text,
            verdicts=[verdict.satisfied for verdict in sample.controls],
            calls=(sample.evaluations.denoiser, sample.evaluations.classifier),
        )
        for sample in lm.stream(requests, n, seed, **settings)
    ]


def clock() -> float:
    """On one thread, processor time: it equals idle wall time, and other jobs do not add to it."""
    alone = torch.get_num_threads() == 1 and pick_device().type == "cpu"
    return time.process_time() if alone else time.perf_counter()


def timed(write: Write, batch: Batch, n: int, seed: int) -> list[Generation]:
    """The batch's time is shared evenly among its samples."""
    start = clock()
    generations = write(batch, n, seed)
    seconds = round((clock() - start) / max(len(generations), 1), 4)
    return [generation.model_copy(update={"seconds": seconds}) for generation in generations]


def by_target(generations: Iterable[Generation]) -> dict[int, list[Generation]]:
    groups: dict[int, list[Generation]] = {}
    for generation in generations:
        groups.setdefault(generation.target, []).append(generation)
    return groups


def in_turn(generations: Iterable[Generation]) -> list[Generation]:
    """Every target's first sample, then every second one, and so on."""
    return list(filter(None, chain(*zip_longest(*by_target(generations).values()))))
