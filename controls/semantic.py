"""semantic=food:Japanese: the text expresses these values of the model's fields.

log p(values | x) = Σ_field log p(value | x)        under a classifier of noisy latents
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence

from torch import Tensor

from ctrlgen import Bundle, Control, InputError, Layout, State
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.errors import unknown
from ctrlgen.text.tokens import tokenize

# A comma starts a new pair only where a field's name follows, so values may hold commas.
_NEXT_PAIR = re.compile(r"[,;](?=[^,;:\[]+[:\[])")
_PAIR = re.compile(r"([^:\[]+)(?::(.+)|\[(.+)\])", re.DOTALL)


class Semantic(Control):
    """Values that the text must express: FIELD:VALUE or FIELD[VALUE], with commas between."""

    purpose = "Meaning"
    example = "food:Japanese,area:riverside"
    say = 8.0  # a value that is probably there is too often not

    def __init__(self, field: str | Mapping[str, str], value: str | None = None) -> None:
        """A field and its value, a mapping of several, or one string as on the command line."""
        if isinstance(field, Mapping):
            pairs = list(field.items())
        else:
            pairs = _split(field) if value is None else [(field, value)]
        self.pairs = [(name.strip(), str(wanted).strip()) for name, wanted in pairs]
        if not self.pairs:
            raise InputError("give at least one field and value, as in food:Japanese.")
        super().__init__(",".join(f"{name}:{wanted}" for name, wanted in self.pairs))

    @classmethod
    def choices(cls, bundle: Bundle, name: str) -> Mapping[str, Sequence[str]]:
        return FieldClassifier.load(bundle, "semantic").fields

    def setup(self, bundle: Bundle) -> None:
        self.classifier = FieldClassifier.load(bundle, "semantic")
        self.scale = bundle.classifier_scale("semantic")
        self.values: dict[str, str] = {}
        for name, wanted in self.pairs:
            field = match_field(name, self.classifier.fields)
            value = match_value(wanted, field, self.classifier.fields[field])
            if self.values.setdefault(field, value) != value:
                raise InputError(
                    f"{field} cannot be both {self.values[field]} and {value}. Drop one."
                )
        self.classes = [self.classifier.index[f"{f}:{v}"] for f, v in self.values.items()]

    def layout(self) -> Layout:
        """Leave room for each value, a couple of tokens around it, and a sentence to hold them."""
        room = 4 + sum(len(tokenize(value)) + 2 for value in self.values.values())
        return Layout(favour=lambda length: 1 / (1 + math.exp((room - length) / 2)))

    def conflict(self, other: Control) -> str | None:
        if isinstance(other, Semantic):
            for field, value in self.values.items():
                if other.values.get(field, value) != value:
                    return f"{field} takes one value"
        return None

    def log_prob(self, state: State) -> Tensor:
        return state.classify(self.classifier)[:, self.classes].sum(1)

    def hints(self, slots: int) -> Tensor:
        return self.classifier.hints(self.classes, slots)


def _split(text: str) -> list[tuple[str, str]]:
    matches = [_PAIR.fullmatch(item.strip()) for item in _NEXT_PAIR.split(text.strip(" ,;"))]
    if not all(matches):
        raise InputError("write FIELD:VALUE, as in food:Japanese. `ctrlgen controls` lists them.")
    return [(match[1], match[2] or match[3]) for match in matches if match]


def _squash(text: str) -> str:
    return re.sub(r"[\s_\-–'\"]", "", "".join(tokenize(text))).casefold()


def match_field(name: str, fields: Collection[str]) -> str:
    """A field by its name, or by a word of its name that no other has: "price" for priceRange."""
    exact = [field for field in fields if _squash(field) == _squash(name)]
    partial = [f for f in fields if _squash(name) in map(_squash, re.split(r"[ _]|(?=[A-Z])", f))]
    if len(found := exact or partial) != 1 or not _squash(name):
        raise unknown("field", name, fields)
    return found[0]


def match_value(wanted: str, field: str, values: Sequence[str]) -> str:
    """A value as the model spells it, whatever the letter case and spacing."""
    found = [value for value in values if _squash(value) == _squash(wanted)]
    if not found:
        raise unknown(f"{field} value", wanted, values)
    return wanted if wanted in found else found[0]
