"""Warnings as notes for the user: plain sentences, with no file name or source line."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def warnings_as_notes(show: Callable[[str], None]) -> Iterator[None]:
    """Give each warning to `show`, as one line."""

    def show_warning(message: Warning | str, *_: object, **__: object) -> None:
        show(f"Note: {' '.join(str(message).split()).removesuffix('.')}.")

    with warnings.catch_warnings():
        warnings.showwarning = show_warning
        yield
