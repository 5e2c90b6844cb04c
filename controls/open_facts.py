"""`facts` on a model with no `semantic` classifier: any fields, on any subject.

Automata place each value, and allow no words but the facts' own and those that join them. The
rules then check each yes and no, and with a writer, the text must also follow from the facts.
"""

import math
from collections.abc import Iterable, Sequence

from ctrlgen import Brief, Bundle, Control, Layout, Review
from ctrlgen.constraints import Automaton, Avoids, Worded
from ctrlgen.controls.finding import finders
from ctrlgen.controls.quoting import slips
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.entailment import LIKELY, load_entailment
from ctrlgen.writers.meaning import facts as rules


class OpenFacts(Control):
    threshold: float | None = -math.inf  # its review decides
    say = 1.5

    def __init__(self, facts: Control, pairs: Sequence[tuple[str, str]], asked: Brief) -> None:
        """In place of the control `facts`, whose request's other controls have this brief."""
        super().__init__(facts.value)
        self.name, self.weight = facts.name, facts.weight
        self.pairs = tuple((rules.field_words(field), value) for field, value in pairs)
        self.values = [value for _, value in self.pairs if not rules.is_yes_or_no(value)]
        self.given = "\n".join([asked.prompt, *asked.words])

    def brief(self) -> Brief:
        return Brief("facts", facts=self.pairs)

    def wanted_words(self) -> Iterable[str]:
        return tokenize(" ".join(self.values))

    def setup(self, bundle: Bundle) -> None:
        self.device = bundle.device if bundle.writer else None
        if not bundle.writer:
            self.threshold = None  # no rule can tell whether each value has its right role

    def layout(self) -> Layout:
        room = len(tokenize(" ".join(self.values))) + 2 * len(self.pairs)
        return Layout(phrases=dict.fromkeys(self.values), room=room)

    def constraint(self) -> Iterable[Automaton]:
        yield from finders([value] for value in self.values) if self.values else ()
        may_use = rules.vocabulary_of(self.pairs, self.given)
        yield Worded((), lambda state, fine: state if fine else None, kind=may_use)
        yield Avoids(slip for value in self.values for slip in slips(value))

    def conflict(self, other: Control) -> str | None:
        clashes = isinstance(other, OpenFacts) or other.brief().source
        return "the facts are all that the text may say" if clashes else None

    def review(self, texts: Sequence[str]) -> list[Review]:
        reviews = []
        for text, follows in zip(texts, self._entailment(texts), strict=True):
            faults = rules.facts_faults(self.pairs, text, given=self.given)
            doubt = "does not follow from the facts" * (follows < LIKELY and not self.given.strip())
            reviews.append(Review(str(faults[0]) if faults else doubt))
        return reviews

    def score(self, texts: Sequence[str]) -> list[float]:
        return [math.log(max(follows, 1e-3)) for follows in self._entailment(texts)]

    def _entailment(self, texts: Sequence[str]) -> list[float]:
        if not self.device:
            return [1.0] * len(texts)
        premise = " ".join(f"Its {field} is {value}." for field, value in self.pairs)
        return [load_entailment(self.device).infer(premise, text).entailment for text in texts]
