"""A judge between two classes: logistic regression on a sentence's embedding and its n-grams.

It shares neither an encoder nor training text with anything that generates or steers.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import numpy as np
import torch
from nltk import everygrams
from pydantic import BaseModel
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from ctrlgen import CtrlgenError
from ctrlgen.devices import fast_precision

ENCODER = "sentence-transformers/all-mpnet-base-v2"
EMBEDDING_NORM = 8.0  # beside n-grams of 1 each, under one L2 penalty
BATCH = 64


class LinearJudge(BaseModel):
    encoder: str
    grams: list[str]
    weights: list[float] = []

    @classmethod
    def fit(cls, texts: Sequence[str], positive: Sequence[bool], encoder: str = ENCODER) -> Self:
        judge = cls(encoder=encoder, grams=sorted({g for text in texts for g in _grams(text)}))
        x, y = judge._features(texts), np.array(positive, float)

        def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
            z = x @ w
            return (np.logaddexp(0, z) - y * z).sum() + w @ w / 2, x.T @ (expit(z) - y) + w

        judge.weights = minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B").x.tolist()
        return judge

    def __call__(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text is positive."""
        return (self._features(texts) @ np.array(self.weights) > 0).tolist()

    def _features(self, texts: Sequence[str]) -> sparse.csr_array:
        columns = {gram: i for i, gram in enumerate(self.grams)}
        present = sparse.lil_array((len(texts), len(columns)))
        for row, text in enumerate(texts):
            present[row, [columns[gram] for gram in _grams(text) & columns.keys()]] = 1
        return sparse.hstack([present, EMBEDDING_NORM * _embedded(self.encoder, texts)], "csr")


def _grams(text: str) -> set[str]:
    """Words and pairs of words. The empty one, which every text has, is the bias."""
    return {"", *map(" ".join, everygrams(text.split(), max_len=2))}


@torch.no_grad()
def _embedded(encoder: str, texts: Sequence[str]) -> np.ndarray:
    tokenizer, network = _load(encoder)
    order, sums = np.argsort([len(text) for text in texts]), []
    for first in range(0, len(texts), BATCH):
        some = [texts[i] for i in order[first : first + BATCH]]
        inputs = tokenizer(some, padding=True, truncation=True, return_tensors="pt")
        with fast_precision(network.device):
            states = network(**inputs).last_hidden_state.float()
        sums.append((states * inputs["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(sums)).numpy()[order.argsort()]


@cache
def _load(encoder: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder).eval()
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise CtrlgenError(f"cannot load the judge's encoder, {encoder}: {reason}") from error
