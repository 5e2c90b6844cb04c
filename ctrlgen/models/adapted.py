"""The denoiser of the `adapted` recipe: a frozen masked language model, with a small adapter.

Such a model can already fill in masked slots. The adapter teaches it to handle Gaussian noise too.
Each slot holds one word. Its input to the backbone comes from the posterior over that word, given
the slot alone, q(w) ∝ p(w) p(x_t | w) hint(w):

    input = E_q[vector] + (1 - g) (the mask's vector - E_p[vector]),    g = Σ q(w)²

On a clean slot that is the word's vector, and on pure noise it is the mask token's, so training
starts from the backbone's own behaviour. The output is as in the `small` recipe:

    p(w | x_t) ∝ exp(context(x_t)_w) · p(x_t at this slot | w) · hint(w)
"""

import copy
import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Literal, Self

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.devices import has_vnni, keep_few_kernels
from ctrlgen.files.derived import Tensors, derived
from ctrlgen.models.backbone import ROBERTA, Backbone
from ctrlgen.models.denoiser import Denoiser, DenoiserConfig, Latents, Prediction, belief, nearest
from ctrlgen.models.lexicon import Lexicon
from ctrlgen.models.merged import Linear, calibrations, merged, quantise
from ctrlgen.models.reader import LEVEL_FEATURES, level_features, word_evidence
from ctrlgen.models.roberta import AdaptedLinear, Encoder
from ctrlgen.models.spelling import Spelt
from ctrlgen.text.vocabulary import END, SPECIALS, START

END_REACH = 16  # slots further than this from the end of the canvas share one position vector
AMPLIFIER_SIZE = 128
AMPLIFIER_KEY = "doubt"  # its name in saved weights and checkpoints
INPUT_GAIN = 0.2  # scales what is added to the backbone's word vectors, which are small
REMEMBERED = 2048  # inputs of masked slots


class AdaptedConfig(DenoiserConfig):
    recipe: Literal["adapted"] = "adapted"
    dim: PositiveInt = 32
    backbone: Backbone = ROBERTA
    rank: PositiveInt = 16  # of the adapter on each linear layer
    scatter: NonNegativeFloat = 0.5  # the weight of a latent's random part; see lexicon.py


