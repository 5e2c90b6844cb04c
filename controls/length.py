"""length=20 or length=15-20: the number of tokens, words and punctuation marks alike.

Where constraints are switched off, the objective is the paper's: the denoiser's estimate at the
slot after the last word should be the embedding of END,

    log p(length L | x) = -|x̂_0[L + 1] - e_END|²

and a range adds up these probabilities. The paper also overwrites that slot's latent with END. In
place of that pin, the slots before it are asked to hold words, and those after it padding:
otherwise a text can end early, with a stray END far out in its padding.

A sampler that does pin END leaves nothing to steer.
"""

import re
from numbers import Integral
from typing import Self

import torch
from torch import Tensor

from ctrlgen import Brief, Bundle, Control, InputError, Layout, State
from ctrlgen.constraints import Automaton, token_count
from ctrlgen.controls.count import in_words
from ctrlgen.controls.sharing import allowance
from ctrlgen.text.outline import Outline, Part, Range
from ctrlgen.text.tokens import tokenize
from ctrlgen.text.vocabulary import END, PAD, SPECIALS


class Length(Control):
    """The number of tokens (words and punctuation marks), exactly or as a range."""

    purpose = "Size"
    example = "15-20"

    def __init__(self, shortest: int, longest: int | None = None) -> None:
        """`shortest` tokens exactly, or from `shortest` to `longest`."""
        longest = shortest if longest is None else longest
        if not (all(isinstance(number, Integral) for number in (shortest, longest))):
            raise InputError("a length is a whole number of tokens, as in Length(20).")
        if shortest < 1:
            raise InputError("a text has at least 1 token. Ask for 1 or more.")
        if longest < shortest:
            raise InputError(f"the range runs backwards. Write {longest}-{shortest}.")
        super().__init__(str(shortest) if shortest == longest else f"{shortest}-{longest}")
        self.shortest: int = shortest
        self.longest: int = longest

    @classmethod
    def parse(cls, value: str) -> Self:
        match = re.fullmatch(
            r"(\d{1,9})(?:[.,]0+(?<!000))?(?:\s*(?:-|–|\.\.|to)\s*(\d{1,9}))?", value, re.IGNORECASE
        )
        if not match:
            raise InputError("give a number of tokens, such as 20, or a range, such as 15-20.")
        return cls(*(int(number) for number in match.groups() if number))

    def brief(self) -> Brief:
        return Brief.requiring(f"{in_words(self.shortest, self.longest)} words and marks.")

    def is_exceeded_by(self, text: str) -> bool:
        return self.measure(text) > self.longest

    def measure(self, text: str) -> int:
        return len(tokenize(text))

    def setup(self, bundle: Bundle) -> None:
        self.end = bundle.denoiser.table[END]

    def constraint(self) -> Automaton:
        return token_count(self.shortest, self.longest)

    def layout(self) -> Layout:
        return Layout(self.shortest, self.longest)

    @property
    def range(self) -> Range:
        return Range(self.shortest, self.longest)

    def outline(self) -> Outline:
        return Outline(words=self.range)

    def share(self, part: Part) -> Control:
        least, most = allowance(self, part)
        return Length(least, most) * self.weight

    def log_prob(self, state: State) -> Tensor:
        ended = (state.words == END).any(1)
        settled = self._closeness(state.x, state.mask)
        if ended.all():
            return settled
        return torch.where(
            ended, settled, self._closeness(state.x_0, state.mask) + self._fit(state)
        )

    def _closeness(self, x_0: Tensor, mask: Tensor) -> Tensor:
        ends = slice(self.shortest + 1, self.longest + 2)
        closeness = -(x_0[:, ends] - self.end).square().sum(-1)
        return closeness.masked_fill(~mask[:, ends], -1e4).logsumexp(1)

    def _fit(self, state: State) -> Tensor:
        log_probs = state.word_log_probs
        words = log_probs[:, 1 : self.shortest + 1, len(SPECIALS) :].logsumexp(-1)
        padding = (log_probs[..., PAD] * state.mask)[:, self.longest + 2 :]
        return words.sum(1) + padding.sum(1)
