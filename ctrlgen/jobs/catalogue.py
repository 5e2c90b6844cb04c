"""A model's controls as they describe themselves, for `ctrlgen controls` and the page's menu."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files

from ctrlgen.bundle import Bundle
from ctrlgen.control import Control, attributed
from ctrlgen.errors import CtrlgenError
from ctrlgen.files.defaults import only_model_with
from ctrlgen.sampling.registry import control_class, control_names

PURPOSES = (
    "Size",
    "Words",
    "Letters",
    "Verse and reading level",
    "Your own text",
    "Meaning",
    "Syntax",
)  # then any others
FILE_EXAMPLES = {"wordlist": str(files("ctrlgen") / "cli" / "easy-words.txt")}


@dataclass(frozen=True)
class Entry:
    """One control."""

    name: str
    purpose: str = Control.purpose
    summary: str = ""
    example: str = ""
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)  # values, by heading
    error: str = ""  # why this model cannot use it
    other_model: str | None = None  # a shipped model that can

    def choice_lines(self) -> list[str]:
        return [f"{heading}: {', '.join(values)}" for heading, values in self.choices.items()]


def catalogue(bundle: Bundle) -> list[Entry]:
    """Every control, sorted by purpose and then by name. A broken one has an `error`."""
    entries = [_entry(bundle, name) for name in control_names(bundle)]
    purposes = [*PURPOSES, *(entry.purpose for entry in entries)]
    return sorted(entries, key=lambda entry: purposes.index(entry.purpose))


def _entry(bundle: Bundle, name: str) -> Entry:
    entry = Entry(name)
    try:
        kind = control_class(name, bundle)
        summary = (kind.__doc__ or "").strip().partition("\n")[0]
        entry = Entry(name, kind.purpose, summary, FILE_EXAMPLES.get(name, kind.example))
        with attributed(name):
            return replace(entry, choices=kind.choices(bundle, name))
    except CtrlgenError as error:
        return replace(entry, error=str(error), other_model=only_model_with(name))
