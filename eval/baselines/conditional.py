"""A language model that also reads goals, and the scorers that decoding runs on."""

import random
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ctrlgen.eval.baselines.features import encode
from ctrlgen.eval.baselines.search import Scorer
from ctrlgen.eval.goals import Goal
from ctrlgen.eval.left_to_right import LeftToRight
from ctrlgen.models.trunk import Cache
from ctrlgen.text.vocabulary import PAD, Vocabulary
from ctrlgen.training.batches import EXACT, Batch, Canvases
from ctrlgen.training.task import Task, slot_loss


class GoalReader(nn.Module):
    """A language model, and a vector for what goals ask of each slot."""

    def __init__(self, lm: LeftToRight, known: Vocabulary) -> None:
        super().__init__()
        self.lm, self.known = lm, known
        self.features = nn.Embedding(len(known), lm.words.embedding_dim, padding_idx=PAD)
        nn.init.normal_(self.features.weight[PAD + 1 :], std=0.3)

    def asked(self, goals: Sequence[Goal], start: int, slots: int) -> Tensor:
        """For the slots from `start`, each of which predicts the token after it."""
        ids = encode(goals, range(start + 1, start + slots + 1), self.known)
        return self.features(ids.to(self.features.weight.device)).sum(2)

    def forward(self, ids: Tensor, goals: Sequence[Goal], cache: Cache | None = None) -> Tensor:
        asked = self.asked(goals, cache.slots if cache else 0, ids.shape[1])
        return self.lm.head(self.lm.read(ids, cache, asked))


class GoalTask(Task[GoalReader]):
    """Next-word loss, given one of the goals that the sentence meets."""

    tunes_lm = True

    def __init__(
        self,
        network: GoalReader,
        sets: Sequence[Canvases],
        goals: Sequence[Sequence[Sequence[Goal]]],
    ) -> None:
        """For the training and the validation set: its canvases, and each sentence's goals."""
        super().__init__(network, sets[0], sets[1], EXACT)
        kept = [
            [part[i] for i in rows.kept.tolist()] for rows, part in zip(sets, goals, strict=True)
        ]
        self.goals = lambda training: kept[not training]  # a function, so that copies share it

    def draw(self, rows: Tensor) -> list[Goal]:
        rng = random.Random(int(torch.randint(2**31, ())))
        return [rng.choice(self.goals(self.training)[row]) for row in rows.tolist()]

    def forward(self, batch: Batch) -> Tensor:
        logits = self.network(batch.ids[:, :-1], self.draw(batch.rows))
        return slot_loss(logits, batch.ids[:, 1:], batch.mask[:, 1:])


class Reading(Scorer):
    """One network's logits, for rows that each have a goal."""

    def __init__(self, network: GoalReader, goals: Sequence[Goal]) -> None:
        self.network, self.goals, self.cache = network, list(goals), Cache()

    def step(self, words: Tensor) -> Tensor:
        return self.network(words[:, None], self.goals, self.cache)[:, 0]

    def select(self, rows: Tensor) -> None:
        self.goals = [self.goals[row] for row in rows.tolist()]
        self.cache.select(rows)


class Plain(Scorer):
    """The language model alone, after an optional prompt that all rows share."""

    def __init__(self, lm: LeftToRight, prompt: Sequence[int] = ()) -> None:
        self.lm, self.prompt, self.cache = lm, list(prompt), Cache()

    def step(self, words: Tensor) -> Tensor:
        if self.prompt and not self.cache.slots:
            logits = self.lm.head(self.lm.read(torch.tensor([self.prompt]), self.cache)[:, -1])
            self.cache.select(torch.zeros_like(words))
            return logits.expand(len(words), -1)
        return self.lm.head(self.lm.read(words[:, None], self.cache)[:, 0])

    def select(self, rows: Tensor) -> None:
        self.cache.select(rows)


class Product(Scorer):
    """A product of experts. With one expert, it is that expert."""

    def __init__(self, experts: Sequence[Scorer]) -> None:
        self.experts = experts

    def step(self, words: Tensor) -> Tensor:
        return torch.stack([expert.step(words).log_softmax(-1) for expert in self.experts]).sum(0)

    def select(self, rows: Tensor) -> None:
        for expert in self.experts:
            expert.select(rows)
