"""Excel workbooks and Parquet files, whose cells have types."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

from ctrlgen.errors import InputError
from ctrlgen.files.decoding import check_size
from ctrlgen.files.header import SAMPLE, Known, find_header, has_name, under, width
from ctrlgen.files.rows import Row, Table, filled


def read_workbook(name: str, content: bytes, known: Known) -> Table:
    """The first visible sheet with a known column, or else the longest."""
    import openpyxl

    with _damage(name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        check_size(name, sum(f.file_size for f in zipfile.ZipFile(io.BytesIO(content)).filelist))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = {s.title: list(_rows(s)) for s in book.worksheets if s.sheet_state == "visible"}
    headers = {
        title: find_header([row.values for row in rows[:SAMPLE]], known)
        for title, rows in sheets.items()
        if rows
    }
    if not headers:
        raise InputError(f"{name} has no rows.")
    named = (title for title, at in headers.items() if has_name(sheets[title][at].values, known))
    title = next(named, max(headers, key=lambda title: len(sheets[title])))
    top, *body = sheets[title][headers[title] :]
    header = [str(cell) for cell in top.values]
    header += [""] * (max((len(row.values) for row in body), default=0) - len(header))
    notes = [f"sheet {title!r}"] * (len(headers) > 1)
    notes += [f"header on {top.place}"] * (headers[title] > 0)
    return Table(name, header, lambda: under(header, body, ""), tuple(notes))


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state the size wrongly, and rows would be lost
    for number, cells in enumerate(sheet.iter_rows(), 1):
        values = [_shown(cell) for cell in cells]
        if size := width(values):
            yield Row(f"row {number}", values[:size])


def _shown(cell: Any) -> Any:
    if type(cell.value) is int and set(cell.number_format) == {"0"} and cell.number_format != "0":
        return f"{cell.value:0{len(cell.number_format)}}"  # 7, displayed as 007
    return "" if cell.value is None else _plain(cell.value)


def read_parquet(name: str, content: bytes) -> Table:
    from pyarrow import BufferReader, parquet

    with _damage(name, "a Parquet file"):
        file = parquet.ParquetFile(BufferReader(content))
        check_size(name, 0, file.metadata.num_rows)

    def rows() -> Iterator[Row]:
        number = size = 0
        with _damage(name, "a Parquet file"):
            for batch in file.iter_batches(1024):
                check_size(name, size := size + batch.nbytes)
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    if any(map(filled, values := list(map(_plain, cells)))):
                        yield Row(f"row {number}", values)

    return Table(name, file.schema_arrow.names, rows)


def _plain(value: Any) -> Any:
    """As JSON could hold it."""
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value != value:  # NaN
        return None
    return value if isinstance(value, str | int | float | list | dict | None) else str(value)


@contextmanager
def _damage(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zip, XML and Arrow errors share no base class
        raise InputError(f"{name} is damaged, or is not {kind}. Save it again.") from error
