"""include=by the river, or include=sofa|couch: that phrase, or one of them, as whole words.

Where constraints are switched off, the objective is

    log p(phrase | x) ≈ log Σ_i Π_k p(word k of the phrase at slot i + k | x)
"""

from collections.abc import Iterable

from torch import Tensor

from ctrlgen import Brief, Layout, State
from ctrlgen.constraints import Automaton
from ctrlgen.control import Composition, Control
from ctrlgen.controls.finding import finders
from ctrlgen.controls.lists import BARS
from ctrlgen.controls.phrase import PhraseControl
from ctrlgen.controls.sharing import is_due, is_elsewhere
from ctrlgen.text.outline import Part


class Include(PhraseControl):
    """A word or phrase that must appear, or several with | between, of which one must."""

    purpose = "Words"
    example = "by the river"
    separators = BARS

    def wanted_words(self) -> Iterable[str]:
        return (token for phrase in self.phrases for token in phrase)

    def brief(self) -> Brief:
        choices = " or ".join(f'"{item}"' for item in self.items)
        return Brief.requiring(f"Include {choices}.", self.items)

    def constraint(self) -> Iterable[Automaton]:
        return finders([self.items])

    def layout(self) -> Layout:
        """A longer text has more places for a new word, but seldom holds together around it."""
        new = set(self.vocabulary.new_words)
        unseen = any(
            new >= {self.vocabulary[i] for i in self.vocabulary.spellings(token)}
            for token in self.phrases[0]
        )
        return Layout(
            favour=(lambda length: 1 / length) if unseen else None,
            phrases=dict.fromkeys(self.items),
            room=min(map(len, self.phrases)),
        )

    def log_prob(self, state: State) -> Tensor:
        return self.log_starts(state).logsumexp(1).clamp(max=0)

    def share(self, part: Part) -> Control:
        peers = [control for control in part.request if isinstance(control, Include)]
        is_wanted = is_due(peers.index(self), len(peers), part) and not is_elsewhere(self, part)
        return self if is_wanted else Composition()
