"""Reading one sheet of an Excel workbook as a table."""

import io
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple
from zipfile import ZipFile

import openpyxl
from lxml import etree
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from ctrlgen.errors import InputError, unknown
from ctrlgen.files.cells import shown
from ctrlgen.files.decoding import check_size, parsing
from ctrlgen.files.header import SAMPLE, Known, find_header, has_name, under, width
from ctrlgen.files.rows import Row, SheetSource, Table, Unreadable, filled
from ctrlgen.files.xlsx import Element, Package, cells_of, row_number

Grid = dict[int, list[Any]]  # the cells of each row that is not empty, by the row's number

_NOT_CALCULATED = (
    "holds a formula with no saved value. Open the workbook in a spreadsheet, "
    "recalculate it and save it."
)


class _Sheet(NamedTuple):
    title: str
    grid: Grid
    merged: list[CellRange]
    header: int  # its row's number


def read_workbook(name: str, content: bytes, known: Known, sheet: str | None = None) -> Table:
    """The `sheet` named; or else the first visible one with a known column, or the longest."""
    with parsing(name, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        check_size(name, sum(f.file_size for f in ZipFile(io.BytesIO(content)).filelist))
        package = Package(content)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        candidates = _candidates(name, book.worksheets, sheet)
        sheets = [found for s in candidates if (found := _read_sheet(s, package, known))]
    if not sheets:
        raise InputError(f"{name} has no rows{f' on the sheet {sheet!r}' * bool(sheet)}.")
    named = (s for s in sheets if has_name(s.grid[s.header], known))
    chosen = next(named, max(sheets, key=lambda s: len(s.grid)))

    top, header = _header(chosen, known)
    for cell in header:
        if isinstance(cell, Unreadable) and filled(cell):
            raise InputError(f"{name}, row {top}: the header {cell.cause}")
    below = {number: values for number, values in chosen.grid.items() if number > top}
    size = max(map(width, [header, *below.values()]))
    columns = [str(cell) for cell in header[:size]] + [""] * (size - len(header))
    numbers = {f"row {number}": number for number in below}
    body = list(under(columns, map(Row, numbers, below.values()), ""))

    notes = [f"sheet {chosen.title!r}"] * (len(sheets) > 1 or bool(sheet))
    notes += [f"header on row {top}"] * (top > min(chosen.grid))
    if others := [repr(other.title) for other in sheets if other is not chosen]:
        notes.append(f"sheets left out, which --sheet can choose: {', '.join(others)}")
    source = SheetSource(content, chosen.title, [top, *(numbers[row.place] for row in body)])
    return Table(name, columns, lambda: iter(body), tuple(notes), source=source)


def _header(sheet: _Sheet, known: Known) -> tuple[int, list[Any]]:
    """Its last row's number, and its names. It has several rows if a known name is merged down."""
    names = sheet.grid[sheet.header]
    ends = (
        area.max_row
        for area in sheet.merged
        if area.min_row <= sheet.header <= area.max_row
        and has_name(names[area.min_col - 1 : area.min_col], known)
    )
    end = max(ends, default=sheet.header)
    numbers = [number for number in sheet.grid if sheet.header <= number <= end]
    columns = zip_longest(*(sheet.grid[number] for number in reversed(numbers)))
    return numbers[-1], [next(filter(filled, cells), "") for cells in columns]


def _candidates(name: str, sheets: Sequence[Any], wanted: str | None) -> list[Any]:
    if wanted is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if found := [s for s in sheets if s.title.strip().casefold() == wanted.strip().casefold()]:
        return [sheet for sheet in found if sheet.title == wanted] or found[:1]
    raise InputError(f"{name}: {unknown('sheet', wanted, (sheet.title for sheet in sheets))}")


def _read_sheet(sheet: Any, package: Package, known: Known) -> _Sheet | None:
    """None if it is empty."""
    sheet.reset_dimensions()  # some programs state the size wrongly, and rows would be lost
    grid = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if size := width(values := list(map(shown, cells))):
            grid[number] = values[:size]

    # When it streams a sheet's values, openpyxl tells nothing of formulas or merged cells.
    calculation = package.xml(package.workbook).find("{*}calcPr")
    is_stale = calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true")
    number, merged = 0, []
    with package.zip.open(package.sheet_part(sheet.title)) as part:
        tags = ("{*}row", "{*}mergeCell")
        for _, element in etree.iterparse(part, tag=tags, resolve_entities=False):
            if reference := element.get("ref"):
                merged.append(CellRange(reference))
            else:
                number = row_number(element, number)
                for column, formula in _uncalculated(element, is_stale):
                    _put(grid.setdefault(number, []), column, Unreadable(formula, _NOT_CALCULATED))
            element.clear()
    if not (grid := dict(sorted(grid.items()))):
        return None
    _fill_merged(grid, merged)
    header = [*grid][find_header([*grid.values()][:SAMPLE], known)]
    return _Sheet(sheet.title, grid, merged, header)


def _uncalculated(row: Element, is_stale: bool) -> Iterator[tuple[int, str]]:
    """The column and text of each formula that has no saved value.

    XlsxWriter saves 0 in place of every value, and marks the workbook as stale.
    """
    for column, cell in cells_of(row) if row.find("{*}c/{*}f") is not None else ():
        formula, value = cell.findtext("{*}f"), cell.findtext("{*}v")
        is_missing = value is None or (not value and cell.get("t") != "str")
        if formula is not None and (is_missing or (is_stale and value == "0")):
            yield column, f"={formula}"


def _fill_merged(grid: Grid, merged: Sequence[CellRange]) -> None:
    """A merged cell applies to each of its rows. Whether it applies to each column is unclear."""
    numbers, size = list(grid), max(map(len, grid.values()))
    for area in merged:
        value, *_ = grid.get(area.min_row, [])[area.min_col - 1 :] or [""]
        if not filled(value):
            continue
        corner = f"{get_column_letter(area.min_col)}{area.min_row}"
        covered = Unreadable("", f"is merged with {corner}, of another column. Unmerge them.")
        first, end = bisect_left(numbers, area.min_row), bisect_right(numbers, area.max_row)
        for number in numbers[first:end]:
            for column in range(area.min_col, min(area.max_col, size) + 1):
                _put(grid[number], column, value if column == area.min_col else covered)


def _put(values: list[Any], column: int, value: Any) -> None:
    values += [""] * (column - len(values))
    values[column - 1] = value
