"""Writing files so that a crash or a full disk never leaves half of one."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ctrlgen.errors import BundleError

Content = bytes | str | Callable[[BinaryIO], object]  # a function writes to the open file


def home_path(path: str | Path) -> Path:
    """With ~ expanded. Unlike `Path.expanduser`, it leaves an unknown user's name as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(contents: Mapping[Path, Content]) -> None:
    """Write these files. None is replaced until all of them are safely on disk."""
    drafts = {path: path.parent / f".{secrets.token_hex(8)}.partial" for path in contents}
    try:
        for path, content in contents.items():
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                _draft(drafts[path], content, like=path)
        for path, draft in drafts.items():
            with writing(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _draft(path: Path, content: Content, like: Path) -> None:
    with path.open("xb") as file:  # exclusively, so never through a link
        with suppress(OSError):  # a private file stays private
            shutil.copymode(like, path)
        if callable(content):
            content(file)
        else:
            file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def check_writable(path: Path) -> None:
    """Fail now, leaving nothing behind, if `write_atomically` would fail on `path` later."""
    with writing(path):
        if path.is_dir():
            raise BundleError(f"cannot write {path}: it is a folder.")
        path = path.absolute()
        folder = next(parent for parent in path.parents if os.path.lexists(parent))
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as trial:
            for name in path.relative_to(folder).parts:  # the file system may refuse any of them
                Path(trial, name).touch()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BundleError(f"cannot write {path}: {error.strerror}.") from error
