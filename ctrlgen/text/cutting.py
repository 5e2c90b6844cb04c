"""Cutting the user's own text into stretches, which are printed with the space that parted them."""

import re
from collections.abc import Iterable, Iterator

from ctrlgen.text.outline import Stretch, Unit
from ctrlgen.text.sentences import sentence_spans

Span = tuple[int, int]


def spans_of(text: str, unit: Unit, start: int = 0, end: int | None = None) -> list[Span]:
    """Of the sentences or lines of text[start:end]."""
    text = text[start:end]
    lines = (found.span() for found in re.finditer(r"\S(?:[^\r\n]*\S)?", text))
    return [(start + a, start + b) for a, b in (lines if unit == "line" else sentence_spans(text))]


def stretches_at(text: str, spans: Iterable[Span]) -> Iterator[Stretch]:
    """Each is to be written anew, at about its own length."""
    last = 0
    for start, end in spans:
        yield Stretch(text[last:start], len(text[start:end].split()), text[start:end])
        last = end
