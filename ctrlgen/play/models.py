"""The models that the page offers, and what each one's controls say of themselves."""

from dataclasses import dataclass
from functools import cache
from threading import Lock

from ctrlgen.cli.controls import OWN_EXAMPLES, PURPOSES
from ctrlgen.control import Control, blame
from ctrlgen.errors import CtrlgenError
from ctrlgen.files.defaults import DEFAULT, only_model_with
from ctrlgen.files.locate import lasting_name, shipped_models
from ctrlgen.lm import DiffusionLM
from ctrlgen.sampling.registry import control_class, control_names


@dataclass(frozen=True)
class Entry:
    """One control, as the form shows it."""

    name: str
    purpose: str = Control.purpose
    summary: str = ""
    example: str = ""
    choices: tuple[str, ...] = ()  # each a heading and its values
    fault: str = ""  # why this model cannot use it


class Models:
    """The shipped ones and the one `named`. The others are loaded when first used."""

    def __init__(self, named: str | None = None, device: str | None = None) -> None:
        self.first = DEFAULT if named is None else lasting_name(named)
        self.names = list(dict.fromkeys([self.first, *shipped_models()]))
        self.device = device
        self._load = cache(lambda name: DiffusionLM.from_pretrained(name, device))
        self._loading = Lock()
        self._entries: dict[str, dict[str, Entry]] = {}
        if named is not None:
            self.load(self.first)

    def load(self, model: str) -> DiffusionLM:
        with self._loading:
            return self._load(model)

    def controls(self, model: str) -> dict[str, Entry]:
        """By name, in the order of `ctrlgen controls`."""
        if model not in self._entries:
            lm = self.load(model)
            entries = [_entry(lm, name) for name in control_names(lm.bundle)]
            purposes = [*PURPOSES, *(entry.purpose for entry in entries)]
            entries.sort(key=lambda entry: purposes.index(entry.purpose))
            self._entries[model] = {entry.name: entry for entry in entries}
        return self._entries[model]


def _entry(lm: DiffusionLM, name: str) -> Entry:
    try:
        kind = control_class(name, lm.bundle)
    except CtrlgenError as error:
        return Entry(name, fault=str(error))
    summary = (kind.__doc__ or "").strip().partition("\n")[0]
    example = OWN_EXAMPLES.get(name, kind.example)
    try:
        with blame(name):
            choices = kind.choices(lm.bundle, name)
    except CtrlgenError as error:
        owner = only_model_with(name)
        fault = str(error) + f" Or choose the model {owner}." * bool(owner)
        return Entry(name, kind.purpose, summary, example, fault=fault)
    example = example or next((values[0] for values in choices.values() if values), "")
    listed = tuple(f"{heading}: {', '.join(values)}" for heading, values in choices.items())
    return Entry(name, kind.purpose, summary, example, listed)
