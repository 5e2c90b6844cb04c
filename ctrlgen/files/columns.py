"""Finding the text, and its labels, in a corpus file."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ctrlgen.errors import InputError, quoted, unknown
from ctrlgen.files.header import is_data, is_sentence
from ctrlgen.files.rows import TEXT, Row, Table, Unreadable, filled, fold
from ctrlgen.files.tables import read_table, suffix_of

_USUAL_NAMES = (TEXT, "sentence")
_PROSE_WORDS = 3  # a column whose cells average this many words may be the text
_SAMPLE = 2000  # rows that show which columns are prose


class Labelled(NamedTuple):
    where: str
    values: list[Any]  # the whole row
    text: str  # empty where the row has only other cells
    labels: dict[str, str]  # by column, as the caller spelt it. Empty cells are left out


class TextFile:
    """The texts in `column`; by default, in the only column that could hold them."""

    def __init__(
        self,
        path: Path,
        column: str | None = None,
        labels: Sequence[str] = (),
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        wanted = (fold(column),) if column else _USUAL_NAMES
        known, named = {*wanted, *map(fold, labels)}, bool(column or labels)
        self.table = table = read_table(
            path, known.__contains__, encoding, named=named, sheet=sheet
        )
        if suffix_of(path) == ".txt" and not (named or table.plain):
            raise InputError(
                f"{path} starts like a table, with the columns {', '.join(table.columns)}. "
                "To read it as one, pass --column and the name of the text's."
            )
        self.labels = {name: place_of(table, name) for name in labels}
        self.column = place_of(table, column) if column else self._likely_column()
        self.rows = self.blank = 0  # counted as they are read
        self.is_read = False

    def __iter__(self) -> Iterator[Labelled]:
        self.rows = self.blank = 0
        for row in self.table:
            labels = {n: v for n, i in self.labels.items() if (v := self.cell(row, i))}
            text = self.cell(row, self.column)
            self.rows += 1
            self.blank += not text
            yield Labelled(self.table.where(row), row.values, text, labels)
        self.is_read = True

    def texts(self) -> Iterator[str]:
        return (item.text for item in self if item.text)

    def summary(self) -> str:
        """What was read, once it `is_read`."""
        column = [f"column {quoted(self.table.columns[self.column])}"] * (not self.table.plain)
        blank = [f"{self.blank:,} with no text"] * bool(self.blank)
        return self.table.summary(self.rows, *column, *blank)

    def cell(self, row: Row, column: int) -> str:
        value = row.values[column]
        if isinstance(value, Unreadable) and filled(value):
            name = quoted(self.table.columns[column])
            raise InputError(f"{self.table.where(row)}: the cell under {name} {value.cause}")
        if isinstance(value, list) and all(isinstance(v, str) and " " not in v for v in value):
            return " ".join(value)  # tokens, or their tags
        if isinstance(value, list | dict):
            raise InputError(
                f"{self.table.where(row)}: {self.table.columns[column]} holds nested data, "
                "not one text. Give each text a row or an object of its own."
            )
        return "" if value is None else str(value).strip()

    def _likely_column(self) -> int:
        table = self.table
        free = {i: name for i, name in enumerate(table.columns) if i not in self.labels.values()}
        if usual := [name for name in _USUAL_NAMES if name in map(fold, free.values())]:
            return place_of(table, usual[0])
        if not free:
            raise InputError(f"{table.name} has no column of text beside its labels. Add one.")
        sample = list(islice(table, _SAMPLE))
        cells = {i: [str(r.values[i]) for r in sample if filled(r.values[i])] for i in free}
        words = {i: len(" ".join(found).split()) / len(sample) for i, found in cells.items()}
        worded = [i for i in free if any(map(str.isalpha, "".join(cells[i])))]
        # Short texts differ from row to row, as labels do not.
        varied = [i for i in worded if len(set(cells[i])) > len(cells[i]) / 2 or len(free) == 1]
        prose = [i for i in worded if words[i] >= _PROSE_WORDS] or varied
        if not prose:
            raise InputError(f"{table.name}: no column holds texts. Add them, or pass --column.")
        _require_header(table, [free[i] for i in prose])
        if len(prose) > 1:
            listing = ", ".join(free[i] for i in prose)
            raise InputError(
                f"{table.name}: which column is the text? Pass --column, one of: {listing}."
            )
        return prose[0]


def place_of(table: Table, name: str) -> int:
    """The one column that the user means by `name`."""
    alike = [i for i, column in enumerate(table.columns) if fold(column) == fold(name)]
    found = [i for i in alike if table.columns[i] == name] or alike
    if not found:
        raise InputError(f"{table.name}: {unknown('column', name, filter(None, table.columns))}")
    if len(found) > 1:
        raise InputError(f"{table.name} has {len(found)} columns named {quoted(name)}. Rename one.")
    return found[0]


def _require_header(table: Table, prose: Sequence[str]) -> None:
    """Refuse a first row that is one of the texts, which would be lost as the column's name."""
    numbered = is_data(table.columns[0])
    for name in table.columns:
        if is_sentence(name) or (numbered and name in prose and len(name.split()) > 1):
            raise InputError(
                f"{table.name} needs a header, and {quoted(name)} reads like one of its texts. "
                "Add a first row of names; or, if it has one, pass --column with the text's."
            )
