"""Running requests in the background, so that they can be watched and stopped."""

from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from ctrlgen.errors import CtrlgenError
from ctrlgen.play.command import Command
from ctrlgen.play.models import Model
from ctrlgen.play.tasks import Task
from ctrlgen.sampling.sample import Sample, Step


@dataclass
class Run(Task):
    """What one press of Write has produced so far."""

    stage: Literal["loading", "queued", "started"] = "loading"
    stopped: bool = False
    source: str | None = None  # the text that is being rewritten
    steps: list[Step] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def stop(self) -> None:
        """The sampler ends at its next step, or never starts. A finished run keeps its samples."""
        self.stopped |= not self.done

    def generate(self, command: Command, model: Model) -> None:
        with suppress(CancelledError):
            self._end_if_stopped()
            self.stage = "started"
            if model.error:
                raise CtrlgenError(model.error)
            plan = model.lm.plan(command.specs, command.preset)
            self.source = plan.start
            self._end_if_stopped()
            samples = model.lm.stream([plan], command.n, command.seed, on_step=self._record)
            self.samples = list(samples)

    def _record(self, step: Step) -> None:
        self._end_if_stopped()
        self.steps.append(step)

    def _end_if_stopped(self) -> None:
        if self.stopped:
            raise CancelledError


class Runner:
    """Runs one request at a time, for all tabs."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1)

    def start(self, command: Command, model: Model) -> Run:
        """The run joins the queue once its model has loaded, so that a download delays no other."""
        run = Run()

        def enqueue(_: object) -> None:
            run.stage = "queued"
            self._thread.submit(run.perform, lambda: run.generate(command, model))

        model.loading.add_done_callback(enqueue)
        return run
