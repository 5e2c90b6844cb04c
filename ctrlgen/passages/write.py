"""Writing passages: each part is one ordinary sample, and those of all passages share batches."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ctrlgen.errors import InputError
from ctrlgen.models.state import Evaluations
from ctrlgen.passages.outline import Stretch, printed
from ctrlgen.passages.plan import Passage
from ctrlgen.sampling import loop
from ctrlgen.sampling.bound import Bound
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.sample import Sample, Step, StepCallback, Verdict
from ctrlgen.sampling.search import Draw
from ctrlgen.text.tokens import tokenize

SETBACKS = 8  # dead ends that one passage may meet, and one more for each of its parts
TRIES = 2  # at one part, before the part before it is written again


class Written(NamedTuple):
    text: str
    verdicts: Sequence[tuple[Bound | None, Verdict]] = ()  # each with the request's own control
    dropped: Sequence[str] = ()


def sample(draws: Sequence[Draw], on_step: StepCallback | None = None) -> list[Sample]:
    """A sample for each draw, in order, be it of a passage or of one canvas."""
    short = iter(loop.sample([d for d in draws if not isinstance(d.plan, Passage)], on_step))
    writings = [Writing(d, d.plan, on_step) for d in draws if isinstance(d.plan, Passage)]
    while parts := [(w, draw) for w in writings if (draw := w.next_draw())]:
        by_request = {draw.request: writing for writing, draw in parts}
        show = on_step and partial(_show, by_request)
        for part in loop.sample([draw for _, draw in parts], show):
            by_request[part.request].take(part)
    long = (writing.sample() for writing in writings)
    return [next(long if isinstance(draw.plan, Passage) else short) for draw in draws]


def _show(writings: dict[int, "Writing"], step: Step) -> None:
    writings[step.request].show(replace(step, candidate=step.candidate + 1))


def _fails(verdicts: Sequence[Verdict]) -> bool:
    return any(verdict.exact and verdict.satisfied is False for verdict in verdicts)


class Writing:
    """One passage on its way."""

    def __init__(self, draw: Draw, passage: Passage, on_step: StepCallback | None) -> None:
        self.draw, self.whole, self.on_step = draw, passage.whole, on_step
        self.rng = Key(draw.request, draw.number, 0, draw.seed).generator()
        self.stretches: Sequence[Stretch] = self.whole.sizing.stretches(self.rng)
        self.parts: list[Written] = []
        self.origins: Sequence[Bound | None] = ()  # of the controls of the part being written
        self.failures: dict[int, int] = defaultdict(int)  # by the number of parts before
        self.setbacks, self.calls = SETBACKS + len(self.stretches), Evaluations()

    @property
    def text(self) -> str:
        return printed(self.stretches, [part.text for part in self.parts])

    def next_draw(self) -> Draw | None:
        """That of the next part, with randomness of its own. None once the passage is over."""
        while len(self.parts) < len(self.stretches) and self.setbacks >= 0:
            if (stretch := self.stretches[len(self.parts)]).is_fixed:
                self.parts.append(Written(stretch.source))
                continue
            request = int(self.rng.integers(2**62))
            part = self.whole.part(self.stretches, [part.text for part in self.parts])
            try:
                plan, self.origins = self.whole.plan(part)
                return Draw(plan, self.draw.seed, request, 0)
            except InputError:
                self._set_back()
        return None

    def take(self, part: Sample) -> None:
        for name, count in vars(part.evaluations).items():
            setattr(self.calls, name, getattr(self.calls, name) + count)
        if not part.text or _fails(part.controls):
            return self._set_back()
        self.parts.append(
            Written(part.text, list(zip(self.origins, part.controls, strict=True)), part.dropped)
        )
        if len(self.parts) == len(self.stretches) and self.setbacks and _fails(self._verdicts()):
            self.parts.pop()
            return self._set_back()
        words = tokenize(self.text)
        self.show(Step(0, 0, 0, "passage", words, [1.0] * len(words), [0.0] * len(words), []))

    def _set_back(self) -> None:
        """The part is tried again; or else the one before it, or a new outline."""
        self.setbacks -= 1
        self.failures[len(self.parts)] += 1
        while self.failures[len(self.parts)] >= TRIES and self.setbacks >= 0:
            del self.failures[len(self.parts)]
            if not self.parts:
                self.stretches = self.whole.sizing.stretches(self.rng)
                return
            self.parts.pop()
            self.failures[len(self.parts)] += (
                TRIES if self.stretches[len(self.parts)].is_fixed else 1
            )

    def show(self, step: Step) -> None:
        if self.on_step:
            _, _, request, number = self.draw
            self.on_step(replace(step, request=request, draw=number, before=self.text))

    def sample(self) -> Sample:
        """With no text, if it could not be finished."""
        _, seed, request, number = self.draw
        if len(self.parts) < len(self.stretches):
            reason = f"no {self.whole.sizing.unit} was found to go on with, however it began"
            verdicts = [Verdict(b.control.spec, False, exact=False) for b in self.whole.controls]
            return Sample(request, number, "", [], verdicts, self.calls, seed, number, 0, reason)
        text, dropped = self.text, [words for part in self.parts for words in part.dropped]
        origin = self.calls, seed, number, 0
        return Sample(request, number, text, tokenize(text), self._verdicts(), *origin, "", dropped)

    def _verdicts(self) -> list[Verdict]:
        return [b.verdict(self.text, partial(self._estimate, b)) for b in self.whole.controls]

    def _estimate(self, bound: Bound) -> float:
        """A classifier reads one canvas, so its control is met if it is met in every part."""
        own = (verdict for part in self.parts for b, verdict in part.verdicts if b is bound)
        return -math.inf if any(verdict.satisfied is False for verdict in own) else math.inf
