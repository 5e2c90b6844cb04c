"""Samplers side by side on one request: calls, time and quality."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from ctrlgen import CtrlgenError, DiffusionLM, Sample
from ctrlgen.eval.bench.timing import Timing, counted, timed
from ctrlgen.eval.goals import PosGoal, goal_of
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
    tags: float | None = None  # the share that are right, under tag lists
    judged: bool  # false where success is the samples' own verdict, for want of a judge
    perplexity: float | None
    distinct: float


class Bench:
    def __init__(
        self,
        lm: DiffusionLM,
        requests: Sequence[Sequence[str]],
        n: int,
        repeats: int,
        seed: int = 0,
        teacher: FluencyJudge | None = None,
    ) -> None:
        """The `n` samples take the requests in turn."""
        self.lm, self.requests, self.n, self.repeats = lm, requests, n, repeats
        self.seed, self.teacher = seed, teacher

    def generate(self, options: Options, n: int | None = None) -> list[Sample]:
        if len(self.requests) == 1:
            return self.lm.generate(self.requests[0], n or self.n, self.seed, **options)
        turns = islice(cycle(self.requests), n or self.n)
        return list(self.lm.stream(turns, 1, self.seed, **options))

    def run(self, name: str, options: Options) -> Entry:
        with counted() as calls:
            self.generate(options, 1)
        samples = self.generate(options)  # which is the warm-up too
        texts = [sample.tokens for sample in samples]
        success, tags, judged = self._success(samples)
        return Entry(
            name=name,
            options=dict(options),
            denoiser_calls=calls["denoiser"],
            classifier_calls=calls["classifier"],
            seconds=timed(lambda: self.generate(options), self.lm.bundle.device, self.repeats),
            success=success,
            tags=tags,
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

    def _success(self, samples: Sequence[Sample]) -> tuple[float | None, float | None, bool]:
        """The share that meet every control in full, that of tags, and whether a judge said so."""
        if not any(self.requests):
            return None, None, True
        try:
            asked = [[*map(goal_of, specs)] for specs in self.requests]
            pairs = [(asked[s.request % len(asked)], s.tokens) for s in samples]
            met = fmean(all(goal.met(tokens) for goal in goals) for goals, tokens in pairs)
            tags = [g.scores([t])["tags"] for gs, t in pairs for g in gs if isinstance(g, PosGoal)]
        except CtrlgenError:
            return fmean(sample.satisfied for sample in samples), None, False
        return met, fmean(tags) if tags else None, True
