"""One passage on its way: the parts so far, what follows a dead end, and the verdicts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ctrlgen.control import Verdict
from ctrlgen.errors import InputError, quoted
from ctrlgen.models.state import Evaluations
from ctrlgen.passages.plan import Whole
from ctrlgen.sampling.bound import Bound
from ctrlgen.sampling.rng import Key
from ctrlgen.sampling.sample import Sample, Step, StepCallback
from ctrlgen.sampling.search import Draw
from ctrlgen.text.outline import printed
from ctrlgen.text.tokens import tokenize

SETBACKS = 8  # dead ends that a passage may meet, and one more for each of its parts
TRIES = 2  # at one part, before the part before it is written again


class Written(NamedTuple):
    text: str
    verdicts: Sequence[tuple[Bound | None, Verdict]] = ()  # each with the request's own control
    dropped: Sequence[str] = ()


class Writing:
    def __init__(self, draw: Draw, whole: Whole, on_step: StepCallback | None) -> None:
        self.draw, self.whole, self.on_step = draw, whole, on_step
        self.rng = Key(draw.request, draw.number, 0, draw.seed).generator()
        self.stretches = whole.sizing.stretches(self.rng)
        self.parts: list[Written] = []
        self.origins: Sequence[Bound | None] = ()  # of the controls of the part being written
        self.failures = Counter[int]()  # by the part's index
        self.setbacks, self.calls = SETBACKS + len(self.stretches), Evaluations()

    @property
    def text(self) -> str:
        return printed(self.stretches, [part.text for part in self.parts])

    def next_draw(self) -> Draw | None:
        """That of the next part, as a request of its own. None once the passage is over."""
        while len(self.parts) < len(self.stretches) and self.setbacks >= 0:
            part = self.whole.part(self.stretches, [part.text for part in self.parts])
            if part.stretch.is_fixed:
                self.parts.append(Written(part.stretch.source))
                continue
            try:
                plan, self.origins = self.whole.plan(part)
                return Draw(plan, self.draw.seed, int(self.rng.integers(2**62)), 0)
            except InputError:
                self._set_back()
        return None

    def take(self, part: Sample) -> None:
        for name, count in vars(part.evaluations).items():
            setattr(self.calls, name, getattr(self.calls, name) + count)
        if not part.text or any(map(_fails, part.controls)):
            return self._set_back()
        verdicts = list(zip(self.origins, part.controls, strict=False))
        self.parts.append(Written(part.text, verdicts, part.dropped))
        is_whole = len(self.parts) == len(self.stretches)
        if is_whole and self.setbacks and any(map(_fails, self._verdicts())):
            self.parts.pop()
            return self._set_back()
        words = tokenize(self.text)
        self.show(Step(0, 0, 0, "passage", words, [1.0] * len(words), [0.0] * len(words), []))

    def show(self, step: Step) -> None:
        if self.on_step:
            _, _, request, number = self.draw
            self.on_step(replace(step, request=request, draw=number, before=self.text))

    def sample(self) -> Sample:
        """With no text, if it was not finished, or if it breaks a constraint."""
        text, verdicts, reason = self.text, self._verdicts(), ""
        dropped = [words for part in self.parts for words in part.dropped]
        judged = zip(self.whole.controls, verdicts, strict=True)
        broken = [verdict.spec for bound, verdict in judged if bound.automata and _fails(verdict)]
        if len(self.parts) < len(self.stretches):
            reason = f"no {self.whole.sizing.unit} was found to go on with"
        elif broken:
            reason = f"no text was found that meets {quoted(broken[0])}"
        if reason:
            text, dropped = "", []
            verdicts = [Verdict(verdict.spec, False, exact=False) for verdict in verdicts]
        _, seed, request, number = self.draw
        origin = self.calls, seed, number, 0
        return Sample(request, number, text, tokenize(text), verdicts, *origin, reason, dropped)

    def _set_back(self) -> None:
        """The part is tried again; or else the one before it, or a new outline.

        A sentence that cannot be rewritten stays as it is, and the whole text's verdicts decide.
        """
        if (stretch := self.stretches[len(self.parts)]).is_rewritten:
            self.failures[len(self.parts)] += 1
            self.parts += [Written(stretch.source)] * (self.failures[len(self.parts)] >= TRIES)
            return
        self.setbacks -= 1
        self.failures[len(self.parts)] += 1
        while self.failures[len(self.parts)] >= TRIES and self.setbacks >= 0:
            del self.failures[len(self.parts)]
            if not self.parts:
                self.stretches = self.whole.sizing.stretches(self.rng)
                return
            self.parts.pop()
            is_fixed = self.stretches[len(self.parts)].is_fixed
            self.failures[len(self.parts)] += TRIES if is_fixed else 1

    def _verdicts(self) -> list[Verdict]:
        return [
            self._on_meaning(bound)
            if bound.layout.start
            else bound.verdict(self.text, partial(self._worst_term, bound))
            for bound in self.whole.controls
        ]

    def _worst_term(self, bound: Bound) -> float:
        """A classifier reads one canvas, so its control is met if it is met in every part."""
        return -math.inf if False in self._in_parts(bound) else math.inf

    def _on_meaning(self, bound: Bound) -> Verdict:
        """Each rewritten sentence was held to its own source."""
        found = self._in_parts(bound)
        satisfied = False if False in found or not found else None if None in found else True
        return Verdict(bound.control.spec, satisfied, exact=False)

    def _in_parts(self, bound: Bound) -> set[bool | None]:
        return {v.satisfied for part in self.parts for own, v in part.verdicts if own is bound}


def _fails(verdict: Verdict) -> bool:
    return verdict.exact and verdict.satisfied is False
