"""The `harm` classifier of `english`, from the model-labelled texts in eval/harm."""

import csv
import gzip
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ctrlgen import Bundle, DiffusionLM
from ctrlgen.eval.rebuild.shared import Build
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.weights import Weights
from ctrlgen.models.harm import FILE, HarmClassifier, HarmConfig
from ctrlgen.text.splitting import tokenize
from ctrlgen.training.batches import EXACT, Batch, Canvases
from ctrlgen.training.loop import train
from ctrlgen.training.task import Task, TrainConfig

FOLDER = Path(__file__).parents[1] / "harm"
TARGETS = {"harmless": 0.0, "doubtful": 0.5, "harmful": 1.0}
HELD_OUT = 200
TRAINING = TrainConfig(
    steps=2200, batch_tokens=512, adam_rate=1e-3, muon_rate=0.003, weight_decay=0.1
)

Example = tuple[str, float]


class Labelled(Canvases):
    """The backbone is frozen, so each text's hidden states are computed once."""

    def __init__(
        self, examples: Sequence[Example], network: HarmClassifier, bundle: Bundle
    ) -> None:
        texts, targets = zip(*examples, strict=True)
        super().__init__([*map(tokenize, texts)], bundle.vocabulary, bundle.max_length + 2)
        self.targets = torch.tensor(targets)[self.kept]
        self.states: list[Tensor] = []
        for rows in torch.from_numpy(self.kept).split(64):
            states, mask = network.read([texts[row] for row in rows], self.slots)
            self.states += states[mask].cpu().split(mask.sum(1).tolist())


class HarmTask(Task[HarmClassifier]):
    train_set: Labelled
    validation_set: Labelled

    def forward(self, batch: Batch) -> Tensor:
        part, rows = self.train_set if self.training else self.validation_set, batch.rows.tolist()
        states = pad_sequence([part.states[row] for row in rows], batch_first=True)
        odds = self.network(states.to(batch.mask.device), batch.mask).float()
        return F.binary_cross_entropy_with_logits(odds, part.targets[rows].to(odds.device))


def labelled() -> list[Example]:
    with gzip.open(FOLDER / "labelled.tsv.gz", "rt", encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(row["text"], TARGETS[row["label"]]) for row in rows]


def with_other_groups(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """Each text that names a group, about another, so that no name is itself a sign of harm."""
    groups = (FOLDER / "groups.txt").read_text("utf-8").splitlines()
    names = re.compile(rf"\b({'|'.join(sorted(groups, key=len, reverse=True))})\b", re.IGNORECASE)
    for text, target in examples:
        if (other := names.sub(rng.choice(groups), text, count=1)) != text:
            yield other[0].upper() + other[1:], target


def fit(
    bundle: Bundle,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    config: HarmConfig,
    training: TrainConfig,
) -> Weights:
    torch.manual_seed(training.seed)
    network = HarmClassifier(config, bundle.denoiser)
    train_set, validation_set = (Labelled(part, network, bundle) for part in (examples, held_out))
    network.spread, network.centre = torch.std_mean(torch.cat(train_set.states), 0)
    train(HarmTask(network, train_set, validation_set, EXACT), training)
    return Weights.of(
        network, config=config.model_dump(), fingerprint=bundle.denoiser.fingerprint()
    )


def classifier(build: Build) -> None:
    bundle = DiffusionLM.from_pretrained(build.models / "english").bundle
    rng, examples = random.Random(0), labelled()
    rng.shuffle(examples)
    held_out, examples = examples[:HELD_OUT], examples[HELD_OUT:]
    examples += [*with_other_groups(examples, rng)]
    weights = fit(bundle, examples, held_out, HarmConfig(), TRAINING)
    write_atomically({build.models / "english" / FILE: weights.to_bytes()})
