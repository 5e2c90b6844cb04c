"""Time and peak memory as one process streams thousands of different requests."""

import sys
import time
from collections.abc import Sequence

from pydantic import BaseModel

from ctrlgen import DiffusionLM


class Milestone(BaseModel):
    samples: int
    seconds: float
    peak_megabytes: float


def scaling(lm: DiffusionLM, specs: Sequence[str], count: int, preset: str) -> list[Milestone]:
    """After a tenth, a half and all of `count` requests, each of which also asks for a length."""
    import resource  # not on Windows

    weights = lm.plan(specs).length_weights
    lengths = weights.argsort()[::-1][:20]
    lengths = lengths[weights[lengths] > 0]
    requests = [[*specs, f"length={lengths[i % len(lengths)]}"] for i in range(count)]
    unit = 1 if sys.platform == "darwin" else 1024
    start, milestones = time.perf_counter(), []
    for done, _ in enumerate(lm.stream(requests, seed=0, preset=preset), 1):
        if done in (count // 10, count // 2, count):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
            seconds = time.perf_counter() - start
            milestones.append(Milestone(samples=done, seconds=seconds, peak_megabytes=peak))
    return milestones
