"""What an exact control adds to the time of a free sample of the same length and candidates."""

from collections.abc import Sequence
from statistics import median_low

from pydantic import BaseModel

from ctrlgen import DiffusionLM
from ctrlgen.eval.bench.timing import Timing, timed

EXACT = (
    "words=12",
    "chars=60",
    "word=4:river",
    "keywords=dog,frisbee,catch",
    "include=by the river",
    "spelling=[^e]*",
    r"regex=(Why|How) .*\?",
)


class Overhead(BaseModel):
    controls: list[str]
    length: int
    candidates: int
    seconds: Timing
    free_seconds: Timing

    @property
    def added(self) -> float:
        return self.seconds.median / self.free_seconds.median - 1


def overhead(lm: DiffusionLM, specs: Sequence[str], n: int, repeats: int, seed: int) -> Overhead:
    """At the controls' usual length, with every candidate drawn and planning included."""
    usual = lm.generate(specs, n, seed, preset="fast")
    length, settings = median_low(len(s.tokens) for s in usual), lm.plan(specs).settings
    options = settings.model_dump() | {"tolerance": 0}

    def seconds(controls: Sequence[str]) -> Timing:
        request = [*controls, f"length={length}"]
        return timed(lambda: lm.generate(request, n, seed, **options), lm.bundle.device, repeats)

    return Overhead(
        controls=list(specs),
        length=length,
        candidates=settings.best_of,
        seconds=seconds(specs),
        free_seconds=seconds([]),
    )
