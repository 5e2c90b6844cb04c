"""Samplers side by side on one request: calls, time and quality."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from ctrlgen import CtrlgenError, DiffusionLM, Sample
from ctrlgen.eval.bench.timing import Timing, counted, timed
from ctrlgen.eval.goals import goal_of
from ctrlgen.eval.metrics import distinct_ngrams
from ctrlgen.eval.teacher import FluencyJudge

Options = Mapping[str, Any]


class Entry(BaseModel):
    name: str
    options: dict[str, Any]
    denoiser_calls: int  # for one sample alone, counted at the networks
    classifier_calls: int
    seconds: Timing  # for all the samples
    success: float | None
    judged: bool  # false where success is the samples' own verdict, for want of a judge
    perplexity: float | None
    distinct: float


class Bench:
    def __init__(
        self,
        lm: DiffusionLM,
        specs: Sequence[str],
        n: int,
        repeats: int,
        seed: int = 0,
        teacher: FluencyJudge | None = None,
    ) -> None:
        self.lm, self.specs, self.n, self.repeats = lm, specs, n, repeats
        self.seed, self.teacher = seed, teacher

    def generate(self, options: Options, n: int | None = None) -> list[Sample]:
        return self.lm.generate(self.specs, n or self.n, self.seed, **options)

    def run(self, name: str, options: Options) -> Entry:
        with counted() as calls:
            self.generate(options, 1)
        samples = self.generate(options)  # which is the warm-up too
        texts = [sample.tokens for sample in samples]
        success, judged = self._success(samples)
        return Entry(
            name=name,
            options=dict(options),
            denoiser_calls=calls["denoiser"],
            classifier_calls=calls["classifier"],
            seconds=timed(lambda: self.generate(options), self.lm.bundle.device, self.repeats),
            success=success,
            judged=judged,
            perplexity=self.teacher.perplexity(s.text for s in samples) if self.teacher else None,
            distinct=distinct_ngrams(texts),
        )

    def decoders(self, options: Options) -> list[Entry]:
        """Full-sequence, blockwise, and full-sequence again with the blockwise run's calls.

        `options` hold `steps` and `block_size`. A block gets half the steps, or at least one.
        """
        plain = {"repair": 0, "best_of": 1} | dict(options)
        name, steps, size = plain["decoder"], plain["steps"], plain.pop("block_size")
        each = max(1, steps // 2)
        full = self.run(f"{name}, {steps} steps", plain)
        blocks = plain | {"block_size": size, "steps": each}
        blockwise = self.run(f"{name}, blocks of {size}, {each} steps each", blocks)
        calls = blockwise.denoiser_calls
        return [
            full,
            blockwise,
            self.run(f"{name}, {calls} steps (matched)", plain | {"steps": calls}),
        ]

    def _success(self, samples: Sequence[Sample]) -> tuple[float | None, bool]:
        """The share that meet every control in full."""
        if not self.specs:
            return None, True
        try:
            goals = [goal_of(spec) for spec in self.specs]
            return fmean(all(goal.met(s.tokens) for goal in goals) for s in samples), True
        except CtrlgenError:
            return fmean(sample.satisfied for sample in samples), False
