"""What the server keeps for one browser tab."""

import time
from collections.abc import Generator
from dataclasses import dataclass

from ctrlgen.play import views
from ctrlgen.play.markup import Markup
from ctrlgen.play.models import Model
from ctrlgen.play.runner import Run

REFRESH_SECONDS = 0.1


@dataclass
class Tab:
    model: Model | None = None  # the one that is chosen
    run: Run | None = None  # the latest

    def replace_run(self, run: Run) -> None:
        previous, self.run = self.run, run
        if previous:
            previous.stop()

    def stop(self) -> None:
        if self.run:
            self.run.stop()

    def watch(self) -> Generator[tuple[Markup, Markup], None, None]:
        """The menu and the results, several times a second, until neither can change any more.

        It follows the tab when its model or run is replaced. If the tab is closed, Gradio closes
        this generator, which stops the run.
        """
        try:
            while model := self.model:
                run = self.run
                settled = model.done and (run is None or run.done or run.stopped)
                yield views.menu(model), views.results(run)
                if settled:
                    return
                time.sleep(REFRESH_SECONDS)
        except GeneratorExit:
            self.stop()
            raise
