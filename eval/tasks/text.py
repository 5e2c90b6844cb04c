"""Metrics of fluency and variety, most of them relative to human text."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean

import numpy as np

from ctrlgen.eval.figures import NUMBER, SHARE, Figure, Figures, ratio
from ctrlgen.eval.generations import by_target
from ctrlgen.eval.goals import Target
from ctrlgen.eval.harness.task import Corpus
from ctrlgen.eval.measure import PERPLEXITY, Outputs
from ctrlgen.eval.metrics import Tokens, distinct_ngrams
from ctrlgen.text.tokens import detokenize

PARSED = 3000  # the most human sentences that are parsed to find those that meet a target
VARIETY = NUMBER._replace(better=1)


def human_texts(corpus: Corpus, outputs: Outputs) -> list[str]:
    """For each sample, its target's own sentence, or else another dev sentence of its length."""
    dev = corpus.dev()
    unused = random.Random(0).sample(dev, len(dev))

    def of_length(n: int) -> Tokens:
        return unused.pop(min(range(len(unused)), key=lambda i: abs(len(unused[i]) - n)))

    sources = ((outputs.targets[g.target].source, len(g.tokens)) for g in outputs.generations)
    return [detokenize(source or of_length(n)) for source, n in sources]


def relative_perplexity(corpus: Corpus, outputs: Outputs) -> Figures:
    def quotient(ours: float, count: float, theirs: float, their_count: float) -> float:
        return math.exp(ratio(ours, count) - ratio(theirs, their_count))

    losses = [outputs.losses(texts) for texts in (outputs.texts, human_texts(corpus, outputs))]
    return {"… × human": outputs.figure(np.hstack(losses), PERPLEXITY, quotient)}


def commonest_opening(outputs: Outputs) -> Figures:
    """The share of the samples that open with the commonest first word."""
    words = (filter(str.isalnum, g.tokens) for g in outputs.generations)
    firsts = np.array([next(some, "").lower() for some in words])
    counts, style = firsts[:, None] == np.unique(firsts), SHARE._replace(better=-1)
    return {"Commonest opening": outputs.figure(counts, style, lambda *n: max(n) / sum(n))}


def meeting(target: Target, sentences: Sequence[Tokens]) -> Iterator[Tokens]:
    """Those that meet all of the target's goals."""
    for labeller in (one for goal in target.goals for one in goal.labellers):
        labeller(sentences := sentences[:PARSED])
    return filter(target.met, sentences)


def variety(corpus: Corpus, outputs: Outputs) -> Figures:
    """Among the further samples of each of a few targets, as a mean over those targets."""
    groups = {i: [g.tokens for g in group] for i, group in by_target(outputs.varied).items()}
    if not groups:
        return {}
    n = len(outputs.varied) // len(groups)
    distinct = {i: _jackknife(distinct_ngrams, group) for i, group in groups.items()}
    different = [_jackknife(lambda some: len({*map(tuple, some)}), g) for g in groups.values()]
    figures = {
        f"Different of {n}": Figure.mean(np.concatenate(different), VARIETY._replace(digits=0)),
        f"Distinct 4-grams in {n}": Figure.mean(np.concatenate([*distinct.values()]), VARIETY),
    }
    human = partial(_human_variety, corpus, n)
    if ratios := [distinct[i] / theirs for i in groups if (theirs := human(outputs.targets[i]))]:
        figures["… × human text's"] = Figure.mean(np.concatenate(ratios), VARIETY)
    return figures


def _jackknife(statistic: Callable[[list[Tokens]], float], texts: Sequence[Tokens]) -> np.ndarray:
    """Pseudo-values, one a text, whose mean is the statistic and whose spread gives its error.

    The texts themselves cannot be resampled, because a text drawn twice would count as a repeat.
    """
    without = np.array([statistic([*texts[:i], *texts[i + 1 :]]) for i in range(len(texts))])
    return statistic([*texts]) + (len(texts) - 1) * (without.mean() - without)


def _human_variety(corpus: Corpus, n: int, target: Target) -> float | None:
    """Distinct 4-grams of n sentences that meet the target: the mean of 20 draws."""
    if any(goal.fixes_syntax for goal in target.goals):
        return None
    rng, sentences = random.Random(0), corpus.train()
    if any(goal.labellers for goal in target.goals):
        sentences = rng.sample(sentences, min(len(sentences), PARSED))
    if len(peers := [*meeting(target, sentences)]) < n:
        return None
    return fmean(distinct_ngrams(rng.sample(peers, n)) for _ in range(20))
