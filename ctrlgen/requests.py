"""Files of requests: JSON Lines of {"controls": [...]}, or a table with one column a control."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ctrlgen.bundle import Bundle
from ctrlgen.errors import InputError
from ctrlgen.registry import control_names
from ctrlgen.text.tables import TEXT, fold, read_rows

_SPEC_COLUMNS = ("controls", "control", TEXT)  # their cells are whole specs
_IGNORED = ("", "id", "#")


def read_requests(path: Path, bundle: Bundle | None = None) -> dict[str, list[str]]:
    """Each request's specs, in order, under its place in the file."""
    names = {*map(fold, control_names(bundle)), *_SPEC_COLUMNS}
    requests: dict[str, list[str]] = {}
    for where, cells in read_rows(path, lambda name: _control_of(name).partition("@")[0] in names):
        while where in requests:  # several JSON objects on one line
            where += "+"
        requests[where] = [spec for name, value in cells for spec in _specs(name, value, where)]
    return requests


def _control_of(column: str) -> str:
    """Without the number by which a program tells twin columns apart, as in "span.1"."""
    return re.sub(r"^([^@]*?)[. ]\d+$", r"\1", column.strip())


def _specs(column: str, value: Any, where: str) -> Iterator[str]:
    if fold(column) in _IGNORED:
        return
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, bool) or not isinstance(item, str | int | float):
            raise InputError(f'{where}: {column} must hold text, as in "controls": ["length=20"].')
        yield str(item) if fold(column) in _SPEC_COLUMNS else f"{_control_of(column)}={item}"
