"""A judge between two classes: logistic regression on a sentence's embedding and its n-grams.

It shares neither an encoder nor training text with anything that generates or steers.
"""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import torch
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from ctrlgen.devices import fast_precision
from ctrlgen.eval.teacher import load_pretrained

EMBEDDING_NORM = 8.0  # each n-gram feature is 1, and all share one L2 penalty
BATCH = 64
_load = cache(load_pretrained)


def fit(texts: Sequence[str], positive: Sequence[bool], encoder: str) -> Pipeline:
    """Its `predict` says whether each text is positive."""
    grams = CountVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), binary=True)
    features = make_union(grams, FunctionTransformer(partial(_embedded, encoder)))
    regression = LogisticRegression(solver="liblinear", tol=1e-8)
    return make_pipeline(features, regression).fit(texts, positive)


@torch.no_grad()
def _embedded(encoder: str, texts: Sequence[str]) -> np.ndarray:
    tokenizer, network = _load(encoder, "AutoModel")
    order, sums = np.argsort([len(text) for text in texts]), []
    for first in range(0, len(texts), BATCH):
        some = [texts[i] for i in order[first : first + BATCH]]
        inputs = tokenizer(some, padding=True, truncation=True, return_tensors="pt")
        with fast_precision(network.device):
            states = network(**inputs).last_hidden_state.float()
        sums.append((states * inputs["attention_mask"][..., None]).sum(1))
    return EMBEDDING_NORM * torch.nn.functional.normalize(torch.cat(sums)).numpy()[order.argsort()]
