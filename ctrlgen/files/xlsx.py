"""An xlsx file as a zip of XML parts, for what openpyxl does not read or cannot keep."""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl.utils import coordinate_to_tuple
from openpyxl.xml.constants import ARC_CONTENT_TYPES, REL_NS, XLSX

Element = Any  # of lxml

# What XML cannot hold, which Excel writes as _x001B_; and so text that already looks like that.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# Only those are read back: openpyxl has already undone the escape that protects "img_x1024_".
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)


def escape(text: str) -> str:
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


class Package:
    """The parts that `xml` gave are saved with any changes, and the rest are copied."""

    def __init__(self, content: bytes) -> None:
        self.zip = ZipFile(io.BytesIO(content))
        self.parsed: dict[str, Element] = {}
        (self.workbook,) = self.related("", "officeDocument").values()

    @property
    def is_plain(self) -> bool:
        """False for a template or a workbook with macros, which Excel will not open as .xlsx."""
        return any(entry.get("ContentType") == XLSX for entry in self.xml(ARC_CONTENT_TYPES))

    def xml(self, part: str) -> Element:
        if part not in self.parsed:
            parser = etree.XMLParser(resolve_entities=False)
            self.parsed[part] = etree.fromstring(self.zip.read(part), parser)
        return self.parsed[part]

    def links(self, part: str) -> Element:
        """The relationships of a part to others."""
        folder, name = posixpath.split(part)
        return self.xml(posixpath.join(folder, "_rels", f"{name}.rels"))

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of this kind that `part` links to, by the link's id."""
        folder = posixpath.dirname(part)
        return {
            link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip(
                "/"
            )
            for link in self.links(part)
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def sheet_part(self, title: str) -> str:
        sheets = self.xml(self.workbook).iterfind("{*}sheets/{*}sheet")
        link = next(s.get(f"{{{REL_NS}}}id") for s in sheets if s.get("name") == title)
        return self.related(self.workbook, "worksheet")[link]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        with ZipFile(buffer, "w", ZIP_DEFLATED) as out:
            for part in dict.fromkeys([*self.zip.namelist(), *self.parsed]):
                if (root := self.parsed.get(part)) is None:
                    out.writestr(part, self.zip.read(part))
                else:
                    out.writestr(part, etree.tostring(root, encoding="UTF-8", standalone=True))
        return buffer.getvalue()


def row_number(row: Element, previous: int) -> int:
    """A row or a cell that does not state its position follows the previous one."""
    return int(float(row.get("r", previous + 1)))


def cells_of(row: Element) -> Iterator[tuple[int, Element]]:
    """Each cell of a row, with its column's number from 1."""
    column = 0
    for cell in row.iterfind("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        yield column, cell
