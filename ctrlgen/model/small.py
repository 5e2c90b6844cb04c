"""The denoiser of the `small` recipe, which trains on two cores.

It emits word logits (after CDCD and Plaid, arXiv 2305.18619), and its estimate of x_0 is their
softmax times the embedding table:

    p(w | x_t) ∝ exp(context(x_t)_w) · p(x_t at this slot | w) · hint(w)
"""

from typing import Literal

from torch import Tensor, nn
from torch.nn import functional as F

from ctrlgen.model.denoiser import Denoiser, DenoiserConfig, Latents, Prediction
from ctrlgen.model.reader import Reader, word_evidence
from ctrlgen.model.trunk import Trunk, TrunkConfig


class SmallConfig(DenoiserConfig):
    recipe: Literal["small"] = "small"
    trunk: TrunkConfig = TrunkConfig()


class SmallDenoiser(Denoiser):
    per_slot_noise = True

    def __init__(self, config: SmallConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        hidden = config.trunk.hidden
        self.reader = Reader(vocabulary_size, config.slots, hidden)
        self.recall = nn.Linear(hidden, hidden, bias=False)
        self.trunk = Trunk(config.trunk)
        self.head = nn.Linear(hidden, vocabulary_size, bias=False)
        nn.init.zeros_(self.recall.weight)
        nn.init.zeros_(self.head.weight)

    @property
    def table(self) -> Tensor:
        """Held at unit variance: under cross-entropy, free embeddings would outgrow the noise."""
        return F.normalize(self.embedding.weight, dim=-1) * self.config.dim**0.5

    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        evidence = word_evidence(latents, self.table, self.schedule)
        if hints is not None:
            evidence = evidence + hints
        h = self.reader(evidence, self.schedule.sigma(latents.t), latents.mask)
        if memory is not None:
            h = h + self.recall(memory)
        h = self.trunk(h, latents.mask)
        logits = self.head(h) + evidence + self.reader.log_unigram
        # Fed back as words, not as `h`: a hidden state drifts when it is recycled step after step.
        return Prediction(logits, memory=(logits.softmax(-1) @ self.reader.words).detach())
