"""The sentences among a block's cells, as the controls and the writer read them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, cycle, pairwise

from ctrlgen.documents.cells import Cell, Kind, text_of
from ctrlgen.text.sentences import sentence_spans

# In turn, these stand for a sentence's pieces of code. Each is a word of one syllable.
STAND_INS = tuple(f"`{letter}`" for letter in "XYZQJKVBCDFGHLMNPRST")
_QUOTATION = re.compile('["“]([^"“”]*)["”]')


@dataclass(frozen=True, eq=False)
class Sentence:
    block: Sequence[Cell]
    start: int  # its cells are block[start:end]
    end: int
    line: int  # of the document, from 1
    is_heading: bool

    @cached_property
    def cells(self) -> list[Cell]:
        names, own = cycle(STAND_INS), self.block[self.start : self.end]
        return [c._replace(text=next(names)) if c.kind is Kind.CODE else c for c in own]

    @cached_property
    def text(self) -> str:
        """On one line, with no markup, and with stand-ins for code."""
        return text_of(self.cells)


def sentences_of(block: Sequence[Cell], line: int) -> Iterator[Sentence]:
    """`line` is the one that the block starts on."""
    breaks = [i for i, cell in enumerate(block) if cell.kind in (Kind.BREAK, Kind.HEADING)]
    counted = 0
    for opening, closing in pairwise([*breaks, len(block)]):
        for start, end in _spans(block, opening + 1, closing):
            line, counted = line + line_breaks(block[counted:start]), start
            if any(cell.text[:1].isalpha() for cell in block[start:end]):
                yield Sentence(block, start, end, line, block[opening].kind is Kind.HEADING)


def line_breaks(cells: Sequence[Cell]) -> int:
    source = "".join([cell.source for cell in cells])
    return source.count("\n") + source.count("\r") - source.count("\r\n")


def _spans(block: Sequence[Cell], first: int, last: int) -> Iterator[tuple[int, int]]:
    """Each with the markup that opens before it, and that closes after it."""
    texts = list(map(_masked, block[first:last]))
    offsets = list(accumulate(map(len, texts), initial=0))
    done = first
    for a, b in _within_quotations("".join(texts)):
        start, end = first + bisect_right(offsets, a) - 1, first + bisect_left(offsets, b)
        while start > done and block[start - 1].kind is Kind.OPEN:
            start -= 1
        while end < last and block[end].kind is Kind.CLOSE:
            end += 1
        yield max(start, done), (done := end)


def _within_quotations(text: str) -> Iterator[tuple[int, int]]:
    """The splitter takes a whole quotation for one sentence, however many it has."""
    for start, end in sentence_spans(text):
        quoted = _QUOTATION.fullmatch(text, start, end)
        if quoted and len(inner := sentence_spans(quoted[1])) > 1:
            yield from ((start + 1 + a, start + 1 + b) for a, b in inner)
        else:
            yield start, end


def _masked(cell: Cell) -> str:
    """To the splitter, code or a link is one word, which may open a sentence."""
    if cell.kind not in (Kind.CODE, Kind.LINK):
        return cell.text
    return "Word" + cell.text[-1:] * cell.text.endswith((".", "!", "?"))
