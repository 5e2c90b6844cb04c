"""What controls that take lists of phrases share."""

import re
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from ctrlgen import Bundle, Control, InputError, State
from ctrlgen.text.tokens import tokenize

IMPOSSIBLE = -1e4


def split_list(text: str, separators: str) -> list[str]:
    """The items between separators. A backslash makes a comma or a bar the character itself."""
    items = re.split(rf"(?<!\\)[{separators}]", text)
    return [" ".join(re.sub(r"\\([,|])", r"\1", item).split()) for item in items if item.strip()]


def join_list(items: Iterable[str], separator: str) -> str:
    return separator.join(re.sub(f"([{separator}])", r"\\\1", item) for item in items)


class ListControl(Control):
    separator = ","

    def __init__(self, phrases: str | Iterable[str]) -> None:
        """A list of phrases, or one string as on the command line."""
        typed = phrases if isinstance(phrases, str) else join_list(phrases, self.separator)
        items = split_list(typed, self.separator)
        if not items:
            raise InputError(f"give a word or a phrase, as in {self.name}={self.example}.")
        super().__init__(join_list(items, self.separator))
        self.phrases = [tokenize(item) for item in items]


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
