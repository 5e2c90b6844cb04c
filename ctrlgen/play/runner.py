"""Running a command in the background, so that its steps can be watched and it can be stopped."""

from collections.abc import Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from threading import Event

from ctrlgen.errors import CtrlgenError
from ctrlgen.play.command import Command
from ctrlgen.play.models import Models
from ctrlgen.sampling.sample import Sample, Step

REFRESH_SECONDS = 0.1


@dataclass
class Progress:
    """A run so far. It is over when it has samples or a fault, or was stopped."""

    steps: list[Step] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)
    source: str | None = None  # the text that is being rewritten
    fault: str = ""
    stopped: Event = field(default_factory=Event)

    def record(self, step: Step) -> None:
        if self.stopped.is_set():
            raise CancelledError
        self.steps.append(step)


class Runner:
    """Runs one command at a time."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._thread = ThreadPoolExecutor(max_workers=1)
        self._current = Progress()

    def watch(self, command: Command) -> Generator[Progress, None, None]:
        """The run, several times a second and once at its end. Closing this stops the run."""
        progress = self._current = Progress()
        running = self._thread.submit(self._run, command, progress)
        try:
            while wait([running], REFRESH_SECONDS).not_done:
                yield progress
        except GeneratorExit:
            progress.stopped.set()
            raise
        running.result()
        yield progress

    def stop(self) -> None:
        """At the sampler's next step."""
        self._current.stopped.set()

    def _run(self, command: Command, progress: Progress) -> None:
        try:
            lm = self._models.load(command.model)
            plan = lm.plan(command.specs, command.preset)
            progress.source = plan.start
            samples = lm.stream([plan], command.n, command.seed, on_step=progress.record)
            progress.samples = list(samples)
        except CtrlgenError as error:
            progress.fault = str(error)
        except CancelledError:
            return
