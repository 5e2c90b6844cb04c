"""Splitting a text into sentences, by the English rules of Wikimedia's sentencex.

The full stop of an abbreviation, an initial or a decimal does not end a sentence, nor does one
inside quotes or brackets. An empty line does, as does the bracket that closes a whole sentence.
"""

import re
from collections.abc import Iterator

from sentencex import get_sentence_boundaries

# sentencex panics on a non-ASCII space before a full stop, and cannot take a lone surrogate.
_UNSAFE = re.compile(r"[^\S\n\r]|[\ud800-\udfff]")
_ASIDE = re.compile(r"""(?:\(([^()]*)\)|\[([^][]*)\])\s+(?=[("'“‘[]*(\w+))""")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence's start and end in `text`. Only white space lies outside them."""
    safe = _UNSAFE.sub(lambda found: " " if found[0].isspace() else "_", text)
    return [part for span in _spans(safe) for part in _after_asides(safe, *span)]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for found in get_sentence_boundaries("en", text):
        start, end = found["start_index"], found["end_index"]
        if sentence := text[start:end].strip():
            start = text.index(sentence, start)
            yield start, start + len(sentence)


def _after_asides(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """sentencex takes "(A sentence.) Next" for one sentence."""
    while aside := _ASIDE.match(text, start, end):
        inner = aside[1] or aside[2] or ""
        is_whole = " " in inner or len(inner) > 4  # and not a list's label, such as "(iv.)"
        ends = (last for _, last in _spans(f"{inner} {aside[3]}"))
        if not (is_whole and aside[3][0].isupper() and len(inner) in ends):
            break
        yield start, start + len(inner) + 2
        start = aside.end()
    yield start, end


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
