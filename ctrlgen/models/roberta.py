"""RoBERTa with a low-rank adapter on each linear layer (LoRA, arXiv 2106.09685):

    y = x Wᵀ + b + x Aᵀ Bᵀ

Only A, B and the layer norms are trained and saved. It is written out here, and not taken from
transformers and peft, since importing those takes twice as long as importing torch. It also skips
padding, and its linear layers can be swapped for those of `merged.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

Map = Callable[[Tensor], Tensor]


class AdaptedLinear(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.register_buffer("weight", weight, persistent=False)
        self.register_buffer("bias", bias, persistent=False)
        self.lora_A = _named(default=nn.Linear(weight.shape[1], rank, bias=False))
        self.lora_B = _named(default=nn.Linear(rank, weight.shape[0], bias=False))
        self.lora_A.default.reset_parameters()  # as peft does, so a seed gives the same start
        nn.init.zeros_(self.lora_B.default.weight)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight, self.bias) + self.lora_B.default(self.lora_A.default(x))

    def merged_weight(self) -> Tensor:
        """W + B A."""
        return (self.lora_B.default.weight @ self.lora_A.default.weight).add_(self.weight)


def _side_by_side(layers: Sequence[AdaptedLinear]) -> Map:
    return lambda x: torch.cat([layer(x) for layer in layers], -1)


class Block(NamedTuple):
    qkv: Map
    mix: Map
    attention_norm: Map
    up: Map
    down: Map
    feed_norm: Map


@dataclass(frozen=True)
class Encoder:
    embed: Map
    heads: int
    blocks: Sequence[Block]
    dense: Map
    norm: Map

    def __call__(self, inputs: Tensor, mask: Tensor, wanted: Tensor) -> Tensor:
        """The last state at the `wanted` slots, ready to compare with word vectors."""
        h = self.states(inputs, mask, wanted, len(self.blocks))
        return self.norm(F.gelu(self.dense(h)).float())

    def states(self, inputs: Tensor, mask: Tensor, wanted: Tensor, depth: int) -> Tensor:
        """The state at the `wanted` slots after the first `depth` blocks."""
        h, padding = self.embed(inputs)[mask], mask[:, None, None].float().log()
        size, (spread, packed) = h.shape[1] // self.heads, _head_places(mask, self.heads)
        for number, block in enumerate(self.blocks[:depth], 1):
            qkv = F.embedding(spread, block.qkv(h).float().view(-1, size))
            if number == depth:
                h, packed = h[wanted[mask]], packed[wanted[mask]]
            attended = F.embedding(packed, _attended(qkv, padding).view(-1, size)).flatten(1)
            h = block.attention_norm(h + block.mix(attended))
            h = block.feed_norm(h + block.down(F.gelu(block.up(h)).float()))
        return h


def _head_places(mask: Tensor, heads: int) -> tuple[Tensor, Tensor]:
    """Indices that move each head's vectors between the two layouts, in one copy each way.

    Linear layers have a row for each real slot, and attention has (batch, heads, slots). Padding
    takes the row before it, which attention then ignores.
    """
    batch, slots = mask.shape
    rows = (mask.flatten().cumsum(0) - 1).view(batch, 1, slots)
    parts = torch.arange(3 * heads, device=mask.device).view(3, 1, heads, 1)
    places = torch.arange(batch * heads * slots, device=mask.device).view(batch, heads, slots)
    return rows * 3 * heads + parts, places.mT[mask]


def _attended(qkv: Tensor, padding: Tensor) -> Tensor:
    """(batch, heads, slots, channels), as is each of `qkv`.

    On sequences this short, torch's fused kernel is slower on a CPU, above all for the gradient.
    """
    q, k, v = qkv
    with torch.autocast(qkv.device.type, enabled=False):  # casts cost more than they save
        return torch.add(padding, q @ k.mT, alpha=q.shape[-1] ** -0.5).softmax(-1) @ v


class Roberta(nn.Module):
    """Saved weights and checkpoints depend on the names and the order of its parameters."""

    positions: Tensor
    token_type: Tensor

    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Tensor], rank: int) -> None:
        """`config` and `weights` are those of a `RobertaForMaskedLM` of transformers."""
        super().__init__()

        def linear(name: str) -> AdaptedLinear:
            return AdaptedLinear(weights[f"{name}.weight"], weights[f"{name}.bias"], rank)

        def norm(name: str) -> nn.LayerNorm:
            layer = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])
            layer.load_state_dict({key: weights[f"{name}.{key}"] for key in ("weight", "bias")})
            return layer

        def output(name: str) -> nn.Module:
            return _named(dense=linear(f"{name}.dense"), LayerNorm=norm(f"{name}.LayerNorm"))

        def block(name: str) -> nn.Module:
            qkv = {key: linear(f"{name}.attention.self.{key}") for key in ("query", "key", "value")}
            return _named(
                attention=_named(self=_named(**qkv), output=output(f"{name}.attention.output")),
                intermediate=_named(dense=linear(f"{name}.intermediate.dense")),
                output=output(f"{name}.output"),
            )

        blocks = (block(f"roberta.encoder.layer.{i}") for i in range(config["num_hidden_layers"]))
        self.heads = config["num_attention_heads"]
        self.roberta = _named(
            embeddings=_named(LayerNorm=norm("roberta.embeddings.LayerNorm")),
            encoder=_named(layer=nn.ModuleList(blocks)),
        )
        self.lm_head = _named(dense=linear("lm_head.dense"), layer_norm=norm("lm_head.layer_norm"))
        positions = weights["roberta.embeddings.position_embeddings.weight"]
        token_types = weights["roberta.embeddings.token_type_embeddings.weight"]
        self.register_buffer("positions", positions[config["pad_token_id"] + 1 :], persistent=False)
        self.register_buffer("token_type", token_types[0], persistent=False)

    def encoder(self, linear: Callable[[Sequence[AdaptedLinear]], Map] = _side_by_side) -> Encoder:
        """`linear` makes one map of some layers that have the same input."""
        blocks = [
            Block(
                linear([*block.attention.self.values()]),
                linear([block.attention.output.dense]),
                block.attention.output.LayerNorm,
                linear([block.intermediate.dense]),
                linear([block.output.dense]),
                block.output.LayerNorm,
            )
            for block in self.roberta.encoder.layer
        ]
        head = linear([self.lm_head.dense]), self.lm_head.layer_norm
        return Encoder(self._embed, self.heads, blocks, *head)

    def _embed(self, inputs: Tensor) -> Tensor:
        placed = inputs + self.token_type + self.positions[: inputs.shape[1]]
        return self.roberta.embeddings.LayerNorm(placed)


def _named(**children: nn.Module) -> Any:
    return nn.ModuleDict(children)
