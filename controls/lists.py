"""Lists as people type them. A backslash makes a separator the character itself."""

import re
from collections.abc import Iterable

BARS = "|"
COMMAS = ",;\n\r\v\f\x85\u2028\u2029"  # commas, semicolons and line breaks
_QUOTES = '"“”'
_QUOTED = rf"[{_QUOTES}][^{_QUOTES}]+[{_QUOTES}]"


def split_list(text: str, separators: str, quoting: bool = False) -> list[str]:
    """With `quoting`, an item in double quotes may hold separators, and keeps its quotes."""
    bare = rf"(?:\\[{separators}]|[^{separators}])+"
    quoted = rf"\s*{_QUOTED}\s*?(?![^{separators}])|" * quoting
    items = re.findall(quoted + bare, text)
    items = [" ".join(re.sub(rf"\\([{separators}])", r"\1", item).split()) for item in items]
    return list(filter(None, items))


def join_list(items: Iterable[str], separators: str) -> str:
    escaped = (re.sub(f"[{separators}]", r"\\\g<0>", item) for item in items)
    return separators[0].join(item + " " * item.endswith("\\") for item in escaped).rstrip(" ")


def unquoted(item: str) -> str | None:
    """What stands between an item's double quotes, if it has them."""
    return item[1:-1].strip() if re.fullmatch(_QUOTED, item) else None
