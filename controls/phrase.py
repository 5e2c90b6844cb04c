"""A run of whole tokens in any letter case, as `include` and `exclude` look for it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle, Control, InputError, State
from ctrlgen.text.tokens import tokenize

IMPOSSIBLE = -1e4


def occurs(phrase: Sequence[str], tokens: Sequence[str]) -> bool:
    return any(list(tokens[i : i + len(phrase)]) == list(phrase) for i in range(len(tokens)))


class PhraseControl(Control):
    def __init__(self, phrase: str) -> None:
        super().__init__(" ".join(phrase.split()))
        self.tokens = [token.casefold() for token in tokenize(phrase)]
        if not self.tokens:
            raise InputError(f"give a word or a phrase, as in {self.name}={self.example}.")

    def setup(self, bundle: Bundle) -> None:
        self.spellings = [bundle.vocabulary.spellings(token) for token in self.tokens]
        self.writable = all(self.spellings)

    def found_in(self, tokens: Sequence[str]) -> bool:
        return occurs(self.tokens, [token.casefold() for token in tokens])

    def log_starts(self, state: State) -> Tensor:
        """log p(the phrase starts at this slot), (batch, slots)."""
        beliefs = state.beliefs
        total = torch.zeros_like(beliefs[..., 0])
        for offset, ids in enumerate(self.spellings):
            word = beliefs[..., ids].logsumexp(-1).masked_fill(~state.mask, IMPOSSIBLE)
            total = total + F.pad(word, (0, offset), value=IMPOSSIBLE)[:, offset:]
        return total.clamp(min=IMPOSSIBLE)
