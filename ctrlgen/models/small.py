"""The denoiser of the `small` recipe, which trains on two cores.

It emits word logits (after CDCD and Plaid, arXiv 2305.18619), and its estimate of x_0 is their
softmax times the embedding table:

    p(w | x_t) ∝ exp(context(x_t)_w) · p(x_t at this slot | w) · hint(w)
"""

from typing import Literal

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.models.denoiser import DenoiserConfig, EmbeddingDenoiser, Latents, Prediction, belief
from ctrlgen.models.reader import Reader, word_evidence
from ctrlgen.models.trunk import Trunk, TrunkConfig


class SmallConfig(DenoiserConfig):
    recipe: Literal["small"] = "small"
    trunk: TrunkConfig = TrunkConfig()
    rank: PositiveInt | None = None  # the width of a tied word table, for large vocabularies


class SmallDenoiser(EmbeddingDenoiser):
    per_slot_noise = True
    config: SmallConfig

    def __init__(self, config: SmallConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        hidden, rank = config.trunk.hidden, config.rank
        self.reader = Reader(vocabulary_size, config.slots, hidden, rank)
        self.recall = nn.Linear(rank or hidden, hidden, bias=False)
        self.trunk = Trunk(config.trunk)
        self.head = nn.Linear(hidden, rank or vocabulary_size, bias=False)
        nn.init.zeros_(self.recall.weight)
        nn.init.zeros_(self.head.weight)

    @property
    def table(self) -> Tensor:
        """Normalised, or cross-entropy would grow the embeddings until the noise hid nothing."""
        return F.normalize(self.embedding.weight, dim=-1) * self.config.dim**0.5

    @property
    def log_unigram(self) -> Tensor:
        return self.reader.log_unigram

    def in_context(self, ids: Tensor, mask: Tensor) -> Tensor:
        clean = self.masked(ids, ids < 0, mask)
        evidence = word_evidence(clean, self.table, self.schedule)
        h = self.reader(self.reader.expect(evidence), self.schedule.sigma(clean.t), mask)
        return self.trunk(h, mask)[mask]

    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        evidence = word_evidence(latents, self.table, self.schedule)
        if hints is not None:
            evidence = evidence + hints
        h = self.reader(self.reader.expect(evidence), self.schedule.sigma(latents.t), latents.mask)
        if memory is not None:
            h = h + self.recall(memory)
        context = self.head(self.trunk(h, latents.mask))
        if self.config.rank:
            context = context @ self.reader.words.T
        logits = context + evidence + self.log_unigram
        # Fed back as words, not as `h`: a hidden state drifts when it is recycled step after step.
        return Prediction(logits, memory=belief(logits.detach()) @ self.reader.words.detach())
