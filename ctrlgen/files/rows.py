"""What every kind of file is read into."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from ctrlgen.errors import InputError
from ctrlgen.text.terminal import counted

TEXT = "text"


class Row(NamedTuple):
    place: str  # such as "line 7"
    values: list[Any]  # one a column: text, or in a typed format a number, a list, None…
    fault: str = ""  # why its values cannot be trusted


class Unreadable(str):
    """A workbook's cell that can be carried through, but not used as a control, text or label."""

    cause: str  # completes "the cell …", with the fix

    def __new__(cls, text: str, cause: str) -> Self:
        cell = super().__new__(cls, text)
        cell.cause = cause
        return cell


class SheetSource(NamedTuple):
    """Where a table lies in its workbook."""

    content: bytes  # the whole file
    title: str
    rows: list[int]  # the number of the header's row, and then of each row of the table


@dataclass(frozen=True)
class Table:
    """Iterating gives the rows that are not empty. Those of a text file are parsed on demand."""

    name: str
    columns: list[str]  # as the file spells them: they may be blank, or repeat
    all_rows: Callable[[], Iterator[Row]]  # the faulty ones too, for a caller that lists them
    notes: tuple[str, ...] = ()  # whatever the user might not expect of how it was read
    plain: bool = False  # a file of lines, with no header
    source: SheetSource | None = None

    def __iter__(self) -> Iterator[Row]:
        for row in self.all_rows():
            if row.fault:
                raise InputError(f"{self.where(row)}: {row.fault}")
            yield row

    def where(self, row: Row) -> str:
        return f"{self.name}, {row.place}"

    def summary(self, rows: int, *notes: str) -> str:
        details = "; ".join([*notes, *self.notes])
        return f"Read {counted(rows, 'row')} of {self.name}{f' ({details})' * bool(details)}."


def fold(name: str) -> str:
    """A column's name as it is compared."""
    return " ".join(name.replace("_", " ").split()).casefold()


def filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value is not None
