"""span=10,12,PP: tokens 10 to 12, counted from 1 and both included, form this phrase.

log p(span | x) = log p(label of span i..j | x)        under the parser that `tree` uses

The parser has nothing to say to a text that ends before the span. So where the sampler has not
pinned END, a second term asks the slots up to j to hold words. The span's edges share the total,
since that is where an edit can mend it.
"""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Self

from torch import Tensor

from ctrlgen import Bundle, Control, InputError, Layout, State
from ctrlgen.classifiers.charts import CHAIN, Chart, cross, phrase_label
from ctrlgen.classifiers.parser import ChartParser
from ctrlgen.controls.tree import Tree
from ctrlgen.errors import unknown
from ctrlgen.text.vocabulary import END, SPECIALS


class Span(Control):
    """FIRST,LAST,LABEL: these tokens, counted from 1, form one phrase. Repeat it for several."""

    purpose = "Syntax"
    example = "10,12,PP"
    say = 15.0  # one cell is cheap to make certain, and a likely one is often not enough

    def __init__(self, first: int, last: int, label: str) -> None:
        if not (all(isinstance(n, Integral) for n in (first, last)) and 1 <= first <= last):
            raise InputError("a span counts tokens from 1, first to last, as in 10,12,PP.")
        self.span, self.label = (int(first), int(last)), phrase_label(label)
        self.edges = sorted({*self.span})
        self.threshold = math.log(0.5) / len(self.edges)
        super().__init__(f"{first},{last},{self.label}")

    @classmethod
    def parse(cls, value: str) -> Self:
        pattern = r"[(\[]?\s*(\d{1,9})[\s,\-–]+(\d{1,9})[\s,]+['\"]?([^\s'\")\]]+)['\"]?\s*[)\]]?"
        if not (match := re.fullmatch(pattern, value)):
            raise InputError("write FIRST,LAST,LABEL, as in 10,12,PP.")
        return cls(int(match[1]), int(match[2]), match[3])

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return Tree.choices(bundle, name)

    def setup(self, bundle: Bundle) -> None:
        self.parser = ChartParser.load(bundle, "parser")
        self.scale = bundle.classifier_scale("parser")
        if set(self.label.split(CHAIN)).isdisjoint(CHAIN.join(self.parser.labels).split(CHAIN)):
            raise unknown("label (for this model)", self.label, self.parser.labels)
        self.known = self.parser.nearest(self.label)

    def layout(self) -> Layout:
        """The last token is nearly always a full stop, which few phrases include."""
        last = self.span[1]
        return Layout(shortest=last, favour=lambda length: 1.0 if length > last else 0.02)

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Tree) and other.chart.labels.get(self.span) != self.label:
            return "the tree has no such phrase"
        if isinstance(other, Span) and cross(self.span, other.span):
            return "phrases cannot cross"
        if isinstance(other, Span) and self.span == other.span and self.label != other.label:
            return f"a span has one label (a chain is written S{CHAIN}VP)"
        return None

    def marks(self) -> Mapping[int, str]:
        first, last = self.span
        brackets = Chart(last, {self.span: self.label}).brackets()
        return dict(enumerate(brackets[first - 1 :], first))

    def log_prob(self, state: State) -> Tensor:
        total = self.parser.log_prob_of(state.classify(self.parser), self.span, self.known)
        ended = (state.words == END).any(1)
        if not ended.all():
            words = state.beliefs[:, 1 : self.span[1] + 1, len(SPECIALS) :].logsumexp(-1)
            total = total + words.sum(1).masked_fill(ended, 0)
        shares = total.new_zeros(state.words.shape[1])
        shares[self.edges] = 1 / len(self.edges)
        return total[:, None] * shares

    def hints(self, slots: int) -> Tensor:
        """Which words open such a phrase, and which close one."""
        lexicons = self.parser.edge_lexicons(self.known)
        hints = lexicons.new_zeros(slots, lexicons.shape[1])
        for slot, lexicon in zip(self.span, lexicons, strict=True):
            hints[slot] += lexicon
        return hints
