"""exclude=cheap,very,family friendly: none of these appears, in any letter case or inflection.

Where constraints are switched off, the objective is

    log p(no phrase | x) = Σ_i log(1 - p(a phrase starts at slot i | x))
"""

from collections.abc import Sequence

from torch import Tensor

from ctrlgen import Brief, State
from ctrlgen.constraints import Automaton, Avoids
from ctrlgen.controls.inflection import caseless_forms
from ctrlgen.controls.lists import unquoted
from ctrlgen.controls.phrase import PhraseControl

MOST_TOLD = 20  # of a long list, the writer is told only so many. The constraint holds them all


class Exclude(PhraseControl):
    """Words and phrases that must not appear in any inflection. "Quotes" ban one form only."""

    purpose = "Words"
    example = "cheap,very,family friendly"
    quoting = True

    def forms(self, item: str) -> Sequence[str]:
        return [one] if (one := unquoted(item)) else caseless_forms(item)

    def brief(self) -> Brief:
        return Brief.requiring(f"Do not use: {', '.join(self.items[:MOST_TOLD])}.")

    def constraint(self) -> Automaton:
        return Avoids([form] for item in self.items for form in self.forms(item))

    def log_prob(self, state: State) -> Tensor:
        return (-self.log_starts(state).exp() * (1 - 1e-4)).log1p()
