"""Slow results, kept on disk under a digest of all that they depend on."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from ctrlgen.files.atomic import write_atomically

Value = TypeVar("Value")


def remembered(folder: Path, key: object, kind: type[Value], make: Callable[[], Value]) -> Value:
    path, form = folder / f"{_digest(repr(key))}.json", TypeAdapter(kind)
    if not path.exists():
        write_atomically({path: form.dump_json(make())})
    return form.validate_json(path.read_bytes())


def source_of(*names: str) -> str:
    """A digest of these modules of this folder, whose constants are settings too."""
    return _digest("".join(Path(__file__).with_stem(name).read_text("utf-8") for name in names))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
