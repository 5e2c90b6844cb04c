"""The models that the page offers. Each loads in its own thread, as its download may be slow."""

from concurrent.futures import Future, ThreadPoolExecutor
from threading import Lock

from ctrlgen.errors import CtrlgenError
from ctrlgen.files.defaults import DEFAULT
from ctrlgen.files.locate import lasting_name, shipped_models
from ctrlgen.jobs.catalogue import Entry, catalogue
from ctrlgen.lm import DiffusionLM
from ctrlgen.play.tasks import Task
from ctrlgen.writers.load import checked_name


class Model(Task):
    """A model that is loading. When it is `done`, it has either an `error` or an `lm`."""

    lm: DiffusionLM
    controls: list[Entry]
    loading: Future[None]

    def load(self, name: str, device: str | None, writer: str | None) -> None:
        self.lm = DiffusionLM.from_pretrained(name, device, writer)
        self.controls = catalogue(self.lm.bundle)


class Models:
    """The shipped ones, and the one `named` by --model."""

    def __init__(
        self, named: str | None = None, device: str | None = None, writer: str | None = None
    ) -> None:
        self.first = DEFAULT if named is None else lasting_name(named)
        self.names = list(dict.fromkeys([self.first, *shipped_models()]))
        self.device, self.writer = device, None if writer is None else checked_name(writer)
        self._models: dict[str, Model] = {}
        self._threads, self._lock = ThreadPoolExecutor(len(self.names)), Lock()
        if named is not None:  # loaded now, so that a wrong --model is refused in the terminal
            model = self.get(self.first)
            model.loading.result()
            if model.error:
                raise CtrlgenError(model.error)

    def get(self, name: str) -> Model:
        """Returns at once. A model starts to load on first use, and again if that failed."""
        with self._lock:
            if name not in self._models or self._models[name].error:
                model = self._models[name] = Model()
                model.loading = self._threads.submit(
                    model.perform, lambda: model.load(name, self.device, self.writer)
                )
            return self._models[name]
