"""Keeping two runs from writing the same output."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from ctrlgen.errors import InputError
from ctrlgen.files.atomic import writing


@contextmanager
def locked(path: Path, inside: bool = False) -> Iterator[None]:
    """Refuse to go on if another run is writing `path`.

    The lock is on a hidden file beside `path`, or `inside` it if it is a folder. The system
    releases it when the process ends, so the file that a killed run leaves blocks nothing.
    """
    file = path / ".lock" if inside else path.with_name(f".{path.name}.lock")
    with writing(path):
        new_folders = list(takewhile(lambda folder: not folder.exists(), file.parents))
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            (lock := FileLock(file)).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"another run is writing {path}. Wait for it to end, or choose another --out."
            ) from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows, releasing removes it
            file.unlink()  # while it is held, or it might be another run's by now
        lock.release()
        with suppress(OSError):  # a folder that the run wrote to is not empty, and stays
            for folder in new_folders:
                folder.rmdir()
