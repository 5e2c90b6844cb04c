"""include=by the river, or include=sofa|couch: that phrase, or one of them, in any letter case.

Where constraints are switched off, the objective is

    log p(phrase | x) ≈ log Σ_i Π_k p(word k of the phrase at slot i + k | x)
"""

from collections.abc import Iterable

from torch import Tensor

from ctrlgen import Layout, State
from ctrlgen.constraints import Automaton, holds
from ctrlgen.controls.lists import BARS
from ctrlgen.controls.phrase import PhraseControl


class Include(PhraseControl):
    """A word or phrase that must appear, or several with | between, of which one must."""

    purpose = "Words"
    example = "by the river"
    separators = BARS

    def wanted_words(self) -> Iterable[str]:
        return (token for phrase in self.phrases for token in phrase)

    def constraint(self) -> Automaton:
        return holds(self.phrases)

    def layout(self) -> Layout:
        """A phrase with a word that the model never saw may be a name, so it stays as typed.

        A longer text has more places for such a word, but seldom holds together around it.
        """
        first, *others = self.phrases
        new = set(self.vocabulary.new_words)
        unseen = any(
            new >= {self.vocabulary[i] for i in self.vocabulary.spellings(t)} for t in first
        )
        favour = (lambda length: 1 / length) if unseen else None
        phrases = dict.fromkeys(self.items if unseen and not others else [])
        return Layout(min(map(len, self.phrases)), favour=favour, phrases=phrases)

    def log_prob(self, state: State) -> Tensor:
        return self.log_starts(state).logsumexp(1).clamp(max=0)
