"""Rows from text, CSV, TSV, JSON or JSON Lines, as people and spreadsheets save them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ctrlgen.errors import InputError
from ctrlgen.text.decoding import MAX_BYTES, read_text

TEXT = "text"  # the one column of a plain text file, or of a JSON list of strings
SEPARATORS = ",\t;|"
HEADER_REACH = 20  # rows in which the header must appear


class Row(NamedTuple):
    where: str  # such as "data.csv, line 7"
    cells: list[tuple[str, Any]]  # column and value. Empty cells are left out; names may repeat


def fold(name: str) -> str:
    """A column's name as it is compared."""
    return " ".join(name.replace("_", " ").split()).casefold()


def read_rows(path: Path, expected: Callable[[str], bool] = lambda name: False) -> list[Row]:
    """The rows that are not empty. `expected` knows folded column names, and so finds a header."""
    text = read_text(path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        rows = _json_rows(text, path)
    elif suffix in (".csv", ".tsv", ".tab") or _opens_with_header(text, expected):
        rows = _table_rows(text, path, expected)
    else:
        lines = enumerate(text.split("\n"), 1)
        rows = (Row(f"{path}, line {number}", [(TEXT, line)]) for number, line in lines)
    filled = (Row(row.where, [cell for cell in row.cells if _filled(cell[1])]) for row in rows)
    if not (found := [row for row in filled if row.cells]):
        raise InputError(f"{path} has no rows.")
    return found


def _filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None


def _opens_with_header(text: str, expected: Callable[[str], bool]) -> bool:
    first = text.lstrip().partition("\n")[0]
    return any(expected(fold(cell.strip('"'))) for cell in re.split(f"[{SEPARATORS}]", first))


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    """One value or many, of which a lone list, or a lone object around a list, holds the rows."""
    values = list(_json_values(text, path))
    if len(values) == 1:
        lone = values[0][1]
        inner = [v for v in lone.values() if isinstance(v, list)] if isinstance(lone, dict) else []
        if len(inner) == 1 and inner[0] and all(isinstance(item, dict) for item in inner[0]):
            lone = inner[0]
        if isinstance(lone, list):
            values = [(f"item {number}", item) for number, item in enumerate(lone, 1)]
    for place, value in values:
        cells = list(value.items()) if isinstance(value, dict) else [(TEXT, value)]
        yield Row(f"{path}, {place}", cells)


def _json_values(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    decoder, solid, end, counted, line = json.JSONDecoder(), re.compile(r"\S"), 0, 0, 1
    while start := solid.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: bad JSON ({error.msg}).") from error
        except (RecursionError, ValueError) as error:
            raise InputError(f"{path}, line {line}: this JSON is too deep or too large.") from error
        yield f"line {line}", value


def _table_rows(text: str, path: Path, expected: Callable[[str], bool]) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES)
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):  # Excel's own first line
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = max(SEPARATORS, key=lambda separator: _fit(text, separator, expected))
    records = _records(text, separator, path)
    if not records:
        return
    start = _header_index([cells for _, cells in records[:HEADER_REACH]], expected)
    header = [name.strip() for name in records[start][1]]
    for line, cells in records[start + 1 :]:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(header)}. "
                f"Put quotes around a cell that holds {separator!r}."
            )
        if [cell.strip() for cell in cells] != header:  # as where two files were joined
            yield Row(f"{path}, line {line}", list(zip(header, cells, strict=False)))


def _fit(text: str, separator: str, expected: Callable[[str], bool]) -> tuple[int, int]:
    """How well a separator explains the first rows: known names, then rows of one width."""
    sample = list(islice(csv.reader(io.StringIO(text[:100_000]), delimiter=separator), 200))
    named = [sum(expected(fold(cell)) for cell in cells) for cells in sample[:HEADER_REACH]]
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(named, default=0), max(widths.values(), default=0)


def _records(text: str, separator: str, path: Path, **style: Any) -> list[tuple[int, list[str]]]:
    """Each row that is not empty, with the line that it starts on."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, **style
    )
    records, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if separator == "\t" and not style:  # in many TSV files a quote is just a character
            return _records(text, separator, path, quoting=csv.QUOTE_NONE)
        raise InputError(f"{path}, line {line}: a quote is not closed ({error}).") from error
    return records


def _header_index(rows: list[list[str]], expected: Callable[[str], bool]) -> int:
    """The first row with a known name, or else with over one cell: a title has only one."""
    named = (i for i, cells in enumerate(rows) if any(expected(fold(cell)) for cell in cells))
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    usual = Counter(widths).most_common(1)[0][0]
    return next(named, next(i for i, width in enumerate(widths) if width >= min(2, usual)))
