"""Finding the header of a grid of cells, which may have a title above it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import mode
from typing import Any

from ctrlgen.files.rows import Row, filled, fold

REACH = 20  # rows in which the header must appear
SAMPLE = 200  # rows that show how wide the table is

Known = Callable[[str], bool]  # whether a folded column name is one that the caller looks for


def find_header(rows: Sequence[Sequence[Any]], known: Known) -> int:
    """Among the first rows that are not empty: the first as wide as the table, or one with a name.

    A known name below the first wide row may be only a label, such as "text" beside "call". It
    marks the header if nothing beside it is data, and it does not come again in another row.
    """
    widths = [width(row) for row in rows]
    usual = mode(widths)
    wide = next((i for i, found in enumerate(widths[:REACH]) if found >= usual), 0)
    named = [i for i, row in enumerate(rows) if has_name(row, known)]
    if wide in named or not named or named[0] >= REACH:
        return wide
    first = rows[named[0]]
    is_label = any(map(is_data, first)) or any(rows[i] != first for i in named)
    return wide if named[0] > wide and is_label else named[0]


def width(row: Sequence[Any]) -> int:
    """Up to its last filled cell, since spreadsheets pad a title with empty ones."""
    return max((i for i, cell in enumerate(row, 1) if filled(cell)), default=0)


def has_name(row: Sequence[Any], known: Known) -> bool:
    return any(isinstance(cell, str) and known(fold(cell)) for cell in row)


def is_sentence(cell: str) -> bool:
    return len(cell.split()) > (1 if cell.rstrip("\"'”’ ").endswith((".", "!", "?")) else 4)


def is_data(cell: Any) -> bool:
    """Whether it is a number or a sentence, as the name of a column seldom is."""
    return bool(re.fullmatch(r"[-+]?\d[\d.,]*", str(cell).strip())) or is_sentence(str(cell))


def under(header: Sequence[str], rows: Iterable[Row], advice: str) -> Iterator[Row]:
    """The rows with a value for each column, less the header again, as where files were joined."""
    size = len(header)
    for place, cells, fault in rows:
        if len(cells) > size and width(cells) > size:
            fault = fault or f"{width(cells)} cells under a header of {size}. {advice}"
        values = cells[:size] + [""] * (size - len(cells))
        if fault or (values != header and any(map(filled, values))):
            yield Row(place, values, fault)
