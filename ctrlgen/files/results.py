"""A user's table, written back with columns of results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ctrlgen.files import export
from ctrlgen.files.atomic import write_atomically
from ctrlgen.files.rows import Table
from ctrlgen.text.terminal import print_note

NEW_SHEET = "texts"


class ResultTable:
    """From xlsx to xlsx it is the user's own workbook, and otherwise a plain table of text."""

    def __init__(self, path: Path, table: Table, names: Sequence[str], repeats: int = 1) -> None:
        """`names` are the new columns, and each row has up to `repeats` results.

        Refuses what would not fit, and says what the user may not expect, before any work is done.
        """
        self.path, self.columns = path, table.columns
        self.names = export.free_names(table.columns, names)
        self.rows = [row.values for row in table.all_rows()]
        export.check_fits(path, [self.columns + self.names, *self.rows], repeats)
        self.editor, self.new_sheet = None, ""
        if not (table.source and path.suffix.lower() == ".xlsx"):
            return
        from ctrlgen.files.workbook_edit import WorkbookEditor  # openpyxl is slow to import

        editor = WorkbookEditor(table.source)
        if not editor.package.is_plain:
            print_note(
                f"{table.name} has macros or is a template, which an .xlsx file cannot be. "
                f"{path} will be a plain table, with each cell as it is shown."
            )
            return
        self.editor = editor
        if repeats > 1 or editor.last_column + len(names) > export.SHEET_COLUMNS:
            self.new_sheet = editor.free_title(NEW_SHEET)
            print_note(f"The results will be on a new sheet of {path}, {self.new_sheet!r}.")

    def write(self, results: Sequence[Sequence[Sequence[Any]]]) -> None:
        """Each row has one result or more, and each result has a value for each new column."""
        rows = (
            [*values, *result]
            for values, found in zip(self.rows, results, strict=True)
            for result in found
        )
        if not self.editor:
            return export.write_table(self.path, self.columns + self.names, rows)
        if self.new_sheet:
            self.editor.add_sheet(self.new_sheet, map(_texts, [self.columns + self.names, *rows]))
        else:
            self.editor.add_columns(self.names, (_texts(result) for (result,) in results))
        write_atomically({self.path: self.editor.package.to_bytes()})


def _texts(values: Sequence[Any]) -> list[str]:
    return list(map(export.as_text, values))
