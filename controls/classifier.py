"""classifier=MODEL:LABEL: a text classifier of transformers gives this label, or does not.

It reads finished texts, so it needs no training on latents. It ranks drafts and edits, and hints at
the words to try: those whose vectors lie along the mean gradient of the label's log-odds.
"""

import copy
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Brief, Bundle, Control, InputError, Review
from ctrlgen.classifiers.pretrained import TextClassifier, load_classifier
from ctrlgen.errors import quoted, unknown
from ctrlgen.text.vocabulary import SPECIALS

# The gradient is taken at BAGS random texts, each of BAG_WORDS of the COMMONEST words.
BAGS, BAG_WORDS, COMMONEST = 128, 4, 4000
# Classifiers are overconfident: untempered, a lukewarm text would score as high as a clear case.
TEMPERATURE = 3.0
HINT = 3.0  # nats for each standard deviation of a word's score, shared among the open slots
UNTURNED = -6.0  # log-odds. A clause that only states a fact seldom gets less from a classifier
_CLAUSE_END = re.compile(r"[,;.!?](?!\w)|\b(?:and|but)\b")


class Classifier(Control):
    """MODEL:LABEL: a text classifier, by Hugging Face id or folder, and LABEL or "not LABEL"."""

    purpose = "Meaning"
    example = "distilbert/distilbert-base-uncased-finetuned-sst-2-english:POSITIVE"
    say = 18.0
    threshold: float
    source = ""  # the text that it is to turn, beside `rewrite`

    def __init__(self, model: str | Path, label: str) -> None:
        self.model, self.label = str(model).strip(), label.strip()
        super().__init__(f"{self.model}:{self.label}")

    @classmethod
    def parse(cls, value: str) -> Self:
        model, _, label = value.rpartition(":")
        if not model:
            raise InputError(f"write MODEL:LABEL, as in {cls.example}.")
        return cls(model, label)

    def within(self, others: Sequence[Control], bundle: Bundle) -> Control:
        own = copy.copy(self)
        own.source = Brief.joined([other.brief() for other in others]).source
        return own

    def brief(self) -> Brief:
        return Brief.requiring(f"It must be {self.label.lower()}.")

    def setup(self, bundle: Bundle) -> None:
        self.classifier, self.bundle = load_classifier(self.model, bundle.device), bundle
        labels = self.classifier.network.config.id2label
        by_name = {label.casefold(): i for i, label in labels.items()}
        name = self.label.casefold()
        # A model may have a label of its own that is called "not toxic".
        self.absent = name not in by_name and name.startswith("not ")
        name = name.removeprefix("not ").strip() if self.absent else name
        if name not in by_name:
            raise unknown("label", name if self.absent else self.label, labels.values())
        self.label_id = by_name[name]

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> list[float]:
        log_odds = self.classifier.log_odds(texts, self.label_id, self.absent)
        return F.logsigmoid(log_odds / TEMPERATURE).tolist()

    @torch.no_grad()
    def review(self, texts: Sequence[str]) -> list[Review]:
        """In a rewrite, no clause may still clearly lack the label."""
        if not self.source:
            return [Review()] * len(texts)
        parts = [[part.strip() for part in _CLAUSE_END.split(text)] for text in texts]
        clauses = sorted({part for own in parts for part in own if any(map(str.isalpha, part))})
        odds = (
            self.classifier.log_odds(clauses, self.label_id, self.absent).tolist()
            if clauses
            else []
        )
        unturned = {clause for clause, own in zip(clauses, odds, strict=True) if own < UNTURNED}
        left = (next((part for part in own if part in unturned), "") for own in parts)
        return [Review(part and f"leaves {quoted(part)} unturned") for part in left]

    def hints(self, slots: int) -> Tensor:
        bundle = self.bundle
        pieces, known = _word_scores(self.classifier, self.label_id, bundle.base or bundle)
        new = _mean_by_word(self.classifier, pieces, bundle.vocabulary.new_words)
        hints = HINT * torch.cat([known, new]).clamp(-3, 3)
        # To avoid a label, avoid its words. There is no reason to seek their opposites.
        return -hints.clamp(min=0) if self.absent else hints


@lru_cache(maxsize=4)
@torch.enable_grad()
def _word_scores(classifier: TextClassifier, label: int, bundle: Bundle) -> tuple[Tensor, Tensor]:
    """How strongly each word piece, and each of the bundle's words, suggests the label.

    Scores are standardised over the commonest words.
    """
    common = bundle.vocabulary.words[:COMMONEST]
    table = classifier.network.get_input_embeddings().weight.requires_grad_()
    bags = [" ".join(bag) for bag in np.random.default_rng(0).choice(common, (BAGS, BAG_WORDS))]
    (gradient,) = torch.autograd.grad(classifier.log_odds(bags, label).sum(), table)
    gradient[classifier.tokenizer.all_special_ids] = 0
    # Normalised, or the few bags that the classifier is unsure of would dominate the sum.
    pieces = (table.detach() @ F.normalize(gradient, dim=1).sum(0)).cpu()
    usual = _mean_by_word(classifier, pieces, common)
    pieces = (pieces - usual.mean()) / usual.std().clamp(min=1e-12)
    words = _mean_by_word(classifier, pieces, bundle.vocabulary.words)
    return pieces, F.pad(words, (len(SPECIALS), 0))


def _mean_by_word(classifier: TextClassifier, piece_scores: Tensor, words: Sequence[str]) -> Tensor:
    """For each word, the mean score of the pieces into which the classifier splits it."""
    if not words:
        return torch.zeros(0)
    pieces = classifier.tokenizer(
        [f" {word}" for word in words], add_special_tokens=False
    ).input_ids
    ids = torch.tensor([i for word in pieces for i in word], dtype=torch.long)
    starts = torch.tensor([0, *accumulate(map(len, pieces))][:-1])
    return F.embedding_bag(ids, piece_scores[:, None], starts).squeeze(1)
