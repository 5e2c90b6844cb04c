"""classifier=HUB_ID:LABEL: any text classifier of transformers gives this label.

It reads finished texts, so it needs no training on latents. It ranks drafts and edits.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch

from ctrlgen import Bundle, Control, InputError
from ctrlgen.errors import unknown


class Classifier(Control):
    """MODEL:LABEL: a text classifier, by Hugging Face id or folder, and the label to get."""

    purpose = "Meaning"
    example = "distilbert/distilbert-base-uncased-finetuned-sst-2-english:POSITIVE"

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
        self.tokenizer, self.network = _load(self.model, bundle.device)
        labels = self.network.config.id2label
        found = [i for i, label in labels.items() if label.casefold() == self.label.casefold()]
        if not found:
            raise unknown("label", self.label, labels.values())
        self.wanted = found[0]

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> list[float]:
        config = self.network.config
        longest = min(self.tokenizer.model_max_length, 512)
        encodings = self.tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"]
        logits = torch.empty(len(texts), config.num_labels)
        for length in set(map(len, encodings)):  # with no padding, which not every model has
            rows = [i for i, ids in enumerate(encodings) if len(ids) == length]
            ids = torch.tensor([encodings[i] for i in rows], device=self.network.device)
            logits[rows] = self.network(ids).logits.cpu()
        apart = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        log_probs = torch.nn.functional.logsigmoid(logits) if apart else logits.log_softmax(-1)
        return log_probs[:, self.wanted].tolist()


@lru_cache(maxsize=4)
def _load(model: str, device: torch.device) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    source = str(Path(model).expanduser()) if model.startswith("~") else model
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
    return tokenizer, network.to(device).eval()
