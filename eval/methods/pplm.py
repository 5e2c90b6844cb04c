"""PPLM (Dathathri et al. 2020): before each word, nudge the key/value cache toward the goal.

    Δ ← Δ + rate · ∇ (log p(goal | mean hidden state) - KL_SCALE · KL(nudged ‖ plain)) / |∇|

The classifier is one linear layer on a frozen language model, which looks one soft word ahead.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen.eval.baselines.conditional import GoalReader, GoalTask, Plain
from ctrlgen.eval.baselines.search import sample
from ctrlgen.eval.baselines.trainer import Columns, trainer_of
from ctrlgen.eval.goals import Goal
from ctrlgen.eval.harness.task import Method, Options, Prepared, Task
from ctrlgen.eval.methods.fairness import at_best_strength
from ctrlgen.models.trunk import Cache
from ctrlgen.text.vocabulary import PAD
from ctrlgen.training.batches import Batch

UPDATES = 30
TOP_K = 10
RATES = (0.04, 0.15, 0.6)
KL_SCALE = 0.01
FUSION = 0.95  # the nudged distribution's share in a geometric mean with the plain one


def goal_odds(network: GoalReader, mean_state: Tensor, goals: Sequence[Goal]) -> Tensor:
    """Each goal's feature vector is a row of the linear layer."""
    return (mean_state * network.asked(goals, 0, 1)[:, 0]).sum(-1)


class AttributeTask(GoalTask):
    tunes_lm = False

    def forward(self, batch: Batch) -> Tensor:
        with torch.no_grad():
            states = self.network.lm.eval().read(batch.ids) * batch.mask[..., None]
        mean = states.sum(1) / batch.mask.sum(1, keepdim=True)
        others = torch.randint(len(self.goals(self.training)), batch.rows.shape)
        own, other = (goal_odds(self.network, mean, self.draw(r)) for r in (batch.rows, others))
        return (F.softplus(-own) + F.softplus(other)).mean()


class Pplm(Plain):
    def __init__(self, network: GoalReader, goals: Sequence[Goal], rate: float) -> None:
        super().__init__(network.lm)
        self.network, self.goals, self.rate = network, list(goals), rate
        self.nudged = Cache()
        self.total = torch.zeros(len(goals), network.lm.words.embedding_dim)  # of hidden states

    def step(self, words: Tensor) -> Tensor:
        state = self.lm.read(words[:, None], self.cache)[:, 0]
        plain = self.lm.head(state).log_softmax(-1)
        for _ in range(UPDATES if self.nudged.slots else 0):
            self._nudge(words, plain)
        nudged = self.lm.head(self.lm.read(words[:, None], self.nudged)[:, 0]).log_softmax(-1)
        self.total = self.total + state
        return FUSION * nudged + (1 - FUSION) * plain

    @torch.enable_grad()
    def _nudge(self, words: Tensor, plain: Tensor) -> None:
        past = [layer.detach().requires_grad_() for layer in self.nudged.layers.values()]
        cache = Cache(past)
        state = self.lm.read(words[:, None], cache)[:, 0]
        log_probs = self.lm.head(state).log_softmax(-1)
        soft_word = (log_probs.exp() @ self.lm.words.weight - self.lm.words.weight[PAD])[:, None]
        ahead = self.lm.read(torch.full_like(words, PAD)[:, None], cache, soft_word)[:, 0]
        odds = goal_odds(self.network, (self.total + state + ahead) / cache.slots, self.goals)
        drift = (log_probs.exp() * (log_probs - plain)).sum()
        gradients = torch.autograd.grad(F.logsigmoid(odds).sum() - KL_SCALE * drift, past)
        self.nudged = Cache(
            layer.detach() + self.rate * g / (g.square().sum((0, 2, 3, 4), True).sqrt() + 1e-12)
            for layer, g in zip(past, gradients, strict=True)
        )

    def select(self, rows: Tensor) -> None:
        super().select(rows)
        self.nudged.select(rows)
        self.goals, self.total = [self.goals[row] for row in rows.tolist()], self.total[rows]


def _prepare(task: Task, options: Options) -> Prepared:
    trainer = trainer_of(task.corpus, options.runs)
    network = trainer.reader(GoalReader, AttributeTask, *task.kinds)

    def make(rate: float) -> Prepared:
        def decode(columns: Columns, seed: int) -> list[list[int]]:
            return sample(Pplm(network, columns[0], rate), len(columns[0]), seed, TOP_K)[0]

        # Each update reads two slots, and calls the classifier once.
        return trainer.prepared(decode, (2 + 2 * UPDATES, UPDATES), ("PPLM", rate))

    return at_best_strength(make, RATES, task, options)


PPLM = Method("pplm", "PPLM", _prepare, "baseline")
