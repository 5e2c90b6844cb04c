"""CSV and its kin.

The `csv` module reads them, since it alone gives a row's line and can be strict. pandas drops the
quotes of `"Stop," he said` without a word, and takes a surplus cell for an index.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ctrlgen.errors import InputError
from ctrlgen.files.decoding import MAX_BYTES
from ctrlgen.files.header import SAMPLE, Known, find_header, under
from ctrlgen.files.rows import Row, Table, filled

SEPARATORS = "\t;,|"  # where a header holds two of them, the earlier one separates
_NONE = "\0"  # the separator of a single column: no text holds it
_RECORD = re.compile(rf'(?:(?<![^\n {SEPARATORS}])"(?:[^"]|"")*+"|[^\n])++')
_HEAD = 2**18  # bytes in which to look for the header


class Line(NamedTuple):
    number: int
    separator: str
    cells: list[str]


def opening(content: bytes) -> list[Line]:
    """The first rows that are not empty, each split at the separator that it shows."""
    csv.field_size_limit(MAX_BYTES)
    head = content[:_HEAD].decode(errors="ignore")
    declared = re.match(r'"?sep=(.)"?\n', head)  # Excel's own first line
    lines = (
        _split(head.count("\n", 0, found.start()) + 1, found[0], declared and declared[1])
        for found in _RECORD.finditer(head, declared.end() if declared else 0)
    )
    return list(islice((line for line in lines if any(map(filled, line.cells))), SAMPLE))


def _split(number: int, record: str, separator: str | None) -> Line:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        # Without its quoted cells, whose commas would count.
        bare = re.sub(r'"[^"]*"', "", record)[:1000].replace("'", "")
        separator = separator or sniffer.sniff(bare, SEPARATORS).delimiter
    except csv.Error:
        separator = _NONE
    cells = next(
        csv.reader([record.replace("\n", " ")], delimiter=separator, skipinitialspace=True)
    )
    return Line(number, separator, cells)


def read_delimited(name: str, content: bytes, known: Known, tabs: bool = False) -> Table:
    """`tabs` says that the suffix promised them, which matters where there is only one column."""
    if not (lines := opening(content)):
        raise InputError(f"{name} has no rows.")
    at = find_header([line.cells for line in lines], known)
    first, separator, header = lines[at]
    separator = "\t" if tabs and separator == _NONE else separator
    notes = [f"header on line {first}"] * (at > 0)
    # Spaces before a cell are kept, unless they stand before quotes, which they would disarm.
    style = {"delimiter": separator, "skipinitialspace": f'{separator} "'.encode() in content}
    if separator == "\t" and any(row.fault for row in _records(content, first, len(header), style)):
        style["quoting"] = csv.QUOTE_NONE  # in many TSV files a quote is just a character
        notes.append("quotes taken as text")
    place, header, fault = next(_records(content, first, len(header), style))
    if fault:
        raise InputError(f"{name}, {place}: {fault}")

    def rows() -> Iterator[Row]:
        records = islice(_records(content, first, len(header), style), 1, None)
        return under(header, records, f"Put quotes around a cell that holds {separator!r}.")

    return Table(name, header, rows, tuple(notes))


def _records(content: bytes, first: int, columns: int, style: dict[str, Any]) -> Iterator[Row]:
    """From line `first` on."""
    lines = map(bytes.decode, islice(io.BytesIO(content), first - 1, None))
    reader = csv.reader(lines, strict=True, **style)
    while True:
        place = f"line {first + reader.line_num}"
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells, stray = [], True
        else:
            stray = any(_holds_rows(c, style["delimiter"], columns) for c in cells if "\n" in c)
        fault = (
            'a quote is not closed. Put quotes around the cell, and write "" for each inside it.'
        )
        yield Row(place, cells, fault * stray)


def _holds_rows(cell: str, separator: str, columns: int) -> bool:
    """Whether two stray quotes made one cell of several rows. In prose, a space follows a comma."""
    tight = len(re.findall(rf"{re.escape(separator)}(?![ \n])", cell))
    return tight >= cell.count("\n") * (columns - 1) > 0
