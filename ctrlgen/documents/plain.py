"""The cells of plain text, whose paragraphs may be wrapped by hand."""

import re
from collections.abc import Iterator

from ctrlgen.documents.cells import Cell, Kind, cells_of

FULL = 0.8  # a line was wrapped if its next word would take it past this share of the longest
_LINE = re.compile(
    r"(?P<indent>[^\S\r\n]*(?:>[^\S\r\n]*)*)(?P<bullet>(?:[-*•]|\d{1,3}[.)])[ \t]+)?"
    r"(?P<words>[^\r\n]*)(?P<end>\r\n?|\n|\Z)"
)


def read_plain(source: str) -> Iterator[list[Cell]]:
    """A line with no letter or digit, such as an empty one, ends a paragraph."""
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(source):
        if any(map(str.isalnum, line["words"])):
            lines.append(line)
        else:  # the last match is empty, so this ends the last paragraph too
            yield [*_paragraph(lines), Cell(Kind.BREAK, line[0])]
            lines = []


def _paragraph(lines: list[re.Match[str]]) -> Iterator[Cell]:
    """A sentence goes on over a line break if the line is full, or the next opens in lower case."""
    width = max((len(line[0]) for line in lines), default=0)
    last, gap = "", ""
    for line in lines:
        words = line["words"].rstrip()
        runs_on = words.lstrip()[0].islower() or len(last) + len(words.split()[0]) > FULL * width
        gap += line["indent"] + (line["bullet"] or "")
        is_wrapped = last and runs_on and not line["bullet"]
        yield Cell(Kind.SPACE, gap, " ") if is_wrapped else Cell(Kind.BREAK, gap)
        yield from cells_of(words)
        last, gap = line[0], line["words"][len(words) :] + line["end"]
    yield Cell(Kind.BREAK, gap)
