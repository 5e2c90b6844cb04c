"""Training a classifier on a frozen denoiser's noisy latents."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ctrlgen.bundle import Bundle
from ctrlgen.classifiers.base import ClassifierConfig, Label, LatentClassifier
from ctrlgen.errors import InputError
from ctrlgen.models.denoiser import Latents
from ctrlgen.models.history import History
from ctrlgen.models.trunk import TrunkConfig
from ctrlgen.training.batches import EXACT, FULL, Batch, Canvases, Widths
from ctrlgen.training.levels import noisy_latents
from ctrlgen.training.loop import train
from ctrlgen.training.task import Task, TrainConfig


class Examples(NamedTuple, Generic[Label]):
    sentences: Sequence[Sequence[str]]  # tokenised
    labels: Sequence[Label]


class ClassifierTask(Task[LatentClassifier]):
    train_targets: Tensor
    validation_targets: Tensor

    def __init__(
        self, network: LatentClassifier, bundle: Bundle, examples: Examples, held_out: Examples
    ) -> None:
        train_set, train_targets = _prepare(network, bundle, examples)
        validation_set, validation_targets = _prepare(network, bundle, held_out)
        widths = Widths() if bundle.denoiser.per_slot_noise else FULL
        super().__init__(network, train_set, validation_set, widths)
        network.observe(train_set, train_targets)
        self.register_buffer("train_targets", train_targets, persistent=False)
        self.register_buffer("validation_targets", validation_targets, persistent=False)
        self.context = bundle.denoiser.fingerprint()

    def forward(self, batch: Batch) -> Tensor:
        latents = noisy_latents(batch, self.network.table, self.network.schedule)
        targets = self.train_targets if self.training else self.validation_targets
        return self.network.loss(self.network(latents), targets[batch.rows], batch.mask)


@torch.no_grad()
def accuracy_by_noise(
    network: LatentClassifier[Label],
    bundle: Bundle,
    held_out: Examples[Label],
    times: Sequence[float] = (0, 0.25, 0.5, 0.7, 0.9),
) -> dict[float, float]:
    """The share of labels that it gets right, with every slot at each t/T of `times`."""
    canvases, targets = _prepare(network, bundle, held_out)
    widths = EXACT if bundle.denoiser.per_slot_noise else FULL
    schedule, generator = network.schedule, torch.Generator().manual_seed(0)
    hits: dict[float, list[Tensor]] = {time: [] for time in times}
    for ids, mask, rows in canvases.epoch(widths, 2048, np.random.default_rng(0)):
        x_0, mask = bundle.denoiser.embed(ids.to(bundle.device)), mask.to(bundle.device)
        for time in times:
            t = mask * round(time * schedule.steps)
            x = schedule.diffuse(x_0, t, torch.randn(x_0.shape, generator=generator).to(x_0))
            logits = network(Latents(x, t, mask))
            hits[time].append(network.hits(logits, targets[rows].to(bundle.device), mask))
    return {time: torch.cat(found).float().mean().item() for time, found in hits.items()}


def _prepare(
    network: LatentClassifier, bundle: Bundle, examples: Examples
) -> tuple[Canvases, Tensor]:
    if len(examples.sentences) != len(examples.labels):
        raise InputError(f"{len(examples.sentences)} sentences have {len(examples.labels)} labels.")
    canvases = Canvases(examples.sentences, bundle.vocabulary, bundle.denoiser.config.slots)
    labels = [examples.labels[i] for i in canvases.kept.tolist()]
    return canvases, network.encode(labels, canvases)


def train_classifier(
    bundle: Bundle,
    name: str,
    kind: type[LatentClassifier[Label]],
    examples: Examples[Label],
    held_out: Examples[Label],
    training: TrainConfig,
    trunk: TrunkConfig | None = None,
    **options: Any,
) -> History:
    """Train a `kind` of classifier and add it to `bundle`. The denoiser is not touched.

    `options` are those of the training loop, such as `checkpoint`.
    """
    size = {"trunk": trunk} if trunk else {}
    config = ClassifierConfig(classes=tuple(kind.classes_of(examples.labels)), **size)
    with torch.random.fork_rng():
        torch.manual_seed(training.seed)
        network = kind(config, bundle.denoiser)
    history = train(ClassifierTask(network, bundle, examples, held_out), training, **options)
    bundle.add_classifier(name, network, config)
    bundle.annotate_classifier(name, **kind.notes_on(*examples))
    return history
