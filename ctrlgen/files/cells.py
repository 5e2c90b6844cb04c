"""A workbook's cell as the spreadsheet shows it: 25% rather than 0.25."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.datetime import to_excel
from xlfmt import format_value

from ctrlgen.files.rows import Unreadable
from ctrlgen.files.xlsx import unescape

_BUILT_IN = {
    # These two follow the settings of the user's computer, which the file does not record.
    BUILTIN_FORMATS[14]: "yyyy-mm-dd",
    BUILTIN_FORMATS[22]: "yyyy-mm-dd h:mm",
    # openpyxl misspells these two.
    BUILTIN_FORMATS[44]: BUILTIN_FORMATS[43].replace("_(* ", '_("$"* '),
    BUILTIN_FORMATS[47]: "mm:ss.0",
}
_DATE_DOT = re.compile(r'("[^"]*"|\\.|\[[^]]*\])|\.(?!0)')


def shown(cell: Any) -> str | int | float:
    """The text of an openpyxl cell. A number with no format stays a number."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return Unreadable(value, f"holds the error {value}. Correct it.")
    code = _format_code(cell.number_format)
    if isinstance(value, str):
        return str(format_value(unescape(value), code)) if "@" in code else unescape(value)
    is_general = type(value) in (int, float) and code.lower() in ("general", "@")
    if is_general and isinstance(value, int):
        return value  # as if the column were wide enough: a barcode is not 4.0E+12
    if is_general and 1e-4 <= abs(value) < 1e15:  # outside this, Python would print an exponent
        number = float(f"{value:.15g}")  # Excel's precision
        return int(number) if number.is_integer() else number
    with suppress(ArithmeticError, ValueError):
        text = str(format_value(to_excel(value) if cell.data_type == "d" else value, code)).strip()
        if set(text) != {"#"}:  # which is how Excel shows a negative date
            return text
    return Unreadable(str(value), f"cannot be shown in its format, {code}. Choose another.")


@cache
def _format_code(code: str | None) -> str:
    code = _BUILT_IN.get(code, code) or "General"
    # xlfmt drops the dots of dd.mm.yyyy unless they are escaped.
    return _DATE_DOT.sub(lambda found: found[1] or r"\.", code) if is_date_format(code) else code
