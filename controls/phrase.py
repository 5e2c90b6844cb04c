"""What controls that take lists of phrases share."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle, Control, InputError, State
from ctrlgen.controls.lists import COMMAS, join_list, split_list
from ctrlgen.text.tokens import tokenize

IMPOSSIBLE = -1e4


class ListControl(Control):
    separators = COMMAS
    quoting = False  # whether double quotes hold an item together

    def __init__(self, phrases: str | Iterable[str]) -> None:
        """A list of phrases, or one string as on the command line."""
        typed = phrases if isinstance(phrases, str) else join_list(phrases, self.separators)
        self.items = split_list(typed, self.separators, self.quoting)
        if not self.items:
            raise InputError(f"give a word or a phrase, as in {self.name}={self.example}.")
        super().__init__(join_list(self.items, self.separators))
        self.phrases = [tokenize(form) for item in self.items for form in self.forms(item)]

    def forms(self, item: str) -> Sequence[str]:
        """The phrases that count as this item."""
        return [item]


class PhraseControl(ListControl):
    """Runs of whole tokens, in any letter case, for a gradient to look for."""

    def setup(self, bundle: Bundle) -> None:
        self.vocabulary = bundle.vocabulary

    def log_starts(self, state: State) -> Tensor:
        """log p(one of the phrases starts at this slot), (batch, slots)."""
        starts = torch.stack([self._log_starts(state, phrase) for phrase in self.phrases])
        return starts.logsumexp(0).clamp(max=0)

    def _log_starts(self, state: State, phrase: Sequence[str]) -> Tensor:
        beliefs = state.beliefs
        total = torch.zeros_like(beliefs[..., 0])
        for offset, ids in enumerate(map(self.vocabulary.spellings, phrase)):
            word = beliefs[..., ids].logsumexp(-1).masked_fill(~state.mask, IMPOSSIBLE)
            total = total + F.pad(word, (0, offset), value=IMPOSSIBLE)[:, offset:]
        return total.clamp(min=IMPOSSIBLE)
