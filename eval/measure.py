"""Judging generations against their targets."""

import random
from collections import defaultdict
from collections.abc import Container, Sequence
from statistics import fmean, pstdev
from typing import Self

from pydantic import BaseModel

from ctrlgen.eval.generations import Generation, by_target
from ctrlgen.eval.goals import Goal, Target
from ctrlgen.eval.metrics import Tokens, bootstrap_interval, distinct_ngrams
from ctrlgen.eval.teacher import FluencyJudge
from ctrlgen.text.tokens import detokenize

VARIETY_SAMPLES = 64
PARSED_PEERS = 3000  # human sentences searched for peers, where each has to be parsed
# The measure that stands for a kind of goal, where it is not named after it.
HEADLINES = {"pos": "tags", "tree": "tree F1"}


class Score(BaseModel):
    mean: float
    interval: tuple[float, float] | None  # one score alone has none

    @classmethod
    def of(cls, scores: Sequence[float]) -> Self:
        return cls(mean=fmean(scores), interval=bootstrap_interval(scores))

    def __str__(self) -> str:
        if self.interval is None:
            return f"{100 * self.mean:.1f}"
        low, high = self.interval
        return f"{100 * self.mean:.1f} ({100 * low:.0f}–{100 * high:.0f})"


class Variety(BaseModel):
    """Means over some targets, of 64 samples each."""

    targets: int
    different: float  # how many of the 64 differ
    distinct: float  # their share of distinct 4-grams
    of_human: float | None  # that, over the figure for human sentences that meet the target


class Result(BaseModel):
    targets: int
    samples: int
    scores: dict[str, Score]
    judges: list[str]
    verdict_agreement: float | None  # how often a sample's own verdict is the judge's
    teacher: str | None = None  # the judge of perplexity
    perplexity: float | None
    source_perplexity: float | None  # of the sentences that the targets were made from
    distinct: float  # 4-grams, within each target's samples
    verbatim: float | None
    length_mean: float
    length_deviation: float
    calls: tuple[float, float]
    seconds: float  # a sample
    variety: Variety | None = None

    def success(self, task: str) -> float:
        """The mean headline score of the kinds of goal in a name such as "semantic-pos"."""
        return fmean(self.scores[HEADLINES.get(kind, kind)].mean for kind in task.split("-"))


def measure(
    targets: Sequence[Target],
    generations: Sequence[Generation],
    teacher: FluencyJudge | None,
    training_text: Container[Tokens] | None = None,
) -> Result:
    """Scores are averaged per target, then over the targets that have generations."""
    texts = [generation.tokens for generation in generations]
    groups = {i: [g.tokens for g in group] for i, group in by_target(generations).items()}
    labellers = {judge for i in groups for goal in targets[i].goals for judge in goal.labellers()}
    for labeller in labellers:
        labeller(texts)

    # The bootstrap redraws targets; with only one, it redraws that target's samples.
    units = [*groups.items()] if len(groups) > 1 else [(min(groups), [text]) for text in texts]
    scores = defaultdict(list)
    for i, group in units:
        for name, score in _scores(targets[i].goals, group).items():
            scores[name].append(score)
    agreements = [
        verdict == goal.met(g.tokens)
        for g in generations
        for goal, verdict in zip(targets[g.target].goals, g.verdicts or (), strict=False)
    ]
    sources = [detokenize(source) for i in groups if (source := targets[i].source)]
    # An empty text has no perplexity. It fails its goals, and shows in the mean length.
    written = [g.text for g in generations if g.tokens]
    return Result(
        targets=len(groups),
        samples=len(texts),
        scores={n: Score.of(v) for n, v in scores.items()},
        judges=sorted(labeller.name() for labeller in labellers),
        verdict_agreement=fmean(agreements) if agreements else None,
        teacher=teacher.name if teacher else None,
        perplexity=teacher.perplexity(written) if teacher and written else None,
        source_perplexity=teacher.perplexity(sources) if teacher and sources else None,
        distinct=fmean(map(distinct_ngrams, groups.values())),
        verbatim=None if training_text is None else fmean(t in training_text for t in texts),
        length_mean=fmean(map(len, texts)),
        length_deviation=pstdev(map(len, texts)),
        calls=(fmean(g.calls[0] for g in generations), fmean(g.calls[1] for g in generations)),
        seconds=fmean(generation.seconds for generation in generations),
    )


def _scores(goals: Sequence[Goal], texts: Sequence[Tokens]) -> dict[str, float]:
    """Goals of one kind share a measure, which is then their mean."""
    scores = defaultdict(list)
    for goal in goals:
        for name, score in goal.scores(texts).items():
            scores[name].append(score)
    if len(goals) > 1:
        scores["all at once"] = [all(goal.met(text) for goal in goals) for text in texts]
    return {name: fmean(values) for name, values in scores.items()}


def measure_variety(
    targets: Sequence[Target], generations: Sequence[Generation], human: Sequence[Tokens]
) -> Variety:
    """For generations that number 64 a target."""
    groups = {i: [g.tokens for g in group] for i, group in by_target(generations).items()}
    distinct = {i: distinct_ngrams(group) for i, group in groups.items()}
    ratios = [distinct[i] / h for i in groups if (h := _human_variety(targets[i], human))]
    return Variety(
        targets=len(groups),
        different=fmean(len(set(map(tuple, group))) for group in groups.values()),
        distinct=fmean(distinct.values()),
        of_human=fmean(ratios) if ratios else None,
    )


def _human_variety(target: Target, peers: Sequence[Tokens]) -> float | None:
    """The mean over 20 draws of 64 human sentences that meet the target, if there are 64."""
    rng = random.Random(0)
    for goal in target.goals:
        if goal.fixes_syntax:
            return None
        for labeller in goal.labellers():
            labeller(peers := rng.sample(peers, min(len(peers), PARSED_PEERS)))
        peers = list(filter(goal.met, peers))
    if len(peers) < VARIETY_SAMPLES:
        return None
    return fmean(distinct_ngrams(rng.sample(peers, VARIETY_SAMPLES)) for _ in range(20))
