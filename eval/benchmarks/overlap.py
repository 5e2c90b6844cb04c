"""How close written gaps are to human ones: BLEU-4, ROUGE-L, CIDEr and BERTScore."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import cast

import numpy as np

from ctrlgen.eval.generations import Generation
from ctrlgen.eval.goals import InfillGoal, Target
from ctrlgen.eval.measure import Score
from ctrlgen.eval.metrics import bootstrap_interval
from ctrlgen.text.tokens import tokenize

BERT_MODEL = "roberta-base"  # the paper's is not named; BERTScore's default is roberta-large
References = Sequence[Sequence[str]]  # several for each text
Grams = list[Counter[tuple[str, ...]]]  # of one to four words
Metrics = Mapping[str, Callable[[Sequence[str], References], Score]]


def bleu(texts: Sequence[str], references: References) -> Score:
    """Corpus BLEU. It is no mean of texts' scores, so the interval resamples their counts."""
    from sacrebleu import BLEU, sentence_bleu

    def pooled(rows: np.ndarray) -> float:
        *grams, written, wanted = rows.sum(0).tolist()
        return BLEU.compute_bleu(grams[:4], grams[4:], written, wanted, "exp").score / 100

    each = map(sentence_bleu, texts, references)
    counts = np.array([[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in each])
    return Score(mean=pooled(counts), interval=bootstrap_interval(counts, pooled))


def rouge_l(texts: Sequence[str], references: References) -> Score:
    """The mean F-measure, each text against its closest reference."""
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(["rougeL"])
    pairs = zip(texts, references, strict=True)
    return Score.of([scorer.score_multi(refs, text)["rougeL"].fmeasure for text, refs in pairs])


def bert_score(texts: Sequence[str], references: References) -> Score:
    from bert_score import score

    _, _, f1 = score([text or "." for text in texts], references, model_type=BERT_MODEL)
    return Score.of(f1.tolist())


def cider(texts: Sequence[str], references: References) -> Score:
    """CIDEr-D (Vedantam et al. 2015): clipped tf-idf cosines of n-grams, with a length penalty.

    The COCO package that usually computes it is a 100 MB download that is no longer kept up.
    """
    found = [_grams(text) for text in texts]
    wanted = [[_grams(reference) for reference in refs] for refs in references]
    seen = Counter(gram for refs in wanted for gram in {g for r in refs for n in r for g in n})

    def cosine(one: Counter[tuple[str, ...]], other: Counter[tuple[str, ...]]) -> float:
        a, b = (
            {gram: count * math.log(len(texts) / max(seen[gram], 1)) for gram, count in c.items()}
            for c in (one, other)
        )
        norms = math.hypot(*a.values()) * math.hypot(*b.values())
        return sum(min(a[g], b[g]) * b[g] for g in a.keys() & b.keys()) / norms if norms else 0.0

    def likeness(text: Grams, ref: Grams) -> float:
        penalty = math.exp(-((text[0].total() - ref[0].total()) ** 2) / 72)
        return 10 * fmean(map(cosine, text, ref)) * penalty

    pairs = zip(found, wanted, strict=True)
    return Score.of([fmean(likeness(text, ref) for ref in refs) for text, refs in pairs])


def _grams(text: str) -> Grams:
    words = [token.lower() for token in tokenize(text) if any(map(str.isalnum, token))]
    return [Counter(zip(*(words[k:] for k in range(n)), strict=False)) for n in range(1, 5)]


METRICS = {"BLEU-4": bleu, "ROUGE-L": rouge_l, "CIDEr": cider, "BERTScore": bert_score}


def gaps_written(
    targets: Sequence[Target], generations: Sequence[Generation]
) -> tuple[list[str], References]:
    """What each generation has in its gap, and what people wrote there."""
    goals = [cast(InfillGoal, targets[g.target].goals[0]) for g in generations]
    texts = [goal.gap(g.text) for goal, g in zip(goals, generations, strict=True)]
    return texts, [goal.references for goal in goals]


def overlaps(
    targets: Sequence[Target], generations: Sequence[Generation], metrics: Metrics
) -> dict[str, Score]:
    """Each metric, of what was written in the gaps."""
    texts, references = gaps_written(targets, generations)
    return {name: metric(texts, references) for name, metric in metrics.items()}
