"""A document as cells: words, spaces and markup, whose sources in order are the document again."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from ctrlgen.text.words import plainer


class Kind(Enum):
    WORD = auto()  # or a punctuation mark
    SPACE = auto()  # with any line break, and the indent or ">" that follows it
    OPEN = auto()  # markup that belongs to the next word
    CLOSE = auto()  # markup that belongs to the last word
    LINK = auto()  # it is read, and never changed
    CODE = auto()  # it counts as one word, and is neither read nor changed
    BREAK = auto()  # all that is not prose. No sentence crosses it
    HEADING = auto()  # a break that opens a heading


class Cell(NamedTuple):
    kind: Kind
    source: str
    text: str = ""  # what a reader sees

    @property
    def is_fixed(self) -> bool:
        """Whether a rewrite must keep it. Of markup, only emphasis may go, with its words."""
        is_markup = self.kind in (Kind.OPEN, Kind.CLOSE)
        return self.kind in (Kind.LINK, Kind.CODE) or (is_markup and self.source[0] not in "*_")

    @property
    def breaks_line(self) -> bool:
        return "\n" in self.source or "\r" in self.source


# Gives the cells of each top-level block. Read again by itself, a block has the same cells.
Reader = Callable[[str], Iterator[list[Cell]]]

# A word or a mark, with any accents that are typed apart, soft hyphens and joiners.
WORD = r"(?:[^\W_]+(?:[\u00ad\u0300-\u036f]+[^\W_]*|['’][^\W_]+)*|\S[\u200d\ufe0f]*)"
# Code that has no markup: a URL, an address, a template's field, an identifier, a file's path.
_CODE = (
    r"(?:[a-z]{2,9}://|www\.)[^\s<>]*[^\s<>.,;:!?'\"’”)\]]|[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|\{[{%][^\n]{0,200}?[%}]\}|\{[^{}\s]+\}|[^\W_]+(?:_+[^\W_]+)+"
    r"|(?:[\w.~-]{0,64}/){1,16}[\w-]+\.[a-z]\w*"
)
_PLAIN = re.compile(rf"(?P<space>\s+)|(?P<code>{_CODE}|`[^`\n]+`)|{WORD}")
_ESCAPED = re.compile(
    rf"(?P<space>\s+)|(?P<code>{_CODE})|(?P<escape>\\[!-/:-@[-`{{-~]|&#?\w+;)|{WORD}"
)


def cells_of(source: str, escapes: bool = False) -> Iterator[Cell]:
    """Of text with no markup but, with `escapes`, Markdown's backslashes and entities."""
    for found in (_ESCAPED if escapes else _PLAIN).finditer(source):
        if found.lastgroup == "code":
            yield Cell(Kind.CODE, found[0])
            continue
        text = html.unescape(found[0].removeprefix("\\")) if found.lastgroup else found[0]
        yield Cell(Kind.SPACE, found[0], " ") if text.isspace() else Cell(Kind.WORD, found[0], text)


def source_of(cells: Iterable[Cell]) -> str:
    return "".join(cell.source for cell in cells)


def text_of(cells: Iterable[Cell]) -> str:
    return re.sub(" +", " ", "".join(cell.text for cell in cells))


def contents(cells: Iterable[Cell]) -> Iterator[str]:
    """Each character of their words, and each fixed cell."""
    for cell in cells:
        if cell.is_fixed:
            yield cell.source
        elif cell.kind is Kind.WORD:
            yield from plainer(cell.text)
