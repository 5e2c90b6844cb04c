"""FUDGE (Yang and Klein 2021): a frozen language model, steered by a discriminator of prefixes.

    p(w | prefix, goal) ∝ p(w | prefix) · p(goal | prefix, w)^weight

The discriminator scores every next word in one call, instead of one call for each candidate.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.eval.baselines.conditional import GoalReader, GoalTask, Plain, Product, Reading
from ctrlgen.eval.baselines.search import Scorer, sample
from ctrlgen.eval.baselines.trainer import Columns, trainer_of
from ctrlgen.eval.goals import Goal
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.left_to_right import LeftToRight
from ctrlgen.eval.methods.fairness import at_best_strength
from ctrlgen.models.trunk import Cache
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import Batch

RESCORED = 200
TOP_K = 10
WEIGHTS = (1, 2, 4, 8, 20, 50, 120)


class Discriminator(GoalReader):
    """The log-odds of a goal, for each next word. The trunk reads words only, and not the goal."""

    def __init__(self, lm: LeftToRight, known: Vocabulary) -> None:
        super().__init__(lm, known)
        size = lm.words.embedding_dim
        self.join = nn.Sequential(nn.Linear(size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size))
        self.odds = nn.Linear(size, lm.words.num_embeddings)

    def judge(self, prefixes: Tensor, goals: Sequence[Goal], start: int = 0) -> Tensor:
        return self.odds(self.join(prefixes + self.asked(goals, start, prefixes.shape[1])))

    def forward(self, ids: Tensor, goals: Sequence[Goal], cache: Cache | None = None) -> Tensor:
        start = cache.slots if cache else 0
        return self.judge(self.lm.read(ids, cache), goals, start)


class DiscriminatorTask(GoalTask):
    """Tell a sentence's own goal from another sentence's, at every prefix."""

    network: Discriminator

    def forward(self, batch: Batch) -> Tensor:
        prefixes, words = self.network.lm.read(batch.ids[:, :-1]), batch.ids[:, 1:, None]
        others = torch.randint(len(self.goals(self.training)), batch.rows.shape)
        own, other = (
            self.network.judge(prefixes, self.draw(rows)).gather(-1, words).squeeze(-1)
            for rows in (batch.rows, others)
        )
        return (F.softplus(-own) + F.softplus(other))[batch.mask[:, 1:]].mean()


class Fudge(Product):
    def __init__(self, lm: Scorer, discriminators: Sequence[tuple[Scorer, float]]) -> None:
        super().__init__([lm, *(scorer for scorer, _ in discriminators)])
        self.lm, self.discriminators = lm, discriminators

    def step(self, words: Tensor) -> Tensor:
        logits = self.lm.step(words)
        least = logits.topk(min(RESCORED, logits.shape[1])).values[:, -1:]
        pushes = (weight * F.logsigmoid(d.step(words)) for d, weight in self.discriminators)
        return sum(pushes, logits).masked_fill(logits < least, -torch.inf)


def _prepare(task: Task, options: Options) -> Prepared:
    trainer = trainer_of(task.corpus, options.runs)
    lm = trainer.lm
    networks = [trainer.reader(Discriminator, DiscriminatorTask, kind) for kind in task.kinds]

    def make(weight: float) -> Prepared:
        def decode(columns: Columns, seed: int) -> list[list[int]]:
            judges = [(Reading(*pair), weight) for pair in zip(networks, columns, strict=True)]
            return sample(Fudge(Plain(lm), judges), len(columns[0]), seed, TOP_K)[0]

        return trainer.prepared(decode, (1, len(networks)), ("FUDGE", weight))

    return at_best_strength(make, WEIGHTS, task, options)


FUDGE = Method("fudge", "FUDGE", _prepare, "baseline")
