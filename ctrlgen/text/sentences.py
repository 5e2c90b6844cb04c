"""Splitting a text into sentences, by the English rules of Wikimedia's sentencex.

The full stop of an abbreviation, an initial or a decimal does not end a sentence, nor does one
inside quotes or brackets. An empty line does.
"""

import re

from sentencex import get_sentence_boundaries

# sentencex panics on a non-ASCII space before a full stop, and cannot take a lone surrogate.
_UNSAFE = re.compile(r"[^\S\n\r]|[\ud800-\udfff]")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence's start and end in `text`. Only white space lies outside them."""
    safe = _UNSAFE.sub(lambda found: " " if found[0].isspace() else "_", text)
    spans = []
    for found in get_sentence_boundaries("en", safe):
        start, end = found["start_index"], found["end_index"]
        if sentence := text[start:end].strip():
            start = text.index(sentence, start)
            spans.append((start, start + len(sentence)))
    return spans


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
