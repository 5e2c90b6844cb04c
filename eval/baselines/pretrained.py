"""A pretrained left-to-right model that writes many continuations of one prompt at once.

They all stand in one row of the key/value cache, and a mask shows each only its own past. So the
prompt is stored once, and a continuation can fork without a copy.
"""

from collections.abc import Sequence
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ctrlgen.devices import has_fast_bfloat16
from ctrlgen.eval.teacher import HubTeacher

CUE = "Sentence:"  # opens every answer, so that its first word has a space before it like the rest


class Prompt(NamedTuple):
    examples: Sequence[tuple[str, str]]  # instructions, each with its answer
    instruction: str


class Draft(NamedTuple):
    text: str
    likelihood: float  # the model's own log-probability, as a mean over the pieces


class Pretrained:
    def __init__(self, name: str) -> None:
        from transformers import DynamicCache

        loaded = HubTeacher(name)  # which refuses all but left-to-right models
        self.dtype = torch.bfloat16 if has_fast_bfloat16(torch.device("cpu")) else torch.float32
        self.tokenizer, self.network = loaded.tokenizer, loaded.network.requires_grad_(False)
        for weight in self.network.parameters():  # the buffers of positions stay exact
            weight.data = weight.data.to(self.dtype)
        if self.dtype == torch.bfloat16:
            _pack(self.network)
        self._cache: Any = DynamicCache()
        # Its keyword was renamed within transformers 5.
        renamed = "cache" in signature(self.network.forward).parameters
        self._cached = {"cache" if renamed else "past_key_values": self._cache}
        self._prompt: list[int] = []

    def start(self, prompt: Prompt) -> Tensor:
        """log p(first piece), (1, pieces). What the last prompt shared is not read again."""
        ids = self.tokenizer.encode(self._text(prompt), add_special_tokens=False)
        same = [a == b for a, b in zip(ids[:-1], self._prompt, strict=False)]
        shared = [*same, False].index(False)
        self._keep(torch.arange(shared))
        self._prompt, self._place = ids, len(ids)
        self._sees = torch.ones(1, len(ids), dtype=torch.bool)
        return self._read(ids[shared:], logits_to_keep=1)

    def extend(self, parents: Sequence[int], pieces: Sequence[int]) -> Tensor:
        """Add a piece to each of these rows of the last call: log p(next piece), (rows, pieces)."""
        sees = self._sees[list(parents)]
        if not (needed := sees.any(0)).all():
            self._keep(needed.nonzero()[:, 0])
        self._sees = torch.cat([sees[:, needed], torch.eye(len(pieces), dtype=torch.bool)], 1)
        mask, places = self._sees.to(self.dtype).log(), torch.full((1, len(pieces)), self._place)
        self._place += 1
        return self._read(pieces, attention_mask=mask[None, None], position_ids=places)

    def _read(self, pieces: Sequence[int], **options: Any) -> Tensor:
        logits = self.network(torch.tensor([pieces]), **self._cached, **options).logits
        return logits[0].float().log_softmax(-1)

    def _keep(self, columns: Tensor) -> None:
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, columns], layer.values[:, :, columns]

    def _text(self, prompt: Prompt) -> str:
        turns = []
        for instruction, answer in prompt.examples:
            turns += [("user", instruction), ("assistant", f"{CUE} {answer}")]
        turns.append(("user", prompt.instruction))
        if not self.tokenizer.chat_template:
            return "".join(f"{content}\n" for _, content in turns) + CUE
        chat = [{"role": role, "content": content} for role, content in turns]
        text = self.tokenizer.apply_chat_template(chat, tokenize=False, add_generation_prompt=True)
        return f"{text}{CUE}"


@cache
def pretrained(name: str) -> Pretrained:
    return Pretrained(name)


class _Packed(nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, and not at each call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkldnn._reorder_linear_weight(layer.weight), layer.bias

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.packed, self.bias, "none", [], "")


def _pack(network: nn.Module) -> None:
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, _Packed(layer))
