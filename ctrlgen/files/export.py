"""Writing rows as a file that a spreadsheet opens safely: no cell of it can run as a formula."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, count, pairwise
from pathlib import Path
from typing import Any

from ctrlgen.errors import InputError
from ctrlgen.files.atomic import check_writable, write_atomically
from ctrlgen.text.terminal import printable

TABLES = (".csv", ".tsv", ".xlsx")
SUFFIXES = (*TABLES, ".jsonl", ".txt")
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767  # Excel's limits

_FORMULA = re.compile(r"\s*[-+=@－＋＝＠]\s*\S")
_NUMBER = re.compile(r"\s*[-+]\d[\d.,]*(e[-+]?\d+)?%?\s*", re.IGNORECASE)

Rows = Iterable[Sequence[Any]]


def check_destination(path: Path, overwrite: bool, source: Path | None = None) -> None:
    """Refuse, before any work is done, what `write_table` or `write_lines` should not be given."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out {path} must end in one of {', '.join(SUFFIXES)}.")
    check_free(path, overwrite, source)


def check_free(path: Path, overwrite: bool, source: Path | None = None) -> None:
    """Refuse an output that cannot be written, that is the `source`, or that exists."""
    check_writable(path)
    if path.exists() and source and source.exists() and path.samefile(source):
        raise InputError(f"{path} is the file that is read. Choose another --out.")
    if (path.exists() or path.is_symlink()) and not overwrite:
        raise InputError(f"{path} exists. Choose another --out, or pass --overwrite.")


def check_fits(path: Path, rows: Sequence[Sequence[Any]], repeats: int = 1) -> None:
    """Refuse rows that a workbook would cut short, if each is written `repeats` times."""
    if path.suffix.lower() == ".xlsx" and (
        len(rows) * repeats >= SHEET_ROWS
        or any(len(row) > SHEET_COLUMNS for row in rows)
        or any(len(_for_xml(cell)) > CELL_CHARACTERS for row in rows for cell in row)
    ):
        raise InputError(
            f"a sheet holds {SHEET_ROWS:,} rows and {CELL_CHARACTERS:,} characters a cell, and "
            f"{path} would need more. Write a .csv instead."
        )


def free_names(taken: Iterable[str], wanted: Iterable[str]) -> list[str]:
    """The `wanted` names, each with a suffix such as _2 if a column already has it."""
    used, names = {name.strip().casefold() for name in taken}, []
    for name in wanted:
        options = chain([name], (f"{name}_{i}" for i in count(2)))
        names.append(next(option for option in options if option.strip().casefold() not in used))
        used.add(names[-1].strip().casefold())
    return names


def write_table(path: Path, columns: Sequence[str], rows: Rows) -> None:
    """As CSV, TSV or xlsx, by the suffix."""
    suffix, grid = path.suffix.lower(), chain([columns], rows)
    content = _workbook(grid) if suffix == ".xlsx" else _delimited(grid, suffix == ".tsv")
    write_atomically({path: content})


def write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """As JSON Lines; or as text, with an empty line around each `text` that has several lines."""
    if path.suffix.lower() == ".jsonl":
        lines = (json.dumps(record, default=str) for record in records)
    else:
        texts = [as_text(record["text"]).splitlines() or [""] for record in records]
        lines = (
            "\n" * (bool(last) and max(len(last), len(text)) > 1) + printable("\n".join(text))
            for last, text in pairwise([[], *texts])
        )
    write_atomically({path: "".join(f"{line}\n" for line in lines)})


def _delimited(rows: Rows, tabs: bool) -> bytes:
    buffer = io.StringIO()
    writer = csv.writer(buffer, csv.excel_tab if tabs else csv.excel)
    writer.writerows([_not_a_formula(as_text(cell)) for cell in row] for row in rows)
    return buffer.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _not_a_formula(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _workbook(rows: Rows) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, buffer = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, _for_xml(value) or None) for value in row]
        for cell in cells:
            cell.data_type, cell.number_format = "s", "@"  # text now, and still when edited
        sheet.append(cells)
    book.save(buffer)
    return buffer.getvalue()


def _for_xml(value: Any) -> str:
    from ctrlgen.files.xlsx import escape  # openpyxl is slow to import

    return escape(as_text(value))


def as_text(value: Any) -> str:
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False, default=str)
    return value.encode(errors="backslashreplace").decode()  # JSON may hold half a character
