"""Whether one text follows from another, by a model trained for natural language inference."""

from functools import lru_cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ctrlgen.devices import has_fast_int8
from ctrlgen.errors import InputError
from ctrlgen.writers.int8 import load_int8
from ctrlgen.writers.pretrained import ENTAILMENT, load_pretrained
from ctrlgen.writers.writer import WriterError

LONGEST = 512  # tokens of a pair
LIKELY = 0.5  # the probability from which a relation is taken to hold
SURE = 0.95  # below this, a text that seems to follow has often changed a word's sense or role


class Inference(NamedTuple):
    """Probabilities, which add up to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailment:
    """Each pair is read alone, so that its result does not depend on the others."""

    def __init__(self, name: str, tokenizer: Any, network: Any) -> None:
        self.tokenizer, self.network = tokenizer, network
        labels = {label.lower(): i for i, label in network.config.id2label.items()}
        if set(labels) != set(Inference._fields):
            raise WriterError(f"{name} lacks the labels {', '.join(Inference._fields)}.")
        self._columns = [labels[label] for label in Inference._fields]
        self.infer = lru_cache(maxsize=4096)(self._infer)

    @torch.no_grad()
    def _infer(self, premise: str, hypothesis: str) -> Inference:
        inputs = self.tokenizer(
            premise, hypothesis, split_special_tokens=True, return_tensors="pt", verbose=False
        )
        if (length := inputs["input_ids"].shape[1]) > LONGEST:  # a cut could hide a claim
            raise InputError(
                f"a text and its source take {length:,} tokens, and their meaning can be "
                f"compared only up to {LONGEST}. Give the text in shorter parts."
            )
        with torch.autocast(self.network.device.type, enabled=False):
            logits = self.network(**inputs.to(self.network.device)).logits[0]
        return Inference(*logits.softmax(0)[self._columns].tolist())


class _Projection(nn.Module):
    """A layer that is applied to the text, and also to a constant `table`, which is done once."""

    def __init__(self, layer: nn.Module, table: Tensor) -> None:
        super().__init__()
        self.layer, self.table, self.projected = layer, table, layer(table[None])

    def forward(self, x: Tensor) -> Tensor:
        return self.projected if x.data_ptr() == self.table.data_ptr() else self.layer(x)


def _project_positions_once(encoder: Any) -> None:
    """DeBERTa projects 512 positions in every layer, which costs more than a short pair does."""
    table = encoder.get_rel_embedding()
    encoder.get_rel_embedding = lambda: table
    for attention in (layer.attention.self for layer in encoder.layer):
        attention.query_proj = _Projection(attention.query_proj, table)
        attention.key_proj = _Projection(attention.key_proj, table)


@lru_cache(maxsize=1)
def load_entailment(device: torch.device, name: str = ENTAILMENT) -> Entailment:
    from transformers import AutoModelForSequenceClassification

    load = load_int8 if has_fast_int8(device) else load_pretrained
    tokenizer, network = load(name, AutoModelForSequenceClassification, torch.float32)
    network.to(device)
    if getattr(network.config, "share_att_key", False):
        _project_positions_once(network.base_model.encoder)
    return Entailment(name, tokenizer, network)
