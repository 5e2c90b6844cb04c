"""The models that the page offers."""

from functools import cache
from threading import Lock

from ctrlgen.files.defaults import DEFAULT
from ctrlgen.files.locate import lasting_name, shipped_models
from ctrlgen.jobs.catalogue import Entry, catalogue
from ctrlgen.lm import DiffusionLM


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
            entries = catalogue(self.load(model).bundle)
            self._entries[model] = {entry.name: entry for entry in entries}
        return self._entries[model]
