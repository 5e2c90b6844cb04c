"""The published denoiser (Li et al. 2022, section 4): a BERT trunk that regresses on latents."""

import math
from types import MappingProxyType
from typing import Any, Literal

import torch
from pydantic import Field
from torch import Tensor, nn

from ctrlgen.models.denoiser import DenoiserConfig, EmbeddingDenoiser, Latents, Prediction
from ctrlgen.models.trunk import TrunkConfig

STEP_FEATURES = 128


class PaperConfig(DenoiserConfig):
    recipe: Literal["paper"] = "paper"
    trunk: TrunkConfig = TrunkConfig(hidden=768, layers=12, heads=12)  # BERT-base
    predicts: Literal["x0", "noise", "mean"] = "x0"
    dropout: float = Field(0.1, ge=0, lt=1)


def _projection(inputs: int, hidden: int, outputs: int, activation: nn.Module) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), activation, nn.Linear(hidden, outputs))


def build_bert(trunk: TrunkConfig, slots: int, dropout: float) -> Any:
    from transformers import BertConfig, BertModel  # slow to import, and not always needed

    config = BertConfig(
        vocab_size=1,
        hidden_size=trunk.hidden,
        num_hidden_layers=trunk.layers,
        num_attention_heads=trunk.heads,
        intermediate_size=4 * trunk.hidden,
        max_position_embeddings=slots,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
    )
    bert = BertModel(config, add_pooling_layer=False)
    bert.embeddings.word_embeddings.requires_grad_(False)
    return bert


class PaperDenoiser(EmbeddingDenoiser):
    per_slot_noise = False
    # Repair and fluency scores hide single words, which takes a model with per-slot noise.
    sampler_defaults = MappingProxyType(
        {"decoder": "diffusion", "repair": 0, "tolerance": 0, "shortlist": 1, "full_canvas": True}
        | {"stop": 0, "temperature": 0, "noise": 1, "variety": 0}
    )
    config: PaperConfig

    def __init__(self, config: PaperConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        hidden = config.trunk.hidden
        self.lift = _projection(config.dim, hidden, hidden, nn.Tanh())
        self.step = _projection(STEP_FEATURES, 4 * STEP_FEATURES, hidden, nn.SiLU())
        self.bert = build_bert(config.trunk, config.slots, config.dropout)
        self.lower = _projection(hidden, hidden, config.dim, nn.Tanh())

    def round(self, x_0: Tensor) -> Tensor:
        """The rounding logits, p(w | x_0), tied to the embedding table."""
        with torch.autocast(x_0.device.type, enabled=False):  # bfloat16 confuses close words
            return x_0 @ self.table.T

    def regress(self, x_t: Tensor, t: Tensor) -> Tensor:
        """The network's raw output, whichever quantity it predicts. `t` is (batch, 1)."""
        half = STEP_FEATURES // 2
        angles = t[..., None] * torch.exp(-math.log(1e4) * torch.arange(half).to(x_t) / half)
        h = self.lift(x_t) + self.step(torch.cat([angles.cos(), angles.sin()], -1))
        return self.lower(self.bert(inputs_embeds=h).last_hidden_state).float()

    def target(self, x_0: Tensor, x_t: Tensor, t: Tensor, noise: Tensor) -> Tensor:
        """What `regress` should return."""
        if self.config.predicts == "mean":
            return self.schedule.posterior(t, t - 1).mean(x_0, x_t)
        return noise if self.config.predicts == "noise" else x_0

    def to_x_0(self, output: Tensor, x_t: Tensor, t: Tensor) -> Tensor:
        """The inverse of `target`: the three parametrisations are affine maps of each other."""
        if self.config.predicts == "mean":
            posterior = self.schedule.posterior(t, t - 1)
            return (output - posterior.on_x_t * x_t) / posterior.on_x_0
        if self.config.predicts == "noise":
            return (x_t - self.schedule.sigma(t) * output) / self.schedule.alpha(t)
        return output

    def forward(
        self, latents: Latents, hints: Tensor | None = None, memory: Tensor | None = None
    ) -> Prediction:
        """Logits are negative squared distances, so their argmax is the nearest embedding."""
        t = latents.t.amax(1, keepdim=True).clamp(min=1)  # this network takes one step per row
        x_0 = self.to_x_0(self.regress(latents.x, t), latents.x, t)
        logits = 2 * self.round(x_0) - self.table.square().sum(-1)
        return Prediction(logits if hints is None else logits + hints, x_0)
