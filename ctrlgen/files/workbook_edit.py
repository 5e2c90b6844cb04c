"""Adding columns or a sheet of text to a user's workbook.

It edits the XML, since saving with openpyxl would lose the values of formulas, charts and images.
"""

import posixpath
from collections.abc import Iterable, Sequence
from copy import deepcopy
from itertools import count

from lxml import etree
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_CONTENT_TYPES, REL_NS, SHEET_MAIN_NS, WORKSHEET_TYPE, XML_NS

from ctrlgen.files.export import free_names
from ctrlgen.files.rows import SheetSource
from ctrlgen.files.xlsx import Element, Package, cells_of, escape, row_number

_TEXT_FORMAT = "49"  # the built-in "@", under which a cell stays text when it is edited


class WorkbookEditor:
    def __init__(self, source: SheetSource) -> None:
        self.package, self.numbers = Package(source.content), source.rows
        self.part = self.package.sheet_part(source.title)
        self.sheet = self.package.xml(self.part)
        self.rows, number = {}, 0
        for row in self.sheet.iterfind("{*}sheetData/{*}row"):
            self.rows[number := row_number(row, number)] = row
        self.last_column = self._last_column()

    def _last_column(self) -> int:
        """The last that is in use from the header down, if only by a formula or a merged cell."""
        top = self.numbers[0]
        rows = (row for number, row in self.rows.items() if number >= top)
        merged = (CellRange(area.get("ref")) for area in self.sheet.iter("{*}mergeCell"))
        return max(
            [column for row in rows for column, cell in cells_of(row) if len(cell)]
            + [area.max_col for area in merged if area.max_row >= top]
        )

    def add_columns(self, names: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """To the right of the table. `rows` has an item for each of the table's rows."""
        first, text_style = self.last_column + 1, self._text_style()
        for number, texts in zip(self.numbers, [names, *rows], strict=True):
            row = self.rows[number]
            cells = dict(cells_of(row))
            left = [cell for column, cell in cells.items() if column < first]
            style = left[-1].get("s") if number == self.numbers[0] else text_style
            cells |= {column: _cell(row, text, style) for column, text in enumerate(texts, first)}
            _set_cells(row, number, cells)
        for dimension in self.sheet.iterfind("{*}dimension"):
            right = max(column for row in self.rows.values() for column, _ in cells_of(row))
            dimension.set("ref", CellRange(None, 1, 1, right, max(self.rows)).coord)
        self._widen_ranges(names)

    def _widen_ranges(self, names: Sequence[str]) -> None:
        """Take the new columns into the table and its filter, so that sorting moves them too."""
        has_tables = self.sheet.find("{*}tableParts/{*}tablePart") is not None
        parts = self.package.related(self.part, "table").values() if has_tables else ()
        tables = [self.package.xml(part) for part in parts]
        filters = [
            found for root in (self.sheet, *tables) for found in root.findall("{*}autoFilter")
        ]
        for element in (*tables, *filters):
            left, top, right, bottom = range_boundaries(element.get("ref", "A:A"))
            if (top, right) != (self.numbers[0], self.last_column):
                continue
            element.set("ref", CellRange(None, left, top, right + len(names), bottom).coord)
            for columns in element.iterfind("{*}tableColumns"):
                for i, name in enumerate(names, max(int(c.get("id")) for c in columns) + 1):
                    _append(columns, "tableColumn", id=str(i), name=name)
                columns.set("count", str(len(columns)))

    def free_title(self, wanted: str) -> str:
        sheets = self.package.xml(self.package.workbook).find("{*}sheets")
        return free_names((sheet.get("name") for sheet in sheets), [wanted])[0]

    def add_sheet(self, title: str, rows: Iterable[Sequence[str]]) -> None:
        """After the others."""
        package, style = self.package, self._text_style()
        folder, taken = posixpath.dirname(package.workbook), set(package.zip.namelist())
        targets = (f"worksheets/sheet{i}.xml" for i in count(1))
        target = next(name for name in targets if posixpath.join(folder, name) not in taken)
        part = posixpath.join(folder, target)

        package.parsed[part] = etree.XML(f'<worksheet xmlns="{SHEET_MAIN_NS}"/>')
        data = _append(package.parsed[part], "sheetData")
        for number, texts in enumerate(rows, 1):
            row = _append(data, "row")
            _set_cells(row, number, {i: _cell(row, text, style) for i, text in enumerate(texts, 1)})

        types, links = package.xml(ARC_CONTENT_TYPES), package.links(package.workbook)
        (link,) = free_names((link.get("Id") for link in links), ["rIdAdded"])
        _append(types, "Override", PartName=f"/{part}", ContentType=WORKSHEET_TYPE)
        _append(links, "Relationship", Id=link, Type=f"{REL_NS}/worksheet", Target=target)
        sheets = package.xml(package.workbook).find("{*}sheets")
        number = max(int(sheet.get("sheetId")) for sheet in sheets) + 1
        _append(sheets, "sheet", name=title, sheetId=str(number)).set(f"{{{REL_NS}}}id", link)

    def _text_style(self) -> str | None:
        """The index of a new style: the workbook's default one, formatted as text."""
        for part in self.package.related(self.package.workbook, "styles").values():
            for styles in self.package.xml(part).iterfind("{*}cellXfs[{*}xf]"):
                styles.append(style := deepcopy(styles[0]))
                style.attrib.update({"numFmtId": _TEXT_FORMAT, "applyNumberFormat": "1"})
                styles.set("count", str(len(styles)))
                return str(len(styles) - 1)
        return None


def _cell(row: Element, text: str, style: str | None) -> Element:
    cell = _append(row, "c", s=style or "0")
    if text:
        cell.set("t", "inlineStr")
        content = _append(_append(cell, "is"), "t")
        content.set(f"{{{XML_NS}}}space", "preserve")
        content.text = escape(text)
    return cell


def _set_cells(row: Element, number: int, cells: dict[int, Element]) -> None:
    for column, cell in cells.items():
        cell.set("r", f"{get_column_letter(column)}{number}")
    row[:] = [*(cells[column] for column in sorted(cells)), *row.findall("{*}extLst")]
    row.set("r", str(number))
    row.attrib.pop("spans", None)  # an optional hint of which columns it has


def _append(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)
