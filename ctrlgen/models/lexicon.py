"""The words of an `adapted` model: their vectors, their latents and their biases.

    latent(w) ∝ whitened principal components of vector(w) + scatter · noise(w)

The components put similar words near each other, and the noise keeps near-synonyms apart.
"""

import copy
from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.models.spelling import TRAITS, Speller, Spelt
from ctrlgen.text.vocabulary import SPECIALS

# Only the commonest words learn a bias of their own. Adam normalises its steps, so a rare word's
# bias would fall at every step where the word is absent, and hardly recover where it occurs.
OWN_BIASES = 2048
BIAS_GAIN = 5.0  # biases must move by several nats, at a learning rate chosen for the adapter
CHUNK = 1024  # words at a time, since memory for a copy of all their vectors is slow to get


class Lexicon(nn.Module):
    """The vocabulary, then any new words. These have their own tensors, so are cheap to add."""

    log_counts: Tensor  # (vocabulary,): each word's log-frequency in the training text
    centre: Tensor  # (hidden,)
    projection: Tensor  # (hidden, dim)
    vectors: Tensor  # (vocabulary, hidden): in the backbone's embedding space
    mean_vector: Tensor  # weighted by frequency
    radii: Tensor  # each vector's distance from the centre
    traits: Tensor
    noise: Tensor
    latents: Tensor

    def __init__(
        self, speller: Speller, words: Sequence[str], spelt: Spelt, scatter: float
    ) -> None:
        """`words` open with the four marks, and `spelt` is what the `speller` makes of them."""
        super().__init__()
        self.speller, self.words, self.scatter = speller, words, scatter
        self.new = speller([])
        hidden = speller.pieces.shape[1]
        self.register_buffer("log_counts", torch.zeros(len(self.words)))
        self.register_buffer("centre", torch.zeros(hidden))
        self.register_buffer("projection", torch.zeros(hidden, speller.dim))
        self.trait_weights = nn.Parameter(torch.zeros(TRAITS + 1))
        self.own_bias = nn.Parameter(torch.zeros(OWN_BIASES))
        self.mark_vectors = nn.Parameter(torch.zeros(len(SPECIALS), hidden))  # for outputs only
        for name, values in zip(("vectors", "traits", "noise"), spelt, strict=True):
            self.register_buffer(name, values, persistent=False)
        self._bfloat16_copies: dict[torch.device, Tensor] = {}
        self.register_load_state_dict_post_hook(lambda lexicon, _: lexicon._compute_buffers())

    def _compute_buffers(self) -> None:
        """Once the projection has been fitted or loaded."""
        mean_vector = self.log_counts.softmax(0) @ self.vectors
        parts = zip(*(t.split(CHUNK) for t in (self.vectors, self.traits, self.noise)), strict=True)
        latents = torch.cat([self._latents(Spelt(*part)) for part in parts])
        radii = torch.cat([(part - self.centre).norm(dim=1) for part in self.vectors.split(CHUNK)])
        self.register_buffer("mean_vector", mean_vector, persistent=False)
        self.register_buffer("radii", radii, persistent=False)
        self.register_buffer("latents", latents, persistent=False)

    def _latents(self, spelt: Spelt) -> Tensor:
        meaning = F.normalize((spelt.vectors - self.centre) @ self.projection, dim=1)
        scale = self.speller.dim**0.5
        return F.normalize(meaning * scale + self.scatter * spelt.scatter, dim=1) * scale

    def fit_projection(self) -> None:
        """Fit the whitening, with more weight on common words, and round it as it is saved."""
        weights = (self.log_counts / 2).softmax(0)
        centre = weights @ self.vectors
        deviations = (self.vectors - centre) * weights.sqrt()[:, None]
        variances, axes = torch.linalg.eigh((deviations.T @ deviations).double())
        self.centre.copy_(centre.half())
        self.projection.copy_((axes / variances.sqrt())[:, -self.speller.dim :].half())
        self._compute_buffers()

    def with_words(self, words: Sequence[str]) -> Self:
        """A view that shares every tensor, with `words` appended to the vocabulary."""
        view = copy.copy(self)
        view.new = self.speller(words)
        return view

    @property
    def table(self) -> Tensor:
        return self._joined(self.latents, self._latents(self._new))

    @property
    def log_unigram(self) -> Tensor:
        """A new word counts as one of the rarest."""
        rarest = self.log_counts[len(SPECIALS) :].min()
        return self._joined(self.log_counts, rarest.expand(len(self.new.vectors)))

    @property
    def bias(self) -> Tensor:
        """The backbone's output bias, corrected for corpus frequency and for word length."""
        traits = self._joined(self.traits, self._new.traits)
        features = torch.cat([traits, self.log_unigram[:, None] / 4], 1)
        own = F.pad(self.own_bias, (0, len(traits) - OWN_BIASES))
        return traits[:, 0] + BIAS_GAIN * (features @ self.trait_weights + own)

    def look_up(self, ids: Tensor) -> Tensor:
        vectors = F.embedding(ids.clamp(max=len(self.words) - 1), self.vectors)
        if len(self.new.vectors):
            new = F.embedding((ids - len(self.words)).clamp(min=0), self._new.vectors)
            vectors = torch.where((ids < len(self.words))[..., None], vectors, new)
        return vectors

    def likeness(self, ids: Tensor) -> Tensor:
        """The cosine of each centred vector with every word's, without copying the table."""
        own, new = F.normalize(self.look_up(ids) - self.centre, dim=1), self._new.vectors
        products = self._joined(own @ self.vectors.T, own @ new.T, 1) - own @ self.centre[:, None]
        return products / self._joined(self.radii, (new - self.centre).norm(dim=1))

    def average(self, weights: Tensor) -> Tensor:
        """The mean vector under each row of `weights`, (rows, words)."""
        known = len(self.words)
        autocast = torch.is_autocast_enabled(weights.device.type)
        vectors = self._in_bfloat16() if autocast else self.vectors
        return weights[:, :known] @ vectors + weights[:, known:] @ self._new.vectors

    def _in_bfloat16(self) -> Tensor:
        """The vectors, converted once: that takes longer than multiplying by them.

        They are not a buffer, which would be moved to devices that have no bfloat16, such as MPS
        under macOS 13.
        """
        device = self.vectors.device
        if device not in self._bfloat16_copies:
            self._bfloat16_copies[device] = self.vectors.bfloat16()
        return self._bfloat16_copies[device]

    def logits(self, h: Tensor, products: Tensor) -> Tensor:
        """Every word's logit, from states `h`, (rows, hidden), and `products` = h @ vectors.T."""
        logits = self._joined(products, h @ self._new.vectors.T, 1).float()
        logits[:, : len(SPECIALS)] += h @ self.mark_vectors.T
        return logits.add_(self.bias)

    @property
    def _new(self) -> Spelt:
        return Spelt(*(part.to(self.vectors.device) for part in self.new))

    @staticmethod
    def _joined(known: Tensor, new: Tensor, axis: int = 0) -> Tensor:
        return torch.cat([known, new], axis) if new.shape[axis] else known
