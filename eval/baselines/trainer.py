"""Training the baselines' networks, each once, into a cache."""

import copy
import hashlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from ctrlgen.eval.baselines.conditional import GoalReader, GoalTask
from ctrlgen.eval.baselines.features import features, goals_of
from ctrlgen.eval.generations import Batch, Generation
from ctrlgen.eval.goals import Goal
from ctrlgen.eval.harness.cache import digest
from ctrlgen.eval.harness.task import Corpus, Prepared
from ctrlgen.eval.left_to_right import SLOTS, LeftToRight, LeftToRightConfig, NextWordTask
from ctrlgen.eval.metrics import Tokens
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.config import Config
from ctrlgen.files.weights import Weights
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.text.tokens import detokenize
from ctrlgen.text.vocabulary import Vocabulary
from ctrlgen.training.batches import EXACT, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import Task, TrainConfig

Network = TypeVar("Network", bound=nn.Module)
Columns = list[list[Goal]]  # for each kind of goal in a task, that goal in every row
Decode = Callable[[Columns, int], list[list[int]]]  # from goals and a seed to word ids


class Budget(Config):
    """The language model has the same trunk as `e2e`, and another seed than the teacher."""

    model: LeftToRightConfig = LeftToRightConfig(trunk=TrunkConfig(hidden=192, layers=6, heads=6))
    base: TrainConfig = TrainConfig(steps=2400, batch_tokens=2048, keep_best=True, seed=2)
    tuned: TrainConfig = TrainConfig(steps=1000, batch_tokens=2048, keep_best=True, seed=2)


BUDGET = Budget()


@dataclass
class BaselineTrainer:
    train: Sequence[Tokens]
    dev: Sequence[Tokens]
    runs: Path
    budget: Budget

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

    def reader(self, network: type[GoalReader], loss: type[GoalTask], kind: str) -> GoalReader:
        """The language model, tuned by that loss on one kind of goal, such as "pos"."""
        sets, goals = [], []
        for part in (self.train, self.dev):
            met = [pair for pair in zip(part, goals_of(kind, part), strict=True) if pair[1]]
            sets.append(self.canvases([tokens for tokens, _ in met]))
            goals.append([found for _, found in met])
        some = [goal for found in goals[0][:: len(goals[0]) // 4000 + 1] for goal in found]
        known = sorted({f for goal in some for p in range(1, 64) for f in features(goal, p)})
        lm = copy.deepcopy(self.lm).requires_grad_(loss.tunes_lm)
        with torch.random.fork_rng():
            torch.manual_seed(self.budget.tuned.seed)
            task = loss(network(lm, Vocabulary(known)), sets, goals)
        labels = [goal.spec for goal in some]
        return self.trained(f"{loss.__name__}-{kind}", task, self.budget.tuned, labels)

    def trained(
        self, name: str, task: Task[Network], training: TrainConfig, labels: Any = None
    ) -> Network:
        """From the cache, unless the code, the budget, the text or the labels have changed."""
        text = hashlib.sha256(task.train_set.ids.numpy().tobytes()).hexdigest()
        path = self.runs / "baselines" / f"{name}-{digest((self.budget, text, labels))}.safetensors"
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

    def prepared(self, decode: Decode, calls_a_token: tuple[int, int], key: object) -> Prepared:
        vocabulary = self.vocabulary  # workers are sent this, and not the whole trainer

        def write(batch: Batch, n: int, seed: int) -> list[Generation]:
            rows = [i for i in batch for _ in range(n)]
            columns = [*map(list, zip(*(batch[i].goals for i in rows), strict=True))]
            texts = map(vocabulary.decode, decode(columns, hash((seed, *batch)) % 2**32))
            generations = []
            for i, tokens in zip(rows, texts, strict=True):
                lm, classifier = (calls * (len(tokens) + 1) for calls in calls_a_token)
                text = detokenize(tokens)
                generations.append(Generation(target=i, text=text, calls=(lm, classifier)))
            return generations

        return Prepared(write, (self.budget, key), self.describe())


@cache
def trainer_of(corpus: Corpus, runs: Path) -> BaselineTrainer:
    return BaselineTrainer(corpus.train(), corpus.dev(), runs, BUDGET)
