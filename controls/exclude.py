"""exclude=cheap: these tokens do not appear, in any letter case.

    log p(no phrase | x) = Σ_i log(1 - p(the phrase starts at slot i | x))

A single word is also banned outright.
"""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen import Control, Layout, State
from ctrlgen.controls.phrase import PhraseControl


class Exclude(PhraseControl):
    """A word or phrase that must not appear."""

    example = "cheap"

    def layout(self) -> Layout:
        return Layout(banned=frozenset(self.tokens if len(self.tokens) == 1 else ()))

    def conflict(self, other: Control) -> str | None:
        if any(self.found_in(phrase) for phrase in other.required()):
            return f"one needs {self.value!r}, which the other forbids"
        return None

    def log_prob(self, state: State) -> Tensor:
        if not self.writable:
            return state.x.new_zeros(len(state.x))
        return (-self.log_starts(state).exp() * (1 - 1e-4)).log1p()

    def check(self, tokens: Sequence[str]) -> bool:
        return not self.found_in(tokens)
