"""Showing users' text on a terminal, which would obey any escape sequence in it."""

import re
import sys
from collections.abc import Iterable
from typing import Any, TextIO

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    r"""With control characters spelt out, as in \x1b. Tabs and line feeds stay."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


class Printable:
    """A stream that is given only `printable` text, whoever writes to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def print_styled(parts: Iterable[tuple[str, str]], stream: TextIO) -> None:
    """One line of texts, each in a style of rich. Only the styles' own escapes get through."""
    from rich.console import Console
    from rich.text import Text

    file = stream._stream if isinstance(stream, Printable) else stream
    line = Text.assemble(*((printable(text), style) for text, style in parts))
    Console(file=file, force_terminal=True, soft_wrap=True).print(line)


def print_note(message: str) -> None:
    """A note for the user, on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
