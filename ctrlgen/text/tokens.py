"""Splitting text with spaCy's English rules, and joining tokens back into ordinary text."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_JOINS_LEFT = {*".,;:!?%)]}-/", "..", "...", "n't", "'s", "'re", "'ll", "'ve", "'m", "'d"}
_JOINS_RIGHT = {*"£$€#([{-/"}
_SPLIT_WORDS = {("can", "not"), ("gon", "na"), ("got", "ta")}


@cache
def _splitter() -> Callable[[str], Any]:
    from spacy.lang.en import English  # slow to import; it needs rules only, no pipeline

    return English().tokenizer


@lru_cache(maxsize=1 << 16)
def _split(chunk: str) -> tuple[str, ...]:
    return tuple(token.text for token in _splitter()(chunk))


def tokenize(text: str) -> list[str]:
    """Words and punctuation marks, case kept, with accents composed and quotes straightened."""
    text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
    return [token for chunk in text.split() for token in _split(chunk)]


def detokenize(tokens: Sequence[str]) -> str:
    """Ordinary text that `tokenize` splits into `tokens` again.

    A space is closed only if that keeps the split: spaCy reads "20-£25" as one token, so the
    same characters as four tokens keep their spaces.
    """
    runs: list[list[str]] = []
    for token, joined in zip(tokens, _joins(tokens), strict=True):
        if joined:
            runs[-1].append(token)
        else:
            runs.append([token])
    return " ".join(chunk for run in runs for chunk in _close_up(run))


def _joins(tokens: Sequence[str]) -> Iterator[bool]:
    """For each token, whether typography wants no space before it."""
    open_quotes: set[str] = set()
    opened = False
    for i, token in enumerate(tokens):
        before = tokens[i - 1] if i else ""
        possessive = token == "'" and token not in open_quotes and before.endswith("s")
        closes = token in open_quotes
        yield i > 0 and (
            opened
            or closes
            or possessive
            or token in _JOINS_LEFT
            or before in _JOINS_RIGHT
            or (before.lower(), token) in _SPLIT_WORDS
        )
        opened = token in ("'", '"') and not (closes or possessive)
        if opened or closes:
            open_quotes ^= {token}


def _close_up(run: list[str]) -> list[str]:
    """Join a run of tokens into the fewest chunks that still split into those tokens."""
    if len(run) > 1 and _split("".join(run)) != tuple(run) and "-" in run:
        dash = run.index("-")  # a hyphen that cannot close up on both sides is set as a dash
        return [*_close_up(run[:dash]), "-", *_close_up(run[dash + 1 :])]
    chunks = []
    while run:
        sizes = range(len(run), 1, -1)
        size = next((n for n in sizes if _split("".join(run[:n])) == tuple(run[:n])), 1)
        chunks.append("".join(run[:size]))
        run = run[size:]
    return chunks
