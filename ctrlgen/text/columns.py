"""Finding the text, and its labels, in a corpus file."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ctrlgen.errors import InputError, unknown
from ctrlgen.text.tables import TEXT, Row, fold, read_rows

_USUAL_NAMES = (TEXT, "sentence")
_PROSE_WORDS = 3  # a column whose cells average this many words may be the text


class Texts(NamedTuple):
    texts: list[str]
    blank: int  # rows that have other cells but no text


class Labelled(NamedTuple):
    where: str
    text: str
    labels: dict[str, str]  # by column, as the caller spelt it. Empty cells are left out


def read_texts(path: Path, column: str | None = None) -> Texts:
    """The cells of `column`; without one, of the only column that can be meant."""
    rows, blank = read_labelled(path, column)
    return Texts([row.text for row in rows], blank)


def read_labelled(
    path: Path, column: str | None = None, labels: Sequence[str] = ()
) -> tuple[list[Labelled], int]:
    """The rows that have text, with their cells in the `labels` columns; and how many have none."""
    wanted = (fold(column),) if column else _USUAL_NAMES
    rows = read_rows(path, {*wanted, *map(fold, labels)}.__contains__)
    names = {fold(name): name for row in rows for name, _ in row.cells}
    for name in filter(None, [column, *labels]):
        if fold(name) not in names:
            raise unknown("column", name, names.values())
    if not column:
        names = {name: spelt for name, spelt in names.items() if name not in map(fold, labels)}
    if not names:
        raise InputError(f"{path} has no column of text beside its labels. Add one.")
    chosen = next((name for name in wanted if name in names), None) or _prose(path, rows, names)
    found = [
        Labelled(row.where, text, {n: v.strip() for n in labels if (v := _cell(row, fold(n)))})
        for row in rows
        if (text := _cell(row, chosen)) is not None
    ]
    return found, len(rows) - len(found)


def _cell(row: Row, column: str) -> str | None:
    value = next((value for name, value in row.cells if fold(name) == column), None)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return " ".join(value)
    if isinstance(value, list | dict):
        raise InputError(f"{row.where}: {column} holds nested data, not text.")
    return None if value is None else str(value)


def _prose(path: Path, rows: list[Row], names: dict[str, str]) -> str:
    sample = rows[:: len(rows) // 500 + 1]
    words: Counter[str] = Counter()
    for name, value in (cell for row in sample for cell in row.cells):
        words[fold(name)] += len(value.split()) if isinstance(value, str) else 0
    prose = [name for name in names if words[name] >= _PROSE_WORDS * len(sample)] or list(names)
    if len(prose) > 1:
        listing = ", ".join(names[name] for name in prose)
        raise InputError(f"{path}: which column is the text? Pass --column, one of: {listing}.")
    if not any(char.isalpha() for row in sample for char in _cell(row, prose[0]) or ""):
        raise InputError(f"{path}: no column holds words. Add the text, or pass --column.")
    return prose[0]
