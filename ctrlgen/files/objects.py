"""JSON and JSON Lines, in the shapes that programs give a table."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ctrlgen.errors import InputError
from ctrlgen.files.rows import Row, Table, filled

_MAX_FAULTS = 100  # each costs a pass over the text
_SOLID = re.compile(r"\S")


def read_json(name: str, content: bytes, by_line: bool, bare: str) -> Table:
    """`by_line` is for JSON Lines, where a lone list of strings is one row as any other is."""
    items = list(_values(name, content.decode(), by_line))
    if len(items) == 1 and not items[0].fault:
        inside = _rows_inside(items[0].values[0], by_line)
        if inside is not None:
            items = [Row(f"item {number}", [item]) for number, item in enumerate(inside, 1)]
    records = [v if isinstance(v, dict) else {bare: v} for item in items for v in item.values]
    columns = list({key: None for record in records for key in record})

    def rows() -> Iterator[Row]:
        for (place, _, fault), record in zip(items, records, strict=True):
            if fault or any(map(filled, record.values())):
                yield Row(place, list(map(record.get, columns)), fault)

    return Table(name, columns, rows)


def _values(name: str, text: str, by_line: bool) -> Iterator[Row]:
    """Each value of the text, however they are spread over its lines."""
    decoder = json.JSONDecoder(parse_constant=lambda _: None)  # NaN is a data frame's empty cell
    end, start, line, faults = 0, 0, 1, 0
    while solid := _SOLID.search(text, end):
        line, start = line + text.count("\n", start, solid.start()), solid.start()
        try:
            value, end = decoder.raw_decode(text, start)
            yield Row(f"line {line}", [value])
        except json.JSONDecodeError as error:
            fault, faults = f"bad JSON ({error.msg}).", faults + 1
            if not by_line or faults > _MAX_FAULTS:
                raise InputError(f"{name}, line {error.lineno}: {fault}") from error
            end = text.find("\n", start) + 1 or len(text)
            yield Row(f"line {line}", [{}], fault)
        except (RecursionError, ValueError) as error:
            raise InputError(f"{name}, line {line}: this JSON is too deep or too large.") from error


def _rows_inside(value: Any, by_line: bool) -> list[Any] | None:
    """Those of a file's only value: a list, an object around a list, or an object of columns."""
    if isinstance(value, list):
        return None if by_line and not _are_records(value) else value
    if not isinstance(value, dict) or not value or "controls" in value:  # which is one request's
        return None
    if len(tables := list(filter(_are_records, value.values()))) == 1:
        return tables[0]
    columns = list(map(_column, value.values()))
    if by_line or not all(columns) or len(set(map(len, columns))) > 1:
        return None
    return [dict(zip(value, cells, strict=True)) for cells in zip(*columns, strict=True)]


def _are_records(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(v, dict) for v in value)


def _column(value: Any) -> list[Any]:
    """A list, or an object by row number as a data frame writes it. Otherwise nothing."""
    if isinstance(value, dict) and all(key.isdigit() for key in value):
        return list(value.values())
    return value if isinstance(value, list) else []
