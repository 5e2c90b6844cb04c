"""Building HTML safely: every string is escaped, unless `tag` or `joined` made it."""

from collections.abc import Iterable
from html import escape

from ctrlgen.text.terminal import printable


class Markup(str):
    """HTML whose texts are already escaped."""


def tag(name: str, /, *children: str, kind: str = "", **attributes: str) -> Markup:
    """An element of the CSS class `kind`. Write an attribute such as aria-label as `aria_label`."""
    given = {"class": kind} | {key.replace("_", "-"): value for key, value in attributes.items()}
    pairs = "".join(f' {key}="{escape(value)}"' for key, value in given.items() if value)
    return Markup(f"<{name}{pairs}>{joined(children)}</{name}>")


def joined(children: Iterable[str]) -> Markup:
    return Markup("".join(c if isinstance(c, Markup) else escape(printable(c)) for c in children))
