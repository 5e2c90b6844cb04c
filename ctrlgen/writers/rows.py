"""Rows of text that continue one prompt: the steps of sampling, scoring and beam search.

A piece is a token of the writer's own tokenizer.
"""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from ctrlgen.files.derived import Tensors

Pieces = Sequence[int]
READ_AT_ONCE = 192  # pieces of a prompt


@dataclass(frozen=True)
class Rows(ABC):
    """`extend` gives new rows, and leaves these as they are, so a prompt's can be kept."""

    network: Any
    next_log_probs: Tensor  # [rows, pieces], on the CPU: of each row's next piece
    log_probs: Tensor  # [rows]: of all that each row has gained since the prompt

    @abstractmethod
    def extend(self, parents: Sequence[int], pieces: Sequence[Pieces]) -> Self:
        """New row i is row `parents[i]` followed by `pieces[i]`, which may be empty.

        A parent may be named many times, or not at all.
        """

    @abstractmethod
    def read(self, prompt: Pieces) -> Self:
        """The one row, followed by more of the prompt, which is not scored."""


def empty_rows(network: Any) -> Rows:
    """One row that has read nothing yet."""
    from transformers.cache_utils import DynamicCache, DynamicLayer

    from ctrlgen.writers.cache import GrowingLayer

    cache, nothing = DynamicCache(config=network.config), (torch.zeros(1, 0), torch.zeros(1))
    is_plain = all(type(layer) is DynamicLayer for layer in cache.layers)
    if is_plain and network._supports_attention_backend:
        cache.layers = [GrowingLayer() for _ in cache.layers]
        return TreeRows(network, *nothing, cache, torch.zeros(1, 0, dtype=torch.bool))
    return SeparateRows(network, *nothing, [cache])


@dataclass(frozen=True)
class TreeRows(Rows):
    """All rows lie in one sequence, and a mask lets each piece see only its own row's past.

    So the keys and values of the prompt, and of any opening that rows share, are held and computed
    once, and reordering the rows only reorders the mask.
    """

    cache: Any
    visible: Tensor  # [rows, cached pieces]: which belong to the row

    def read(self, prompt: Pieces) -> Self:
        cache = _fork(self.cache)
        visible = torch.ones(1, self.visible.shape[1] + len(prompt), dtype=torch.bool)
        next_log_probs = _read(self.network, prompt, cache)
        return replace(self, next_log_probs=next_log_probs, cache=cache, visible=visible)

    def saved(self) -> Tensors:
        """The keys and values of a row that has read only a prompt."""
        pairs = (torch.stack([layer.keys, layer.values]) for layer in self.cache.layers)
        return {str(number): pair for number, pair in enumerate(pairs)}

    def restored(self, saved: Tensors) -> Self:
        """The row that was `saved`, from an empty one. It must read more before it is extended."""
        cache = _fork(self.cache)
        for number, layer in enumerate(cache.layers):
            layer.update(*saved[str(number)])
        visible = torch.ones(1, cache.get_seq_length(), dtype=torch.bool)
        return replace(self, cache=cache, visible=visible)

    def extend(self, parents: Sequence[int], pieces: Sequence[Pieces]) -> Self:
        # The nodes of the tree are the present rows, then each new (node before it, piece).
        old, nodes, tips = len(self.visible), dict[tuple[int, int], int](), []
        for node, added in zip(parents, pieces, strict=True):
            for piece in added:
                node = nodes.setdefault((node, piece), old + len(nodes))
            tips.append(node)

        cache, past = self._pruned(parents)
        visible = torch.block_diag(past, torch.eye(len(nodes), dtype=torch.bool))
        for (before, _), node in nodes.items():
            visible[node] |= visible[before]
        next_log_probs = self.next_log_probs
        if nodes:
            sees = visible[None, old:].to(self.network.device)
            mask = sees[None].to(self.network.dtype).log()
            placing = {"attention_mask": mask, "position_ids": sees.sum(2) - 1}
            found = _forward(self.network, [piece for _, piece in nodes], cache, **placing)
            next_log_probs = torch.cat([next_log_probs, found])

        totals = self.log_probs.tolist()
        for before, piece in nodes:
            totals.append(totals[before] + next_log_probs[before, piece].item())
        log_probs = torch.tensor(totals)[tips]
        return type(self)(self.network, next_log_probs[tips], log_probs, cache, visible[tips])

    def _pruned(self, parents: Sequence[int]) -> tuple[Any, Tensor]:
        """A copy of the cache, less the pieces of abandoned rows once they are half of it."""
        cache, used = _fork(self.cache), self.visible[list(parents)].any(0)
        if used.float().mean() > 0.5:
            return cache, self.visible
        for layer in cache.layers:
            layer.keep(used)
        return cache, self.visible[:, used]


@dataclass(frozen=True)
class SeparateRows(Rows):
    """A cache and a pass for each row. Slow, but right for sliding windows and recurrent layers."""

    caches: list[Any]

    def read(self, prompt: Pieces) -> Self:
        cache = copy.deepcopy(self.caches[0])
        return replace(self, next_log_probs=_read(self.network, prompt, cache), caches=[cache])

    def extend(self, parents: Sequence[int], pieces: Sequence[Pieces]) -> Self:
        caches, nexts, totals = [], [], []
        for parent, added in zip(parents, pieces, strict=True):
            cache, found = copy.deepcopy(self.caches[parent]), self.next_log_probs[parent, None]
            if added:
                found = torch.cat([found, _forward(self.network, added, cache)])
            caches.append(cache)
            nexts.append(found[-1])
            totals.append(self.log_probs[parent] + found[range(len(added)), list(added)].sum())
        return type(self)(self.network, torch.stack(nexts), torch.stack(totals), caches)


def _fork(cache: Any) -> Any:
    """A cache that shares these tensors. That is safe, as a layer never overwrites them."""
    fork = copy.copy(cache)
    fork.layers = [copy.copy(layer) for layer in cache.layers]
    return fork


def _read(network: Any, prompt: Pieces, cache: Any) -> Tensor:
    """In parts, as the memory for attention grows with the square of a part's length."""
    for at in range(0, len(prompt), READ_AT_ONCE):
        found = _forward(network, prompt[at : at + READ_AT_ONCE], cache, logits_to_keep=1)
    return found[-1:]


@torch.no_grad()
def _forward(network: Any, pieces: Pieces, cache: Any, **options: Any) -> Tensor:
    """The log-probabilities after each piece, [pieces read, all pieces]. It adds to `cache`."""
    accepted = inspect.signature(network.forward).parameters
    options["cache" if "cache" in accepted else "past_key_values"] = cache  # renamed within v5
    with torch.autocast(network.device.type, enabled=False):
        ids = torch.tensor([pieces], device=network.device)
        return network(ids, use_cache=True, **options).logits[0].float().log_softmax(-1).cpu()
