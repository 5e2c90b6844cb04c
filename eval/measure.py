"""Generating for a list of targets, and judging what comes out."""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from ctrlgen import DiffusionLM, Sample
from ctrlgen.eval import e2e
from ctrlgen.eval.metrics import bootstrap_interval, distinct_ngrams
from ctrlgen.eval.targets import Target
from ctrlgen.eval.teacher import Teacher

VARIETY_SAMPLES = 64


class Score(BaseModel):
    mean: float
    interval: tuple[float, float]


class Variety(BaseModel):
    """Means over some targets, of 64 samples each."""

    targets: int
    different: float  # how many of the 64 differ
    distinct: float  # their share of distinct 4-grams
    of_human: float | None  # that, over the figure for training sentences that meet the target


class Result(BaseModel):
    targets: int
    samples: int
    scores: dict[str, Score]
    verdict_agreement: float | None  # how often a sample's own verdict is the judge's
    perplexity: float
    source_perplexity: float | None  # of the sentences that the targets were made from
    verbatim: float
    length_mean: float
    length_deviation: float
    denoiser_calls: float
    classifier_calls: float
    seconds: float  # a sample
    variety: Variety | None = None
    texts: list[str]  # every target's first sample, then every target's second, and so on


def measure(
    lm: DiffusionLM, teacher: Teacher, targets: Sequence[Target], n: int, **options: Any
) -> Result:
    """`n` samples a target. Scores are averaged per target, then over targets."""
    start = time.perf_counter()
    samples = _generate(lm, targets, n, 0, options)
    seconds = time.perf_counter() - start

    scores: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    agreements = []
    for sample in samples:
        unit = sample.request if len(targets) > 1 else sample.index  # what the bootstrap redraws
        for goal, verdict in zip(targets[sample.request].goals, sample.controls, strict=True):
            judged = goal.judge(sample.tokens)
            for name, score in judged.items():
                scores[name][unit].append(score)
            agreements.append(verdict.satisfied == list(judged.values())[-1])
    means = {name: [float(np.mean(s)) for s in units.values()] for name, units in scores.items()}
    sources = [target.source for target in targets if target.source]
    lengths = [len(sample.tokens) for sample in samples]
    return Result(
        targets=len(targets),
        samples=len(samples),
        scores={
            name: Score(mean=np.mean(values), interval=bootstrap_interval(values))
            for name, values in means.items()
        },
        verdict_agreement=np.mean(agreements) if agreements else None,
        perplexity=teacher.perplexity([sample.tokens for sample in samples]),
        source_perplexity=teacher.perplexity(sources) if sources else None,
        verbatim=np.mean([sample.tokens in lm.bundle.corpus for sample in samples]),
        length_mean=np.mean(lengths),
        length_deviation=np.std(lengths),
        denoiser_calls=np.mean([sample.evaluations.denoiser for sample in samples]),
        classifier_calls=np.mean([sample.evaluations.classifier for sample in samples]),
        seconds=seconds / len(samples),
        texts=[sample.text for sample in sorted(samples, key=lambda sample: sample.index)],
    )


def measure_variety(lm: DiffusionLM, targets: Sequence[Target], **options: Any) -> Variety:
    samples = _generate(lm, targets, VARIETY_SAMPLES, 1, options)
    groups = [[s.tokens for s in samples if s.request == r] for r in range(len(targets))]
    distinct = [distinct_ngrams(group) for group in groups]
    pairs = zip(distinct, map(_human_variety, targets), strict=True)
    ratios = [ours / human for ours, human in pairs if human]
    return Variety(
        targets=len(targets),
        different=np.mean([len(set(map(tuple, group))) for group in groups]),
        distinct=np.mean(distinct),
        of_human=np.mean(ratios) if ratios else None,
    )


def _human_variety(target: Target) -> float | None:
    """The mean over 20 draws of 64 training sentences that meet the target, if there are 64."""
    peers = e2e.sentences(e2e.train_rows())
    for goal in target.goals:
        peers = list(filter(goal.peer, peers)) if goal.peer else []
    if len(peers) < VARIETY_SAMPLES:
        return None
    rng = random.Random(0)
    return float(np.mean([distinct_ngrams(rng.sample(peers, VARIETY_SAMPLES)) for _ in range(20)]))


def _generate(
    lm: DiffusionLM, targets: Sequence[Target], n: int, seed: int, options: dict[str, Any]
) -> list[Sample]:
    requests = [[goal.spec for goal in target.goals] for target in targets]
    return list(lm.stream(requests, n, seed, **options))
