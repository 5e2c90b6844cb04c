"""What the training loop needs to know about the thing that it trains."""

import math
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ctrlgen.files.config import Config
from ctrlgen.models.history import History
from ctrlgen.training.batches import Batch, Canvases, Widths

Network = TypeVar("Network", bound=nn.Module)
IGNORED = -100  # the label of a slot that no loss counts


class TrainConfig(Config):
    steps: PositiveInt
    minutes: PositiveFloat | None = None  # the run also ends, its rate decayed, after this long
    batch_tokens: PositiveInt = 3072
    seed: NonNegativeInt = 0
    adam_rate: PositiveFloat = 0.004
    muon_rate: PositiveFloat = 0.01  # for the matrices of a `Trunk`
    weight_decay: NonNegativeFloat = 0.02
    warmup_steps: NonNegativeInt = 50
    decay_share: float = Field(0.6, gt=0, le=1)  # the rate falls linearly over this last part
    average_steps: PositiveInt = 100  # the result is a moving average of about this many steps
    validate_every: PositiveInt = 500
    keep_best: bool = False  # end on the weights with the lowest validation loss, not the last
    compile: bool = False  # needs a C++ compiler, and pays after a few minutes

    def share_done(self, history: History) -> float:
        return max(history.step / self.steps, history.seconds / 60 / (self.minutes or math.inf))

    def rate_scale(self, step: int, done: float) -> float:
        warm = (step + 1) / (self.warmup_steps + 1)
        return min(warm, 1.0, (1 - done) / self.decay_share)


def slot_loss(logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy per canvas slot. IGNORED slots count as zero, so one gap weighs as one gap."""
    labels = labels.masked_fill(~mask, IGNORED).flatten()
    return nn.functional.cross_entropy(logits.flatten(0, 1), labels, reduction="sum") / mask.sum()


class Task(nn.Module, ABC, Generic[Network]):
    """A network with its loss and its data. Draw randomness from torch: the loop seeds it."""

    context = ""  # names whatever else a resumed run must share, such as frozen embeddings

    def __init__(
        self, network: Network, train_set: Canvases, validation_set: Canvases, widths: Widths
    ) -> None:
        super().__init__()
        self.network = network
        self.train_set = train_set
        self.validation_set = validation_set
        self.widths = widths

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """The mean loss. The batch is from the training set exactly when `self.training`."""

    def frozen(self, step: int) -> list[Tensor]:
        """The parameters that this step must leave alone."""
        return []

    def preview(self) -> list[str]:
        """Lines to show beside each validation loss, such as samples."""
        return []