class AdaptedDenoiser(Denoiser):
    per_slot_noise = True
    # Among thirty thousand words, the chain's sentences hold together less well than revealed
    # ones, and most words that a random bias favours are wrong.
    sampler_defaults = MappingProxyType(
        {"decoder": "reveal", "surest_first": True, "best_of": 8, "step_size": 0.1}
        | {"noise": 0.7, "temperature": 0.7, "variety": 0.0, "certainty": 0.6}
    )
    takes_new_words = True
    width_step = 16  # the backbone skips padding, and small batches leave its threads idle
    config: AdaptedConfig

    @property
    def needs_download(self) -> bool:
        return self.config.backbone.revision is not None

    def __init__(self, config: AdaptedConfig, words: Sequence[str]) -> None:
        super().__init__(config)
        backbone, speller = config.backbone.load(config.rank, config.dim)
        hidden = speller.pieces.shape[1]
        words = (*SPECIALS, *words)
        spelt = Spelt(**self._derived("words", words, lambda: speller(words)._asdict()))
        self.lexicon, self.backbone = Lexicon(speller, words, spelt, config.scatter), backbone
        self.from_end = nn.Parameter(torch.zeros(END_REACH + 1, hidden))
        # On a very noisy slot E_q[vector] is close to E_p[vector]. This network is given their
        # difference at unit scale, so that the backbone can still make use of it.
        amplifier = nn.Sequential(
            nn.Linear(hidden + LEVEL_FEATURES + 1, AMPLIFIER_SIZE),
            nn.GELU(),
            nn.Linear(AMPLIFIER_SIZE, hidden, bias=False),
        )
        nn.init.zeros_(amplifier.get_parameter("2.weight"))
        self.add_module(AMPLIFIER_KEY, amplifier)
        self.merged: Encoder | None = None
        self._inputs: dict[int, Tensor] = {}  # of masked slots, by a hash of their evidence

    @property
    def table(self) -> Tensor:
        return self.lexicon.table

    @property
    def log_unigram(self) -> Tensor:
        return self.lexicon.log_unigram

    def with_words(self, words: Sequence[str]) -> Self:
        view = copy.copy(self)
        view._modules = self._modules | {"lexicon": self.lexicon.with_words(words)}
        view._inputs = {}
        return view

    @torch.no_grad()
    def prepare_to_sample(self, int8: bool) -> None:
        layers, vectors = list[Linear](), self.lexicon.vectors

        def linear(parts: Sequence[AdaptedLinear]) -> Linear:
            layers.append(merged(parts, int8))
            return layers[-1]

        def calibrated() -> Tensors:
            self.predict(self._random_latents())
            return calibrations(layers)

        self.merged, self._inputs = self.backbone.encoder(linear), {}
        self.compare = Linear(lambda: vectors, vectors.new_zeros(len(vectors)), int8)
        layers.append(self.compare)
        if int8:
            keep_few_kernels()
            trained = (value.numpy().tobytes() for value in self.state_dict().values())
            quantise(layers, self._derived("int8", self.lexicon.words, calibrated, trained))

    def _random_latents(self) -> Latents:
        """A fixed batch of random words, at all noise levels."""
        generator = torch.Generator().manual_seed(0)
        rows, slots = 8, min(16, self.config.slots)
        ids = torch.multinomial(self.log_unigram.exp(), rows * slots, True, generator=generator)
        ids = ids.view(rows, slots)
        ids[:, 0], ids[:, -1] = START, END
        t = (torch.rand(ids.shape, generator=generator) * 2 - 0.7).clamp(0, 1)
        t = (t * self.schedule.steps).long() * (ids >= len(SPECIALS))
        noise = torch.randn(rows, slots, self.config.dim, generator=generator)
        return Latents(self.schedule.diffuse(self.embed(ids), t, noise), t, t >= 0)

    def _derived(
        self,
        kind: str,
        words: Sequence[str],
        compute: Callable[[], Tensors],
        weights: Iterable[bytes] = (),
    ) -> Tensors:
        """Kept on disk, unless the backbone is a folder, whose files may change."""
        if not self.needs_download:
            return compute()
        code = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
        about = repr((self.config, words, torch.__version__, has_vnni())).encode()
        return derived(kind, [about, *code, *weights], compute)

    def train(self, mode: bool = True) -> Self:
        self.merged = None if mode else self.merged
        return super().train(mode)

    def likeness(self, ids: Sequence[int]) -> Tensor:
        return self.lexicon.likeness(torch.tensor(ids, device=self.device))

    def _latent_space(self) -> bytes:
        """The vocabulary is left out, so that a classifier also serves models tuned from this."""
        digest = hashlib.sha256(f"{self.config.backbone.revision} {self.config.scatter}".encode())
        for part in (self.lexicon.centre, self.lexicon.projection):
            digest.update(part.cpu().half().numpy().tobytes())
        return digest.digest()

    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        """The backbone predicts only noisy slots. A clean slot's latent identifies its word."""
        noisy = latents.noisy
        found = self.predict(latents, None if hints is None else hints[noisy]).logits
        own = word_evidence(latents, self.table, self.schedule)
        return Prediction(own.index_put((noisy,), found))

    def predict(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        noisy, table = latents.noisy, self.table
        some = latents.select(noisy)
        # Masked slots with the same hints have the same input, so it is computed once.
        masked = not (self.training or some.x.any() or (some.t < self.schedule.steps).any())
        some = some.select(slice(1)) if masked else some
        evidence, sigma = word_evidence(some, table, self.schedule), self.schedule.sigma(some.t)
        if hints is not None:
            evidence = evidence + hints if masked else evidence.add_(hints)
        is_frozen = self.merged is not None and not torch.is_grad_enabled()
        if masked and hints is not None and is_frozen:
            read = self._recalled(evidence, sigma)
        else:
            read = self._read(evidence, sigma.expand(len(evidence), 1), masked and hints is None)
        inputs = latents.x.new_zeros(*noisy.shape, self.from_end.shape[1])
        clean = latents.mask & ~noisy
        inputs[clean] = self.lexicon.look_up(nearest(latents.x[clean], table))
        inputs[noisy] = read.float()
        h = self._context(inputs, latents.mask, noisy)
        if is_frozen:
            return Prediction(self.lexicon.logits(h, self.compare(h)).add_(evidence))
        return Prediction(self.lexicon.logits(h, h @ self.lexicon.vectors.T) + evidence)

    def in_context(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self._context(self.lexicon.look_up(ids), mask, mask)

    @torch.no_grad()
    def hidden_states(
        self, texts: Sequence[Sequence[str]], width: int, depth: int
    ) -> tuple[Tensor, Tensor]:
        """The backbone's states after `depth` layers, (texts, width, hidden), and their mask.

        The texts may hold any words.
        """
        lengths = torch.tensor([len(text) + 2 for text in texts], device=self.device)
        mask = torch.arange(width, device=self.device) < lengths[:, None]
        words = [word for text in texts for word in (SPECIALS[START], *text, SPECIALS[END])]
        states = self.from_end.new_zeros(*mask.shape, self.from_end.shape[1])
        states[mask] = self.lexicon.speller(words).vectors
        states[mask] = self._encoder().states(self._positioned(states, mask), mask, mask, depth)
        return states, mask

    def _read(self, evidence: Tensor, sigma: Tensor, blank: bool = False) -> Tensor:
        """The backbone's input for each noisy slot, (slots, hidden). `blank` means q = p."""
        posterior, prior_mean = belief(evidence + self.log_unigram), self.lexicon.mean_vector[None]
        shift = (prior_mean if blank else self.lexicon.average(posterior)) - prior_mean
        gate = torch.linalg.vector_norm(posterior, dim=-1, keepdim=True).square()
        features = [F.rms_norm(shift, shift.shape[1:], eps=1e-4), level_features(sigma), gate]
        mask = self.lexicon.speller.mask_vector
        amplified = self.get_submodule(AMPLIFIER_KEY)(torch.cat(features, -1))
        return shift + mask + gate * (prior_mean - mask) + INPUT_GAIN * amplified

    def _recalled(self, evidence: Tensor, sigma: Tensor) -> Tensor:
        """`_read` for masked slots, whose hints are the same at every call of a draft."""
        self._inputs = known = self._inputs if len(self._inputs) < REMEMBERED else {}
        keys = [hash(row.tobytes()) for row in evidence.cpu().numpy()]
        if new := {key: i for i, key in enumerate(keys) if key not in known}:
            found = self._read(evidence[[*new.values()]], sigma.expand(len(new), 1))
            known.update(zip(new, found, strict=True))
        return torch.stack([known[key] for key in keys])

    def _positioned(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """The inputs, each with a vector for its distance from the end of its canvas."""
        slot = torch.arange(mask.shape[1], device=mask.device)
        slots_left = (mask.sum(1, keepdim=True) - 1 - slot).clamp(0, END_REACH)
        return inputs + INPUT_GAIN * F.embedding(slots_left, self.from_end)

    def _context(self, inputs: Tensor, mask: Tensor, wanted: Tensor) -> Tensor:
        """The backbone's last state at the `wanted` slots, ready to compare with word vectors."""
        return self._encoder()(self._positioned(inputs, mask), mask, wanted)

    def _encoder(self) -> Encoder:
        """The merged one is faster, but passes no gradient, and is not there during training."""
        return (not torch.is_grad_enabled() and self.merged) or self.backbone.encoder()
