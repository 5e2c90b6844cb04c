"""Work in a background thread, whose notes and errors go to the page instead of the terminal."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TextIO

from ctrlgen.errors import CtrlgenError
from ctrlgen.jobs.notes import warnings_as_notes
from ctrlgen.text.terminal import print_note

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)  # of this thread's task


@dataclass
class Task:
    """One thread fills it in while the page reads it."""

    notes: list[str] = field(default_factory=list)
    error: str = ""
    done: bool = False

    def perform(self, work: Callable[[], None]) -> None:
        token = _notes.set(self.notes)
        try:
            work()
        except CtrlgenError as error:
            self.error = str(error)
        except Exception as error:  # a bug, but the page must not wait for ever
            self.error = f"unexpected {error!r}. The server's terminal has the details."
            traceback.print_exc(file=sys.__stderr__)
        finally:
            _notes.reset(token)
            self.done = True


@contextmanager
def collecting_notes() -> Iterator[None]:
    """While this is open, what a task warns of or prints on stderr is added to its `notes`."""
    with warnings_as_notes(print_note), redirect_stderr(_Stderr(sys.stderr)):
        warnings.simplefilter("always", append=True)  # by default, only the first run would warn
        yield


class _Stderr:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal = terminal

    def write(self, text: str) -> int:
        notes = _notes.get()
        if notes is None or "\r" in text or "\x1b" in text:  # progress bars stay on the terminal
            return self._terminal.write(text)
        if (note := text.strip()) and note not in notes:
            notes.append(note)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._terminal, name)
