"""What samplers and classifiers may assume of a denoiser, whichever recipe made it."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from ctrlgen.files.config import Config
from ctrlgen.models.schedule import Schedule, ScheduleName
from ctrlgen.text.numbering import alike
from ctrlgen.text.vocabulary import UNK

NEGLIGIBLE = 40.0  # a word this many nats below the likeliest has negligible probability
# In nats. A word that the model does not know is then written only where a constraint requires it.
UNKNOWN_WORD_PENALTY = 12.0


class Latents(NamedTuple):
    """A batch of noisy latents. Each row is a canvas: a slot for START, each token, and END."""

    x: Tensor  # (batch, slots, dim)
    t: Tensor  # (batch, slots): each slot's step, from 0 (clean) to T (pure noise)
    mask: Tensor  # (batch, slots): false beyond the end of a row's canvas

    @property
    def noisy(self) -> Tensor:
        return self.mask & (self.t > 0)

    def select(self, index: Tensor | slice | list[int]) -> "Latents":
        """Select rows. A (batch, slots) mask instead selects slots, as one flat list."""
        return Latents(*(part[index] for part in self))


class Prediction(NamedTuple):
    logits: Tensor  # (batch, slots, vocabulary)
    x_0: Tensor | None = None  # (batch, slots, dim), from a network that regresses on latents
    memory: Tensor | None = None  # self-conditioning: per-slot state to pass to the next call


def belief(logits: Tensor) -> Tensor:
    """The softmax over words, with negligible probabilities raised to a floor.

    Otherwise they become subnormal numbers, which many processors multiply 15 times slower.
    """
    shifted = logits - logits.detach().amax(-1, keepdim=True)
    shifted.detach().clamp_(min=-NEGLIGIBLE)  # outside autograd: their gradient is about 0 anyway
    return shifted.softmax(-1)


def likeliest(logits: Tensor) -> Tensor:
    """The argmax over words, which numpy finds many times faster than torch does on a CPU."""
    if logits.device.type == "cpu":
        return torch.from_numpy(logits.detach().float().numpy().argmax(-1))
    return logits.argmax(-1)


def nearest(x: Tensor, table: Tensor) -> Tensor:
    """The word of each clean latent, in a table whose rows have one norm. Repeats cost nothing."""
    numbers, first = alike(x.detach().cpu().numpy())
    return likeliest(x.detach()[first] @ table.T)[numbers]


class DenoiserConfig(Config):
    recipe: str
    dim: PositiveInt = 16
    slots: int = Field(64, ge=3)  # the widest canvas, START and END included
    schedule: ScheduleName = "sqrt"
    diffusion_steps: int = Field(2000, ge=2)


class Denoiser(nn.Module, ABC):
    """An embedding table, a schedule, and a network that predicts the words behind latents."""

    # Whether it was trained on canvases of any width whose slots differ in noise level.
    per_slot_noise: bool
    takes_new_words: ClassVar[bool] = False  # whether it understands words outside its vocabulary
    width_step: ClassVar[int] = 8  # canvases are padded to a multiple of this, to share batches
    # The sampler's settings, where this recipe's differ from the defaults.
    sampler_defaults: Mapping[str, Any] = MappingProxyType({})

    def __init__(self, config: DenoiserConfig) -> None:
        super().__init__()
        self.config = config
        self.schedule = Schedule(config.schedule, config.diffusion_steps)

    @property
    def needs_download(self) -> bool:
        """Whether a part of it comes from Hugging Face."""
        return False

    @property
    def device(self) -> torch.device:
        return self.schedule.log_alpha_bar.device

    @property
    @abstractmethod
    def table(self) -> Tensor:
        """Each word's clean latent, (vocabulary, dim)."""

    @property
    def log_unigram(self) -> Tensor:
        """Each word's log-frequency in the corpus; uniform if the recipe keeps no counts."""
        return self.table.new_zeros(len(self.table)).log_softmax(0)

    def with_words(self, words: Sequence[str]) -> "Denoiser":
        """A view that shares these weights, with `words` appended to the vocabulary."""
        return WithUnknownWords(self, len(words))

    def prepare_to_sample(self, int8: bool) -> None:
        """Make a copy of the weights for fast inference, if the recipe can. `train` drops it."""
        return None

    def padded_width(self, slots: int) -> int:
        """The width that a canvas of so many slots is padded to.

        It does not depend on the other canvases in a batch, so neither does rounding.
        """
        return min(-(-slots // self.width_step) * self.width_step, self.config.slots)

    def embed(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.table)

    def likeness(self, ids: Sequence[int]) -> Tensor:
        """The cosine similarity of each of `ids` to every word, (len(ids), vocabulary)."""
        table = nn.functional.normalize(self.table, dim=1)
        return table[list(ids)] @ table.T

    def in_context(self, ids: Tensor, mask: Tensor) -> Tensor:
        """A contextual embedding of each word of clean texts, (slots in `mask`, features)."""
        raise NotImplementedError

    def masked(self, ids: Tensor, hidden: Tensor, mask: Tensor) -> Latents:
        """The latents of clean text, in which the `hidden` slots are masked: x = 0 at step T."""
        x = self.embed(ids.clamp(min=0)).masked_fill(hidden[..., None], 0)
        return Latents(x, hidden * self.schedule.steps, mask)

    def estimate(self, prediction: Prediction) -> Tensor:
        """The expected clean latents, unclamped."""
        if prediction.x_0 is not None:
            return prediction.x_0
        return belief(prediction.logits) @ self.table

    def fingerprint(self) -> str:
        """A hash of the latent space. A classifier is valid only in the one it was trained in."""
        digest = hashlib.sha256(self._latent_space())
        digest.update(f"{self.config.schedule} {self.config.diffusion_steps}".encode())
        return digest.hexdigest()[:16]

    @abstractmethod
    def _latent_space(self) -> bytes:
        """The bytes that determine every word's latent, at the precision that is saved."""

    @abstractmethod
    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        """Predict the clean canvas.

        `hints` (batch, slots, vocabulary) is outside evidence about each slot's word, as a
        log-likelihood. `memory` comes from the previous prediction. It reveals the words that were
        visible then, so drop it whenever a slot is masked or noised again.
        """

    def predict(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        """`forward` for the noisy slots alone: hints, logits and x_0 have a row for each."""
        noisy = latents.noisy
        if hints is not None:
            hints = hints.new_zeros(*noisy.shape, hints.shape[-1]).index_put_((noisy,), hints)
        logits, x_0, memory = self(latents, hints, memory)
        return Prediction(logits[noisy], None if x_0 is None else x_0[noisy], memory)


class WithUnknownWords(Denoiser):
    """Adds words to a denoiser with a closed vocabulary. Each is read as the unknown word."""

    def __init__(self, denoiser: Denoiser, count: int) -> None:
        nn.Module.__init__(self)
        self.inner, self.config, self.schedule = denoiser, denoiser.config, denoiser.schedule
        self.per_slot_noise, self.known = denoiser.per_slot_noise, len(denoiser.table)
        self.sampler_defaults = denoiser.sampler_defaults
        self.read_as = torch.tensor([*range(self.known), *[UNK] * count], device=denoiser.device)

    @property
    def table(self) -> Tensor:
        return self.inner.table[self.read_as]

    @property
    def log_unigram(self) -> Tensor:
        return self._widened(self.inner.log_unigram)

    def _latent_space(self) -> bytes:
        return self.inner._latent_space()

    def in_context(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.inner.in_context(self.read_as[ids], mask)

    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        found = self.inner(latents, None if hints is None else hints[..., : self.known], memory)
        return found._replace(logits=self._widened(found.logits))

    def _widened(self, logits: Tensor) -> Tensor:
        added = logits[..., self.read_as[self.known :]] - UNKNOWN_WORD_PENALTY
        return torch.cat([logits, added], -1)


class EmbeddingDenoiser(Denoiser):
    """A denoiser that learns its latents, and so knows a closed set of words."""

    def __init__(self, config: DenoiserConfig, vocabulary_size: int) -> None:
        super().__init__(config)
        self.embedding = nn.Embedding(vocabulary_size, config.dim)

    @property
    def table(self) -> Tensor:
        return self.embedding.weight

    def _latent_space(self) -> bytes:
        return self.embedding.weight.detach().cpu().half().numpy().tobytes()
