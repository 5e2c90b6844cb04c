"""What the controls of a model's fields share: their syntax, and the values that a text quotes."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from ctrlgen import Bundle, InputError
from ctrlgen.classifiers.fields import FieldClassifier
from ctrlgen.constraints import Phrase
from ctrlgen.errors import unknown
from ctrlgen.text.tokens import tokenize

MANY = 5  # so many values, like capitalised ones, are taken for a sample of all that there could be

Pairs = list[tuple[str, str]]

# A comma starts a new pair only where a field's name follows, so values may hold commas.
_PAIR = re.compile(
    r"([^:\[\]]+)(?:\[(.*?)\]\s*(?:[,;][\s,;]*|$|(?=[^:\[\]]+\[))|:(.+?)(?:[,;](?=[^,;:\[]+[:\[])|$))",
    re.DOTALL,
)


class Fields:
    """The fields of a model's `semantic` classifier."""

    def __init__(self, bundle: Bundle) -> None:
        self.classifier = FieldClassifier.load(bundle, "semantic")
        self.values = self.classifier.fields
        self.wording = self.classifier.wording(bundle.base or bundle, "semantic")
        # An open field's value may be anything, since texts only repeat it.
        self.open = [
            field
            for field in self.wording.quoted
            if len(self.values[field]) >= MANY or all(v[0].isupper() for v in self.values[field])
        ]
        # The phrases that say a value, each with the fields that have it.
        self.unambiguous: dict[Phrase, set[str]] = {}
        for field, values in self.values.items():
            for value in values:
                if field in self.open or f"{field}:{value}" in self.wording.unambiguous:
                    self.unambiguous.setdefault(folded(value), set()).add(field)

    def resolve(self, pairs: Pairs, as_typed: Collection[str] = ()) -> dict[str, str]:
        """Each field with its value as the model spells it; or, for some fields, `as_typed`."""
        values: dict[str, str] = {}
        for name, wanted in pairs:
            field = match_field(name, self.values)
            value = wanted if field in as_typed else match_value(wanted, field, self.values[field])
            if values.setdefault(field, value) != value:
                raise InputError(f"{field} cannot be both {values[field]} and {value}. Drop one.")
        return values

    def quoted_in(self, tokens: Sequence[str], typed: Iterable[str] = ()) -> Counter[Phrase]:
        """How often a text has each unambiguous phrase, and each `typed` one in that very case.

        The longest is read first, so that a name does not also say the values that it holds.
        """
        exact, found, at = {tuple(tokenize(phrase)) for phrase in typed}, Counter[Phrase](), 0
        longest = max(map(len, [*exact, *self.unambiguous]), default=0)
        while at < len(tokens):
            runs = (tuple(tokens[at : at + n]) for n in range(longest, 0, -1))
            run = next((r for r in runs if r in exact or _fold(r) in self.unambiguous), ())
            found.update([run if run in exact else _fold(run)] if run else [])
            at += len(run) or 1
        return found


def pairs_of(field: str | Mapping[str, str], value: str | None, example: str) -> Pairs:
    """From a field and its value, a mapping of several, or one string as on the command line."""
    if isinstance(field, Mapping):
        pairs = list(field.items())
    elif value is not None:
        pairs = [(field, value)]
    else:
        matches = list(_PAIR.finditer(text := field.strip().strip(" ,;")))
        if sum(len(match[0]) for match in matches) != len(text):
            raise InputError(f"write {example}. `ctrlgen controls` lists the fields.")
        pairs = [(match[1], match[2] or match[3] or "") for match in matches]
    if not pairs:
        raise InputError(f"give at least one field and value: write {example}.")
    return [(name.strip(), " ".join(str(wanted).split())) for name, wanted in pairs]


def in_brackets(text: str) -> bool:
    return any(match[3] is None for match in _PAIR.finditer(text.strip()))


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


@lru_cache(maxsize=4096)
def folded(value: str) -> Phrase:
    return _fold(tokenize(value))


def _fold(tokens: Iterable[str]) -> Phrase:
    return tuple(token.casefold() for token in tokens)


def _squash(text: str) -> str:
    return re.sub(r"[\s_\-–'\"]", "", "".join(tokenize(text))).casefold()
