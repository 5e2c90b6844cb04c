"""tone=formal: a control that `ctrlgen train-control` learnt from labelled rows.

log p(label | x), under the bundle's classifier of that name
"""

from collections.abc import Mapping, Sequence
from typing import Self

from torch import Tensor

from ctrlgen import Brief, Bundle, Control, State
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.controls.fields import match_value


class Label(Control):
    """A label that this model was taught from examples."""

    purpose = "Meaning"

    def __init__(self, name: str, value: str) -> None:
        super().__init__(value.strip())
        self.name = name.lower()

    @classmethod
    def parse(cls, value: str) -> Self:
        return cls("", value)  # the registry names it

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return {"values": FieldClassifier.load(bundle, name).fields[name]}

    def brief(self) -> Brief:
        return Brief.requiring(f"Its {self.name} must be {self.value}.", [self.value])

    def setup(self, bundle: Bundle) -> None:
        self.classifier = FieldClassifier.load(bundle, self.name)
        self.scale = bundle.classifier_scale(self.name)
        value = match_value(self.value, self.name, self.classifier.fields[self.name])
        self.wanted = self.classifier.index[f"{self.name}:{value}"]

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Label) and other.name == self.name and other.wanted != self.wanted:
            return f"{self.name} takes one value"
        return None

    def log_prob(self, state: State) -> Tensor:
        return state.classify(self.classifier)[:, self.wanted]

    def hints(self, slots: int) -> Tensor:
        return self.classifier.hints([self.wanted], slots)
