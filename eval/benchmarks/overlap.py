"""How close texts are to human ones: BLEU-4, ROUGE-L and CIDEr.

They are those of the COCO caption scorers, which aNLG and CommonGen adopted. They split on spaces
and keep case. A benchmark that tokenises differently prepares its texts first.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from types import SimpleNamespace

import numpy as np
from sacrebleu import BLEU

from ctrlgen.eval.figures import Figure

BETA = 1.2  # how much more recall counts than precision in ROUGE-L
References = Sequence[Sequence[str]]  # several for each text
Grams = list[Counter[tuple[str, ...]]]  # of one to four words


def bleu(texts: Sequence[str], references: References, tokenize: str = "none") -> Figure:
    """Corpus BLEU. It is computed from the n-gram counts of all the texts together."""
    each = map(BLEU(tokenize=tokenize, effective_order=True).sentence_score, texts, references)
    counts = np.array([[*one.counts, *one.totals, one.sys_len, one.ref_len] for one in each])
    return Figure(counts, statistic=_pooled_bleu)


def _pooled_bleu(*totals: int) -> float:
    *grams, written, wanted = totals
    return BLEU.compute_bleu(grams[:4], grams[4:], written, wanted, "none").score / 100


def rouge_l(texts: Sequence[str], references: References) -> Figure:
    """The mean F-measure, from the best precision and the best recall among the references."""
    from rouge_score.rouge_scorer import RougeScorer

    scorer = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=str.split))

    def f_measure(text: str, refs: Sequence[str]) -> float:
        each = [scorer.score(ref, text)["rougeL"] for ref in refs]
        p, r = max(one.precision for one in each), max(one.recall for one in each)
        return (1 + BETA**2) * p * r / (r + BETA**2 * p) if p else 0.0

    return Figure.mean(list(map(f_measure, texts, references)))


def cider(texts: Sequence[str], references: References) -> Figure:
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
    return Figure.mean([fmean(likeness(text, ref) for ref in refs) for text, refs in pairs])


def _grams(text: str) -> Grams:
    words = text.split()
    return [Counter(zip(*(words[k:] for k in range(n)), strict=False)) for n in range(1, 5)]
