"""HTML in which a string is always text: only `tag` and `joined` make markup."""

from collections.abc import Iterable
from html import escape

from ctrlgen.text.terminal import printable


class Markup(str):
    """HTML whose texts are already escaped."""


def tag(name: str, /, *children: str, kind: str = "", **attributes: str) -> Markup:
    """An element of the CSS class `kind`."""
    given = {"class": kind, **attributes}.items()
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in given if value)
    return Markup(f"<{name}{pairs}>{joined(children)}</{name}>")


def joined(children: Iterable[str]) -> Markup:
    return Markup("".join(c if isinstance(c, Markup) else escape(printable(c)) for c in children))
