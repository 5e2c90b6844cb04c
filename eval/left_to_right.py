"""A small left-to-right transformer: the network of the fluency teacher and of the baselines."""

import torch
from torch import Tensor, nn

from ctrlgen.files.config import Config
from ctrlgen.models.trunk import Cache, Trunk, TrunkConfig
from ctrlgen.training.batches import Batch
from ctrlgen.training.task import Task, slot_loss

SLOTS = 128  # wider than any canvas, so that no sample is too long to judge


class LeftToRightConfig(Config):
    trunk: TrunkConfig = TrunkConfig(hidden=160, layers=4, heads=4)
    dropout: float = 0.1
    min_count: int = 5


class LeftToRight(nn.Module):
    def __init__(self, config: LeftToRightConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary_size, config.trunk.hidden)
        self.places = nn.Parameter(torch.zeros(SLOTS, config.trunk.hidden))
        self.trunk = Trunk(config.trunk, causal=True, dropout=config.dropout)
        self.head = nn.Linear(config.trunk.hidden, vocabulary_size)

    def read(
        self, ids: Tensor, cache: Cache | None = None, condition: Tensor | float = 0.0
    ) -> Tensor:
        """A vector for each slot. With a `cache`, `ids` follow the slots in it, and join them."""
        start = cache.slots if cache else 0
        h = self.words(ids) + self.places[start : start + ids.shape[1]] + condition
        return self.trunk(h, ids.new_ones(1, start + ids.shape[1], dtype=torch.bool), cache)

    def forward(self, ids: Tensor) -> Tensor:
        """Logits for each slot's successor."""
        return self.head(self.read(ids))


class NextWordTask(Task[LeftToRight]):
    def forward(self, batch: Batch) -> Tensor:
        return slot_loss(self.network(batch.ids[:, :-1]), batch.ids[:, 1:], batch.mask[:, 1:])
