"""Whether one text follows from another, by a model trained for natural language inference."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import torch

from ctrlgen.errors import InputError
from ctrlgen.writers.pretrained import ENTAILMENT, load_pretrained
from ctrlgen.writers.writer import WriterError

LONGEST = 512  # tokens of a pair
PAIRS_AT_ONCE, PAIRS_KEPT = 16, 4096
LIKELY = 0.5  # the probability from which a relation is taken to hold


class Inference(NamedTuple):
    """Probabilities, which add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailment:
    """It runs in float32, where a pair's batch moves its probabilities only by about 1e-6."""

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        self.tokenizer, self.network = tokenizer, network
        labels = {label.lower(): i for i, label in network.config.id2label.items()}
        if set(labels) != set(Inference._fields):
            raise WriterError(f"{name} lacks the labels {', '.join(Inference._fields)}.")
        self._columns = [labels[label] for label in Inference._fields]
        self._known: dict[tuple[str, str], Inference] = {}

    @torch.no_grad()
    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each (premise, hypothesis)."""
        found = self._known = self._known if len(self._known) < PAIRS_KEPT else {}
        distinct = sorted(set(pairs) - found.keys(), key=lambda pair: (len("".join(pair)), pair))
        for at in range(0, len(distinct), PAIRS_AT_ONCE):
            batch, device = distinct[at : at + PAIRS_AT_ONCE], self.network.device
            inputs = self.tokenizer(
                batch, padding=True, split_special_tokens=True, return_tensors="pt", verbose=False
            )
            if (length := inputs["input_ids"].shape[1]) > LONGEST:  # a cut could hide a claim
                raise InputError(
                    f"a text and its source take {length:,} tokens, and their meaning can be "
                    f"compared only up to {LONGEST}. Give the text in shorter parts."
                )
            with torch.autocast(device.type, enabled=False):
                rows = self.network(**inputs.to(device)).logits.softmax(1)[:, self._columns]
            found |= zip(batch, map(Inference._make, rows.tolist()), strict=True)
        return [found[pair] for pair in pairs]


@lru_cache(maxsize=1)
def load_entailment(device: torch.device, name: str = ENTAILMENT) -> Entailment:
    from transformers import AutoModelForSequenceClassification

    tokenizer, network = load_pretrained(name, AutoModelForSequenceClassification, torch.float32)
    return Entailment(name, tokenizer, network.to(device))
