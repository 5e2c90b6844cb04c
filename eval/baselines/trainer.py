"""Training the baselines' networks, each once, into a cache."""

import copy
import hashlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from ctrlgen.eval.baselines.conditional import GoalReader, GoalTask
from ctrlgen.eval.baselines.features import features
from ctrlgen.eval.baselines.fudge import Discriminator, DiscriminatorTask
from ctrlgen.eval.baselines.pplm import AttributeTask
from ctrlgen.eval.goals import Goal
from ctrlgen.eval.left_to_right import SLOTS, LeftToRight, LeftToRightConfig, NextWordTask
from ctrlgen.eval.metrics import Tokens
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.config import Config
from ctrlgen.files.weights import Weights
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import Task, TrainConfig

Network = TypeVar("Network", bound=nn.Module)
# For a kind of goal ("pos", "span"…) and some sentences: the goals that each one meets.
GoalsOf = Callable[[str, Sequence[Tokens]], Sequence[Sequence[Goal]]]

ROLES: dict[str, tuple[type[GoalReader], type[GoalTask]]] = {
    "expert": (GoalReader, GoalTask),
    "discriminator": (Discriminator, DiscriminatorTask),
    "attribute": (GoalReader, AttributeTask),
}


class Budget(Config):
    """The language model has the bundled denoiser's trunk, and not the teacher's seed."""

    model: LeftToRightConfig = LeftToRightConfig(trunk=TrunkConfig(hidden=192, layers=6, heads=6))
    base: TrainConfig = TrainConfig(steps=2400, batch_tokens=2048, keep_best=True, seed=2)
    tuned: TrainConfig = TrainConfig(steps=1000, batch_tokens=2048, keep_best=True, seed=2)


@dataclass
class BaselineTrainer:
    train: Sequence[Tokens]
    dev: Sequence[Tokens]
    goals_of: GoalsOf
    folder: Path
    budget: Budget = field(default_factory=Budget)
    _made: dict[tuple[str, str], GoalReader] = field(default_factory=dict)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.build(self.train, self.budget.model.min_count)

    @cached_property
    def lm(self) -> LeftToRight:
        task = NextWordTask(self.blank(), self.canvases(self.train), self.canvases(self.dev), EXACT)
        return self.trained("lm", task, self.budget.base)

    def blank(self) -> LeftToRight:
        with torch.random.fork_rng():
            torch.manual_seed(self.budget.base.seed)
            return LeftToRight(self.budget.model, len(self.vocabulary))

    def canvases(self, sentences: Sequence[Tokens]) -> Canvases:
        return Canvases(sentences, self.vocabulary, SLOTS)

    def reader(self, role: str, kind: str) -> GoalReader:
        """The language model, tuned for a role on one kind of goal."""
        if (role, kind) not in self._made:
            sets, goals = [], []
            for part in (self.train, self.dev):
                met = [
                    pair for pair in zip(part, self.goals_of(kind, part), strict=True) if pair[1]
                ]
                sets.append(self.canvases([tokens for tokens, _ in met]))
                goals.append([found for _, found in met])
            some = [goal for found in goals[0][:: len(goals[0]) // 4000 + 1] for goal in found]
            known = sorted({f for goal in some for p in range(1, 64) for f in features(goal, p)})
            network_type, task_type = ROLES[role]
            lm = copy.deepcopy(self.lm).requires_grad_(role != "attribute")
            with torch.random.fork_rng():
                torch.manual_seed(self.budget.tuned.seed)
                task = task_type(network_type(lm, Vocabulary(known)), sets, goals)
            labels = [goal.spec for goal in some]
            self._made[role, kind] = self.trained(f"{role}-{kind}", task, self.budget.tuned, labels)
        return self._made[role, kind]

    def trained(
        self, name: str, task: Task[Network], training: TrainConfig, labels: Any = None
    ) -> Network:
        """From the cache, unless the budget, the text or the labels have changed."""
        digest = hashlib.sha256(repr((self.budget, labels)).encode())
        digest.update(task.train_set.ids.numpy().tobytes())
        path = self.folder / f"{name}-{digest.hexdigest()[:12]}.safetensors"
        if not path.exists():
            print(f"training the baselines' {name}", file=sys.stderr)
            train(task, training, path.with_suffix(".pt"))
            write_atomically({path: Weights.of(task.network).to_bytes()})
            path.with_suffix(".pt").unlink()
        return Weights.read(path).load_into(task.network).cpu()

    def describe(self) -> str:
        size = sum(parameter.numel() for parameter in self.blank().parameters())
        base, tuned = self.budget.base, self.budget.tuned
        return (
            f"{size / 1e6:.1f}M parameters, {base.steps:,} steps of {base.batch_tokens:,} tokens, "
            f"then {tuned.steps:,} for each task"
        )
