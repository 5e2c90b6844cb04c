"""semantic=food:Japanese: the text expresses these values of the model's fields.

log p(values | x) = Σ_field log p(value | x)        under a classifier of noisy latents
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from ctrlgen import Brief, Bundle, Control, Layout, State
from ctrlgen.controls.facts import Facts
from ctrlgen.controls.fields import Fields, folded, in_brackets, pairs_of
from ctrlgen.text.tokens import tokenize


class Semantic(Control):
    """Values that the text must express, among any others: FIELD:VALUE, with commas between."""

    purpose = "Meaning"
    example = "food:Japanese,area:riverside"
    say = 8.0  # a value that is probably there is too often not

    def __new__(cls, field: str | Mapping[str, str] = "", value: str | None = None) -> Any:
        """A meaning representation in brackets is the whole of what is to be said."""
        if not (isinstance(field, str) and value is None and in_brackets(field)):
            return super().__new__(cls)
        facts = Facts(field)
        facts.name = "semantic"  # which chooses the default model
        return facts

    def __init__(self, field: str | Mapping[str, str], value: str | None = None) -> None:
        """A field and its value, a mapping of several, or one string as on the command line."""
        self.pairs = pairs_of(field, value, "FIELD:VALUE, as in food:Japanese")
        super().__init__(",".join(f"{name}:{wanted}" for name, wanted in self.pairs))

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return Fields(bundle).values

    def brief(self) -> Brief:
        told = ", and ".join(f"its {field} is {value}" for field, value in self.pairs)
        return Brief.requiring(f"Say that {told}.", [value for _, value in self.pairs])

    def setup(self, bundle: Bundle) -> None:
        self.fields = Fields(bundle)
        self.classifier = self.fields.classifier
        self.scale = bundle.classifier_scale("semantic")
        self.values = self.fields.resolve(self.pairs)
        self.classes = [self.classifier.index[f"{f}:{v}"] for f, v in self.values.items()]

    def layout(self) -> Layout:
        """Leave room for each value, and a couple of tokens around it."""
        return Layout(room=1 + sum(len(tokenize(value)) + 2 for value in self.values.values()))

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Semantic | Facts):
            for field, value in self.values.items():
                if field not in other.values and isinstance(other, Facts):
                    return f"{field} is not among the facts"
                if folded(other.values.get(field, value)) != folded(value):
                    return f"{field} takes one value"
        return None

    def check(self, tokens: Sequence[str]) -> bool | None:
        """A text fails that gives one of these fields another value too, or repeats a name."""
        asked = Counter(map(folded, self.values.values()))
        for phrase, count in self.fields.quoted_in(tokens).items():
            owners = self.fields.unambiguous[phrase]
            rival = phrase not in asked and owners <= self.values.keys()
            if rival or (0 < asked[phrase] < count and not owners.isdisjoint(self.fields.open)):
                return False
        return None

    def log_prob(self, state: State) -> Tensor:
        return state.classify(self.classifier)[:, self.classes].sum(1)

    def hints(self, slots: int) -> Tensor:
        return self.classifier.hints(self.classes, slots)
