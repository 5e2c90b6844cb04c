"""Splitting text with spaCy's English rules, and joining tokens back into ordinary text."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_CLITICS = {"n't", "'s", "'re", "'ll", "'ve", "'m", "'d"}
_JOINS_LEFT = {*".,;:!?%)]}-/", "..", "...", *_CLITICS}
_JOINS_RIGHT = {*"£$€#([{-/"}
_SPLIT_WORDS = {("can", "not"), ("gon", "na"), ("got", "ta")}


@cache
def _splitter() -> Callable[[str], Any]:
    from spacy.lang.en import English  # slow to import; it needs rules only, no pipeline

    return English().tokenizer


@lru_cache(maxsize=1 << 16)
def _split(chunk: str) -> tuple[str, ...]:
    if chunk in _CLITICS:  # in text that is already split, spaCy would see a quote in "I 'm"
        return (chunk,)
    return tuple(token.text for token in _splitter()(chunk))


def tokenize(text: str) -> list[str]:
    """Words and punctuation marks, case kept, with accents composed and quotes straightened."""
    text = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
    return [token for chunk in text.split() for token in _split(chunk)]


def detokenize(tokens: Sequence[str]) -> str:
    """Ordinary text that `tokenize` splits into `tokens` again."""
    return "".join(space + token for space, token in zip(spaces(tokens), tokens, strict=True))


def spaces(tokens: Sequence[str]) -> list[str]:
    """What goes before each token: a space, or nothing.

    A space is closed only if that keeps the split: spaCy reads "20-£25" as one token, so the
    same characters as four tokens keep their spaces.
    """
    runs: list[list[str]] = []
    for token, joined in zip(tokens, _joins(tokens), strict=True):
        if joined:
            runs[-1].append(token)
        else:
            runs.append([token])
    sizes = [size for run in runs for size in _close_up(run)]
    before = [space for size in sizes for space in [" "] + [""] * (size - 1)]
    return ["", *before[1:]] if tokens else []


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


def _close_up(run: list[str]) -> list[int]:
    """The sizes of the fewest chunks of `run` that, written solid, still split into its tokens."""
    sizes, done = [], 0
    while done < len(run):
        ends = range(len(run), done + 1, -1)
        end = next((end for end in ends if _holds(run[done:end])), done + 1)
        if end < len(run) and "-" in run[end - 1 : end + 1]:
            dash = run.index("-", end - 1)  # it cannot close up on both sides, so it stands free
            return [*_close_up(run[:dash]), 1, *_close_up(run[dash + 1 :])]
        sizes.append(end - done)
        done = end
    return sizes


def _holds(run: list[str]) -> bool:
    return _split("".join(run)) == tuple(run)
