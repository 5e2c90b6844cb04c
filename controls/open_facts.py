"""`facts` on a model with no `semantic` classifier: any fields, on any subject.

Automata place each value, and allow no words but the facts' own and those that join them. The
rules then check each yes and no, and with a writer, the text must also follow from the facts.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

from ctrlgen import Brief, Bundle, Control, Layout, Review
from ctrlgen.constraints import Automaton, Avoids, Worded
from ctrlgen.controls.finding import finders
from ctrlgen.controls.quoting import slips
from ctrlgen.errors import quoted
from ctrlgen.text.tokens import tokenize
from ctrlgen.writers.entailment import LIKELY, SURE, load_entailment
from ctrlgen.writers.fidelity import FLOOR
from ctrlgen.writers.meaning import facts as rules

DULL = 100.0  # nats, so that a bare list of the facts is the last choice


class OpenFacts(Control):
    threshold: float | None = -math.inf  # its review decides
    say = 1.5

    def __init__(self, facts: Control, pairs: Sequence[tuple[str, str]], asked: Brief) -> None:
        """In place of the control `facts`, whose request's other controls have this brief."""
        super().__init__(facts.value)
        self.name, self.weight = facts.name, facts.weight
        self.pairs = tuple((rules.field_words(field), value) for field, value in pairs)
        self.values = [value for _, value in self.pairs if not rules.is_yes_or_no(value)]
        self.statements = rules.statements(self.pairs)
        self.premise = " ".join(self.statements)
        self.given = "\n".join([asked.prompt, *asked.words])

    def brief(self) -> Brief:
        return Brief("facts", facts=self.pairs)

    def wanted_words(self) -> Iterable[str]:
        return tokenize(" ".join(self.values))

    def setup(self, bundle: Bundle) -> None:
        self.device = bundle.device if bundle.writer else None
        if not bundle.writer:
            self.threshold = None  # no rule can tell whether each value has its right role
        # Only a writer can tell the colour "Navy" from the employer.
        self.spellings = [
            rules.spellings(field, value) if bundle.writer else [value]
            for field, value in self.pairs
            if value in self.values
        ]

    def layout(self) -> Layout:
        room = len(tokenize(" ".join(self.values))) + 2 * len(self.pairs)
        return Layout(phrases=dict.fromkeys(chain(*self.spellings)), room=room)

    def constraint(self) -> Iterable[Automaton]:
        yield from finders(self.spellings) if self.values else ()
        may_use = rules.vocabulary_of(self.pairs, self.given)
        yield Worded((), lambda state, fine: state if fine else None, kind=may_use)
        yield Avoids(slip for value in self.values for slip in slips(value))

    def conflict(self, other: Control) -> str | None:
        clashes = isinstance(other, OpenFacts) or other.brief().source
        return "the facts are all that the text may say" if clashes else None

    def propose(self, count: int, seed: int) -> list[str]:
        """The facts in a dull but true sentence, in case no draft of the writer's passes."""
        is_plain = len(self.values) == len(self.pairs) > 1
        return [rules.listed(self.pairs)] if self.device and is_plain else []

    def review(self, texts: Sequence[str]) -> list[Review]:
        return [Review(self._fault(text)) for text in texts]

    def score(self, texts: Sequence[str]) -> list[float]:
        dull = self.propose(1, 0)
        return [math.log(max(self._support(t), FLOOR)) - DULL * (t in dull) for t in texts]

    def _support(self, text: str) -> float:
        is_broken = rules.facts_faults(self.pairs, text, given=self.given)
        return 0 if is_broken else self._follows(self.premise, text)

    def _fault(self, text: str) -> str:
        if faults := rules.facts_faults(self.pairs, text, given=self.given):
            return str(faults[0])
        if not self.given.strip() and self._follows(self.premise, text) < SURE:
            return "does not follow from the facts"
        # With several subjects, a text may hold every value, and tell one of the wrong subject.
        if rules.has_several_subjects(self.pairs):
            lost = (fact for fact in self.statements if self._follows(text, fact) < LIKELY)
            return next((f"does not say {quoted(fact)}" for fact in lost), "")
        return ""

    def _follows(self, premise: str, text: str) -> float:
        return load_entailment(self.device).infer(premise, text).entailment if self.device else 1
