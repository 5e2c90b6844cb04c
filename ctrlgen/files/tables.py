"""Opening any file of rows. Its suffix says what it holds; without one, its first lines do."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mode
from typing import Any

from ctrlgen.errors import InputError
from ctrlgen.files.decoding import UTF_8, read_bytes, recode
from ctrlgen.files.delimited import opening, read_delimited
from ctrlgen.files.header import Known, find_header, has_name, is_data
from ctrlgen.files.objects import read_json
from ctrlgen.files.parquet import read_parquet
from ctrlgen.files.rows import TEXT, Row, Table, filled, fold
from ctrlgen.text.terminal import print_note

__all__ = ["Row", "Table", "fold", "read_rows", "read_table", "suffix_of"]

_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*"')
_UNREAD = {b"%PDF": "a PDF", b"\xd0\xcf\x11\xe0": "an old Excel or Word file"}


def read_table(
    path: Path,
    known: Known,
    encoding: str | None = None,
    *,
    named: bool = False,
    bare: str = TEXT,
    sheet: str | None = None,
) -> Table:
    """`known` finds the header. `named` says that the user named a column, so there is a header.

    `bare` names the column of values that have none, such as the lines of plain text.
    `sheet` chooses a sheet of a workbook.
    """
    name = "standard input" if str(path) == "-" else str(path)
    content, suffix = read_bytes(path), suffix_of(path)
    if suffix == ".xlsx" or content.startswith(b"PK\x03\x04"):
        from ctrlgen.files.workbook import read_workbook  # openpyxl is slow to import

        table = read_workbook(name, content, known, sheet)
    elif sheet is not None:
        raise InputError(f"{name} is not a workbook, and has no sheets. Leave out --sheet.")
    elif suffix == ".parquet" or content[:4] == content[-4:] == b"PAR1":
        table = read_parquet(name, content)
    elif kind := _UNREAD.get(content[:4]):
        raise InputError(f"{name} is {kind}. Save it as text, CSV or xlsx.")
    else:
        content, encoding = recode(content, name, encoding)
        table = _text_table(name, content, suffix, known, named, bare)
        if codecs.lookup(encoding).name != codecs.lookup(UTF_8).name:
            table = replace(table, notes=(*table.notes, f"--encoding {encoding}"))
    if not any(table.all_rows()):
        raise InputError(f"{name} has no rows{' under its header' * bool(table.columns[1:])}.")
    return table


def read_rows(
    path: Path, known: Known, encoding: str | None = None, sheet: str | None = None
) -> list[tuple[str, list[tuple[str, Any]]]]:
    """A small file's rows: where each is, and its filled cells by column. Says what it read."""
    table = read_table(path, known, encoding, sheet=sheet)
    rows = [
        (table.where(row), [c for c in zip(table.columns, row.values, strict=True) if filled(c[1])])
        for row in table
    ]
    print_note(table.summary(len(rows)))
    return rows


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _text_table(
    name: str, content: bytes, suffix: str, known: Known, named: bool, bare: str
) -> Table:
    if suffix in (".csv", ".tsv", ".tab"):
        return read_delimited(name, content, known, tabs=suffix != ".csv")
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(content):
        return read_json(name, content, suffix in (".jsonl", ".ndjson"), bare)
    if _has_header(content, known, named):
        return read_delimited(name, content, known)

    def rows() -> Iterator[Row]:
        lines = enumerate(map(bytes.decode, io.BytesIO(content)), 1)
        return (Row(f"line {i}", [line.rstrip("\n")]) for i, line in lines if filled(line))

    return Table(name, [bare], rows, plain=True)


def _has_header(content: bytes, known: Known, named: bool) -> bool:
    """The test is strict, since prose has commas too, and may use a column's name as a word."""
    if not (rows := [line.cells for line in opening(content)]):
        return False
    at = find_header(rows, known)
    header = rows[at]
    if not has_name(header, known) or (len(header) == 1 and at > 0):
        return False
    shaped = len(header) == 1 or mode(map(len, rows[at + 1 :] or [header])) > 1
    return named or (shaped and not any(map(is_data, header)))
