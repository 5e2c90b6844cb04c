"""include=by the river: these tokens appear, in this order, in any letter case.

    log p(phrase | x) ≈ log Σ_i Π_k p(word k of the phrase at slot i + k | x)

No gradient leads to a word outside the vocabulary, so a phrase with one is given to the sampler
as typed, at a different place in each candidate.
"""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen import Gap, Layout, State
from ctrlgen.controls.phrase import PhraseControl


class Include(PhraseControl):
    """A word or phrase that must appear. It need not be in the model's vocabulary."""

    example = "by the river"

    def layout(self) -> Layout:
        if self.writable:
            return Layout(shortest=len(self.tokens))
        return Layout(template=(Gap(0), self.value, Gap(0)))

    def required(self) -> Sequence[Sequence[str]]:
        return [self.tokens]

    def log_prob(self, state: State) -> Tensor:
        if not self.writable:
            return state.x.new_zeros(len(state.x))
        return self.log_starts(state).logsumexp(1).clamp(max=0)

    def check(self, tokens: Sequence[str]) -> bool:
        return self.found_in(tokens)
