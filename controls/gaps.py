"""A text with gaps as the stretches of a passage: those that stay, and those that are written."""

import re
from collections.abc import Iterator

from ctrlgen.text.cutting import Span, spans_of, stretches_at
from ctrlgen.text.outline import Stretch, Unit

GAP = re.compile(r"_{3,}")
SENTENCE_END = re.compile(r"[.!?][\"'”’)]*\s*$")
GAP_WORDS = 4  # about how many go into a gap within a sentence


def is_between_sentences(left: str, right: str) -> bool:
    return bool(SENTENCE_END.search(left)) and right.lstrip().lstrip("\"'“‘(")[:1].isupper()


def stretches_of(text: str, unit: Unit) -> Iterator[Stretch]:
    """A gap that is a whole sentence or line is free. After a closing gap, more may follow."""
    for stretch in stretches_at(text, _spans(text, unit)):
        if GAP.fullmatch(stretch.source):
            yield Stretch(stretch.separator, 1)
        else:
            kept, gaps = GAP.subn("", stretch.source)
            yield stretch._replace(words=GAP_WORDS * gaps, kept=kept)
    if text.endswith("___") and not GAP.fullmatch(stretch.source):
        yield Stretch("\n" if unit == "line" else " ", 0)


def _spans(text: str, unit: Unit) -> Iterator[Span]:
    last = 0
    for gap in GAP.finditer(text) if unit == "sentence" else ():
        if is_between_sentences(text[: gap.start()] or ".", text[gap.end() :] or "A"):
            yield from [*spans_of(text, unit, last, gap.start()), gap.span()]
            last = gap.end()
    yield from spans_of(text, unit, last)
