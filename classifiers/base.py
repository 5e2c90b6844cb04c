"""What every noise-aware classifier shares: a small trunk that reads a denoiser's latents."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, Self, TypeVar

from torch import Tensor, nn

from ctrlgen.bundle import Bundle
from ctrlgen.config import Config
from ctrlgen.models.denoiser import Denoiser, Latents
from ctrlgen.models.reader import Reader, word_evidence
from ctrlgen.models.trunk import Trunk, TrunkConfig
from ctrlgen.training.batches import Canvases

Label = TypeVar("Label")  # what one sentence is labelled with


class ClassifierConfig(Config):
    classes: tuple[str, ...]
    trunk: TrunkConfig = TrunkConfig(hidden=96, layers=2, heads=4)


class LatentClassifier(nn.Module, ABC, Generic[Label]):
    """Reads `Latents` at any mix of noise levels. `forward` gives what `loss` calls logits."""

    table: Tensor

    def __init__(self, config: ClassifierConfig, denoiser: Denoiser) -> None:
        super().__init__()
        self.config = config
        self.index = {name: i for i, name in enumerate(config.classes)}
        self.schedule = denoiser.schedule
        self.register_buffer("table", denoiser.table.detach().clone(), persistent=False)
        self.reader = Reader(len(self.table), denoiser.config.slots, config.trunk.hidden)
        self.trunk = Trunk(config.trunk)

    @classmethod
    def load(cls, bundle: Bundle, name: str) -> Self:
        return bundle.classifier(
            name, lambda config, denoiser: cls(ClassifierConfig.model_validate(config), denoiser)
        )

    def features(self, latents: Latents) -> Tensor:
        """A vector a slot, (batch, slots, hidden)."""
        evidence = word_evidence(latents, self.table, self.schedule)
        h = self.reader(evidence, self.schedule.sigma(latents.t), latents.mask)
        return self.trunk(h, latents.mask)

    @classmethod
    @abstractmethod
    def classes_of(cls, labels: Sequence[Label]) -> list[str]:
        """The classes that a network for these labels needs."""

    @abstractmethod
    def encode(self, labels: Sequence[Label], canvases: Canvases) -> Tensor:
        """The labels of the rows of `canvases` as one tensor of targets."""

    @abstractmethod
    def loss(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """The mean loss of a batch, given its rows of the targets."""

    @abstractmethod
    def hits(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """For each label in the batch, whether the network's first choice is right."""

    def observe(self, canvases: Canvases, targets: Tensor) -> None:
        """Take statistics from the training set, before training."""
        self.reader.set_prior(canvases.counts())
