"""Writing passages: each part is one ordinary sample, and those of all passages share batches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ctrlgen.passages.plan import Passage
from ctrlgen.passages.writing import Writing
from ctrlgen.sampling import loop
from ctrlgen.sampling.sample import Sample, Step, StepCallback
from ctrlgen.sampling.search import Draw


def sample(draws: Sequence[Draw], on_step: StepCallback | None = None) -> list[Sample]:
    """A sample for each draw, in order, be it of a passage or of one canvas."""
    short = iter(loop.sample([d for d in draws if not isinstance(d.plan, Passage)], on_step))
    writings = [Writing(d, d.plan.whole, on_step) for d in draws if isinstance(d.plan, Passage)]
    while parts := [(w, draw) for w in writings if (draw := w.next_draw())]:
        by_request = {draw.request: writing for writing, draw in parts}
        show = on_step and partial(_show, by_request)
        for part in loop.sample([draw for _, draw in parts], show):
            by_request[part.request].take(part)
    long = (writing.sample() for writing in writings)
    return [next(long if isinstance(draw.plan, Passage) else short) for draw in draws]


def _show(writings: dict[int, Writing], step: Step) -> None:
    """Report a part's step. Its candidates count from 1, since 0 stands for the whole passage."""
    writings[step.request].show(replace(step, candidate=step.candidate + 1))
