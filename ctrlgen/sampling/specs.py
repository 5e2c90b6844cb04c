"""The syntax of a control, and the installed names. Neither needs torch, which is slow to load."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple, Self

from ctrlgen.errors import InputError, quoted, unknown

GROUP = "ctrlgen.controls"
MAX_SPEC = 100_000  # characters: room for a list of ten thousand words


class Spec(NamedTuple):
    """SCOPE:NAME@WEIGHT=VALUE, in which the scope and the weight may be left out."""

    scope: str | None
    name: str
    weight: float
    value: str

    @classmethod
    def parse(cls, spec: str) -> Self:
        if len(spec) > MAX_SPEC:
            raise InputError(
                f"{quoted(spec)} is too long: a control has at most {MAX_SPEC:,} characters."
            )
        head, equals, value = spec.partition("=")
        if not equals:
            raise InputError(f"{quoted(spec)} has no value. Write NAME=VALUE, as in length=20.")
        scope, colon, head = head.lower().rpartition(":")
        name, at, weight = head.partition("@")
        try:
            factor = float(weight) if at else 1.0
        except ValueError:
            raise InputError(f"{quoted(spec)}: the weight after @ must be a number.") from None
        return cls(scope.strip() if colon else None, name.strip(), factor, value.strip())


@cache
def installed(group: str = GROUP) -> dict[str, list[EntryPoint]]:
    """The entry points of each name. Built-in controls come through them as anyone's do."""
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=group):
        found.setdefault(point.name.lower(), []).append(point)
    return found


def check_spec(spec: str, model_is_named: bool) -> None:
    """Refuse bad syntax; and an unknown name, unless a named model may have such a control."""
    if (name := Spec.parse(spec).name) not in installed() and not model_is_named:
        raise unknown("control", name, sorted(installed()))
