"""classifier=HUB_ID:LABEL: any text classifier of transformers gives this label.

It reads finished texts, so it needs no training on latents. It ranks drafts and edits, and hints at
the words to try: those whose vectors lie along the mean gradient of the label's log-odds.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle, Control, InputError
from ctrlgen.devices import fast_precision
from ctrlgen.errors import unknown
from ctrlgen.files.atomic import home_path
from ctrlgen.text.vocabulary import MARKS

PROBES, BAG = 128, 4  # the gradient is taken at so many bags of so many of the commonest words
COMMONEST = 4000
CAUTION = 3.0  # classifiers are too sure, and would rate a lukewarm text with a plain one
HINT = 3.0  # nats, for a word one deviation along the gradient, if it is the only one to write


class Classifier(Control):
    """MODEL:LABEL: a text classifier, by Hugging Face id or folder, and the label to get."""

    purpose = "Meaning"
    example = "distilbert/distilbert-base-uncased-finetuned-sst-2-english:POSITIVE"
    say = 18.0

    def __init__(self, model: str | Path, label: str) -> None:
        self.model, self.label = str(model).strip(), label.strip()
        super().__init__(f"{self.model}:{self.label}")

    @classmethod
    def parse(cls, value: str) -> Self:
        model, _, label = value.rpartition(":")
        if not model:
            raise InputError(f"write MODEL:LABEL, as in {cls.example}.")
        return cls(model, label)

    def setup(self, bundle: Bundle) -> None:
        self.reader, self.bundle = _load(self.model, bundle.device), bundle
        labels = self.reader.network.config.id2label
        found = [i for i, label in labels.items() if label.casefold() == self.label.casefold()]
        if not found:
            raise unknown("label", self.label, labels.values())
        self.wanted = found[0]

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> list[float]:
        return F.logsigmoid(self.reader.log_odds(texts, self.wanted) / CAUTION).tolist()

    def hints(self, slots: int) -> Tensor:
        pieces, known = _leanings(self.reader, self.wanted, self.bundle.base or self.bundle)
        new = self.reader.by_word(pieces, self.bundle.vocabulary.new_words)
        return HINT * torch.cat([known, new]).clamp(-3, 3)


class _Reader:
    def __init__(self, tokenizer: Any, network: Any) -> None:
        self.tokenizer, self.network = tokenizer, network

    def log_odds(self, texts: Sequence[str], label: int) -> Tensor:
        """Of the label against its strongest rival; or against itself, where labels stand apart."""
        config, device = self.network.config, self.network.device
        longest = min(self.tokenizer.model_max_length, 512)
        encodings = self.tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"]
        logits = torch.empty(len(texts), config.num_labels)
        for length in set(map(len, encodings)):  # with no padding, which not every model has
            rows = [i for i, ids in enumerate(encodings) if len(ids) == length]
            with fast_precision(device):
                found = self.network(torch.tensor([encodings[i] for i in rows], device=device))
            logits[rows] = found.logits.float().cpu()
        if config.num_labels == 1 or config.problem_type == "multi_label_classification":
            return logits[:, label]
        return logits[:, label] - logits.index_fill(1, torch.tensor(label), -torch.inf).amax(1)

    def by_word(self, pieces: Tensor, words: Sequence[str]) -> Tensor:
        """Each word's mean, of a number for each of the classifier's word pieces."""
        if not words:
            return torch.zeros(0)
        spelt = self.tokenizer([f" {word}" for word in words], add_special_tokens=False).input_ids
        ids = torch.tensor([i for word in spelt for i in word], dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, spelt))][:-1])
        return F.embedding_bag(ids, pieces[:, None], starts).squeeze(1)


@lru_cache(maxsize=4)
@torch.enable_grad()
def _leanings(reader: _Reader, label: int, bundle: Bundle) -> tuple[Tensor, Tensor]:
    """How far each piece, and each word of the model, leans toward the label, in deviations."""
    common = bundle.vocabulary.words[:COMMONEST]
    table = reader.network.get_input_embeddings().weight.requires_grad_()
    bags = [" ".join(bag) for bag in np.random.default_rng(0).choice(common, (PROBES, BAG))]
    (gradient,) = torch.autograd.grad(reader.log_odds(bags, label).sum(), table)
    gradient[reader.tokenizer.all_special_ids] = 0
    # By direction alone, or the few bags that the classifier is unsure of would decide it all.
    pieces = (table.detach() @ F.normalize(gradient, dim=1).sum(0)).cpu()
    usual = reader.by_word(pieces, common)
    pieces = (pieces - usual.mean()) / usual.std().clamp(min=1e-12)
    return pieces, F.pad(reader.by_word(pieces, bundle.vocabulary.words), (len(MARKS), 0))


@lru_cache(maxsize=4)
def _load(model: str, device: torch.device) -> _Reader:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    source = str(home_path(model)) if model.startswith("~") else model
    try:
        network, report = AutoModelForSequenceClassification.from_pretrained(
            source, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot load {model} as a text classifier: {reason}") from error
    if report["missing_keys"]:
        raise InputError(f"{model} has no trained head for classifying text. Name one that has.")
    return _Reader(tokenizer, network.requires_grad_(False).to(device).eval())
