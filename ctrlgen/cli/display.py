"""What `generate` and `score` print: texts on stdout, and notes and live progress on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.text import Text

from ctrlgen.cli.marking import marked_changes, unlikely_words
from ctrlgen.sampling.sample import Sample, Score, Step
from ctrlgen.text.terminal import print_note, print_styled, printable
from ctrlgen.text.vocabulary import SPECIALS

REFRESH_SECONDS = 0.1
SPEED_SECONDS = 3600  # samples finish in bursts, so the speed is taken over a long time


class Display:
    """On a terminal, a bar with the time left, above one candidate as it forms."""

    def __init__(self, total: int, done: int = 0) -> None:
        self.live = sys.stderr.isatty()
        console = Console(stderr=True, force_terminal=self.live)
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "left")
        self._bar = Progress(*columns, console=console, speed_estimate_period=SPEED_SECONDS)
        self._task = self._bar.add_task("", total=total, completed=done)
        self._bar.advance(self._task, 0)  # the speed is measured from here
        self._forming = Text(style="dim", no_wrap=True, overflow="ellipsis")
        self._followed: tuple[int, int, int] | None = None
        self._seen: set[tuple[int, int, int]] = set()
        self._drawn = 0.0
        self._so_far = Text()  # of a passage
        self._growing: tuple[int, int] | None = None
        self._lines = 0  # of the last sample that was printed

    def __enter__(self) -> Self:
        # A new Live each time, since a restarted one erases the line that was printed meanwhile.
        self._screen = Live(
            Group(self._bar, self._so_far, self._forming),
            console=self._bar.console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,  # which would send the samples to stderr
            redirect_stderr=False,
        )
        if self.live:
            self._screen.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._screen.stop()

    def advance(self, samples: int = 1) -> None:
        self._bar.advance(self._task, samples)
        self._so_far.plain, self._growing = "", None

    def step(self, step: Step) -> None:
        """Show one candidate forming, and move to another when its batch is over."""
        key = (step.request, step.draw, step.candidate)
        if step.stage == "passage":
            return self._grow(step)
        if key in self._seen:  # a whole step passed without the followed candidate
            self._followed = key
        if key == self._followed:
            self._seen.clear()
        else:
            self._seen.add(key)
        if key != self._followed or time.monotonic() < self._drawn + REFRESH_SECONDS:
            return
        pairs = zip(step.words, step.confidence, strict=True)
        words = [word if sure > 0.5 else "·" for word, sure in pairs if word not in SPECIALS]
        self._forming.plain = printable(f"{step.stage}: {' '.join(words)}")
        self._screen.refresh()
        self._drawn = time.monotonic()

    def _grow(self, step: Step) -> None:
        """One passage is shown, until the next sample is printed."""
        self._growing = self._growing or (step.request, step.draw)
        if self._growing == (step.request, step.draw):
            self._so_far.plain = "\n".join(map(printable, step.before.splitlines()))
            self._screen.refresh()

    def line(self, line: str) -> None:
        with self._bar_hidden():
            print(line, flush=True)

    def sample(self, sample: Sample, source: str | None = None) -> None:
        """Print its text. A terminal also gets its verdicts, and its changes to `source`."""
        last, self._lines = self._lines, len(sample.text.splitlines())
        if last and max(last, self._lines) > 1:
            self.line("")
        if not (self.live and sys.stdout.isatty()):
            return self.line(sample.text)
        with self._bar_hidden():
            if sample.controls:
                end = "\n" if self._lines > 1 else " "
                print(_ticks(sample), end=end, file=sys.stderr, flush=True)
            if source is None:
                return print(sample.text, flush=True)
            before, after = marked_changes(source, sample.text)
            print_styled(after, sys.stdout)
            was = (
                [("  unchanged", "dim")] if source == sample.text else [("  was: ", "dim"), *before]
            )
            print_styled(was, sys.stderr)

    def change(self, place: str, source: str, text: str) -> None:
        """Show a terminal how a sentence was changed."""
        if self.live:
            before, after = marked_changes(source, text)
            with self._bar_hidden():
                print_styled([(f"{place}: ", "dim"), *after], sys.stderr)
                print_styled([("  was: ", "dim"), *before], sys.stderr)

    def score(self, score: Score, plain: str) -> None:
        """Print `plain`, or on a terminal, the text with its least likely words marked."""
        if not sys.stdout.isatty():
            return self.line(plain)
        with self._bar_hidden():
            head = f"{score.fluency:6.2f} {_ticks(score)} "
            print_styled([(head, ""), *unlikely_words(score)], sys.stdout)

    def note(self, place: str, message: str) -> None:
        with self._bar_hidden():
            print_note(f"{place}: {message}" if place else message)

    @contextmanager
    def _bar_hidden(self) -> Iterator[None]:
        self.__exit__()
        yield
        self.__enter__()


def _ticks(judged: Sample | Score) -> str:
    return "".join(
        {True: "✓", False: "✗", None: "·"}[verdict.satisfied] for verdict in judged.controls
    )
