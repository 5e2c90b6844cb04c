"""What samplers and classifiers may assume of a denoiser, whichever recipe made it."""

import hashlib
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ctrlgen.config import Config
from ctrlgen.model.schedule import Schedule, ScheduleName

NEGLIGIBLE = 40.0  # nats below the likeliest word


class Latents(NamedTuple):
    """A batch of canvases part of the way between noise and text."""

    x: Tensor  # (batch, slots, dim)
    t: Tensor  # (batch, slots): each slot's step, from 0 (clean) to T (pure noise)
    mask: Tensor  # (batch, slots): false beyond the end of a row's canvas


class Prediction(NamedTuple):
    logits: Tensor  # (batch, slots, vocabulary)
    x_0: Tensor | None = None  # (batch, slots, dim), from a network that regresses on latents
    memory: Tensor | None = None  # per-slot state that the next call may take back


def belief(logits: Tensor) -> Tensor:
    """The softmax, with negligible words raised to a floor.

    Left alone they become subnormal numbers, which many processors multiply 15 times slower.
    """
    shifted = logits - logits.detach().amax(-1, keepdim=True)
    shifted.detach().clamp_(min=-NEGLIGIBLE)  # unseen by autograd: their gradient is nil anyway
    return shifted.softmax(-1)


class DenoiserConfig(Config):
    dim: PositiveInt = 16
    slots: int = Field(64, ge=3)  # the widest canvas, START and END included
    schedule: ScheduleName = "sqrt"
    diffusion_steps: int = Field(2000, ge=2)


class Denoiser(nn.Module, ABC):
    """An embedding table, a schedule, and a network that predicts the words behind latents."""

    # Whether it was trained on canvases of any width whose slots differ in noise level.
    per_slot_noise: ClassVar[bool]

    def __init__(self, config: DenoiserConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.config = config
        self.schedule = Schedule(config.schedule, config.diffusion_steps)
        self.embedding = nn.Embedding(vocabulary_size, config.dim)

    @property
    def table(self) -> Tensor:
        """Each word's clean latent, (vocabulary, dim)."""
        return self.embedding.weight

    @property
    def log_unigram(self) -> Tensor:
        """Each word's log-frequency in the corpus; all alike, if the recipe keeps no counts."""
        return self.embedding.weight.new_zeros(self.embedding.num_embeddings).log_softmax(0)

    def embed(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.table)

    def estimate(self, prediction: Prediction) -> Tensor:
        """The expected clean latents, unclamped."""
        if prediction.x_0 is not None:
            return prediction.x_0
        return belief(prediction.logits) @ self.table

    def fingerprint(self) -> str:
        """Names the latent space, as saved: a classifier is valid in one space only."""
        digest = hashlib.sha256(self.embedding.weight.detach().cpu().half().numpy().tobytes())
        digest.update(f"{self.config.schedule} {self.config.diffusion_steps}".encode())
        return digest.hexdigest()[:16]

    @abstractmethod
    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        """Predict the clean canvas.

        `hints` (batch, slots, vocabulary) is outside evidence about each slot's word, as a
        log-likelihood. `memory` is the previous prediction's: it knows the words that it saw,
        so drop it whenever a slot is hidden or re-noised.
        """
