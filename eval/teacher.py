"""The fluency judge: a small left-to-right model that generation never sees."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ctrlgen.config import Config
from ctrlgen.errors import CtrlgenError
from ctrlgen.files import write_atomically
from ctrlgen.model.trunk import Trunk, TrunkConfig
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Batch, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import Task, TrainConfig, slot_loss
from ctrlgen.weights import Weights

E2E_TEACHER = Path(__file__).parent / "judges" / "e2e-teacher.safetensors"
SLOTS = 128  # wider than any canvas, so that no text is too long to judge


class TeacherConfig(Config):
    trunk: TrunkConfig = TrunkConfig(hidden=160, layers=4, heads=4)
    dropout: float = 0.1
    min_count: int = 5


class LeftToRight(nn.Module):
    """Logits for each slot's successor."""

    def __init__(self, config: TeacherConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, config.trunk.hidden)
        self.places = nn.Parameter(torch.zeros(SLOTS, config.trunk.hidden))
        self.trunk = Trunk(config.trunk, causal=True, dropout=config.dropout)
        self.head = nn.Linear(config.trunk.hidden, vocabulary_size)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.trunk(self.words(ids) + self.places[: ids.shape[1]], mask))


class NextWordTask(Task[LeftToRight]):
    def forward(self, batch: Batch) -> Tensor:
        logits = self.network(batch.ids[:, :-1], batch.mask[:, :-1])
        return slot_loss(logits, batch.ids[:, 1:], batch.mask[:, 1:])


class Teacher:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.vocabulary = Vocabulary(weights.header["words"])
        config = TeacherConfig.model_validate(weights.header["config"])
        self.network = weights.load_into(LeftToRight(config, len(self.vocabulary)))

    @classmethod
    def load(cls, path: Path = E2E_TEACHER) -> Self:
        if not path.exists():
            raise CtrlgenError(
                f"no fluency teacher at {path}. The wheel does not hold it: "
                "run from a clone of the repository, where `make teacher` also rebuilds it."
            )
        return cls(Weights.read(path))

    def save(self, path: Path) -> None:
        write_atomically({path: self.weights.to_bytes()})

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sequence[str]],
        held_out: Sequence[Sequence[str]],
        config: TeacherConfig,
        training: TrainConfig,
        **options: Any,
    ) -> Self:
        vocabulary = Vocabulary.build(sentences, config.min_count)
        with torch.random.fork_rng():
            torch.manual_seed(training.seed)
            network = LeftToRight(config, len(vocabulary))
        train_set, validation_set = (Canvases(s, vocabulary, SLOTS) for s in (sentences, held_out))
        history = train(
            NextWordTask(network, train_set, validation_set, EXACT), training, **options
        )
        header = {"config": config.model_dump(), "curve": history.model_dump()["curve"]}
        return cls(Weights.of(network, words=vocabulary.words, **header))

    @torch.no_grad()
    def losses(self, texts: Sequence[Sequence[str]]) -> np.ndarray:
        """Each text's mean loss in nats a token, END included. An empty text's is infinite."""
        canvases = Canvases(texts, self.vocabulary, SLOTS)
        losses = np.full(len(texts), math.inf)
        for ids, mask, rows in canvases.epoch(EXACT, 4096, np.random.default_rng(0)):
            logits = self.network(ids[:, :-1], mask[:, :-1])
            loss = nn.functional.cross_entropy(logits.mT, ids[:, 1:], reduction="none")
            mean = (loss * mask[:, 1:]).sum(1) / mask[:, 1:].sum(1)
            losses[np.take(canvases.kept, rows.numpy())] = mean.numpy()
        return losses

    def perplexity(self, texts: Sequence[Sequence[str]]) -> float:
        """exp of the mean per-text loss, as in the paper, but per word-level token."""
        return math.exp(self.losses(texts).mean())
