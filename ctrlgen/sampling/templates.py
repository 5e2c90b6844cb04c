"""Fitting a template's given pieces onto a text of known length, and printing them as typed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctrlgen.layout import Gap
from ctrlgen.text.tokens import spaces, tokenize


class Piece(NamedTuple):
    text: str
    tokens: tuple[str, ...]


class Placed(NamedTuple):
    start: int  # the index of its first token
    piece: Piece


Template = Sequence[Piece | Gap]


def tokenized(template: Sequence[str | Gap], gap_length: int | None = None) -> Template:
    """With a `gap_length`, every gap that may not be empty gets exactly that many tokens."""
    items: list[Piece | Gap] = []
    for item in template:
        if isinstance(item, Gap):
            items.append(Gap(gap_length, gap_length) if gap_length and item.shortest else item)
        elif item.strip():
            items.append(Piece(item.strip(), tuple(tokenize(item))))
    return items


def length_bounds(template: Template) -> tuple[int, float]:
    """The shortest and the longest text that fits. The longest may be infinite."""
    gaps = [item for item in template if isinstance(item, Gap)]
    given = sum(len(item.tokens) for item in template if isinstance(item, Piece))
    return (
        given + sum(gap.shortest for gap in gaps),
        given + sum(math.inf if gap.longest is None else gap.longest for gap in gaps),
    )


def _ends(gap: Gap, start: int) -> slice:
    """Where a gap that begins at `start` may end."""
    return slice(start + gap.shortest, None if gap.longest is None else start + gap.longest + 1)


def place(
    template: Template, length: int, taken: Sequence[Placed], rng: np.random.Generator
) -> list[Placed] | None:
    """One of the ways to fit `template` that agree with `taken`, all equally likely, if any."""
    given = given_tokens(taken)
    # ways[k, i] counts the fits of the template's items from k on to the tokens from i on.
    ways = np.zeros((len(template) + 1, length + 1))
    ways[-1, -1] = 1
    for k, item in reversed(list(enumerate(template))):
        for i in range(length + 1):
            if isinstance(item, Gap):
                ways[k, i] = ways[k + 1, _ends(item, i)].sum()
            elif i + len(item.tokens) <= length and all(
                given.get(j, token) == token for j, token in enumerate(item.tokens, i)
            ):
                ways[k, i] = ways[k + 1, i + len(item.tokens)]
    if not ways[0, 0]:
        return None
    placed, i = [], 0
    for k, item in enumerate(template):
        if isinstance(item, Gap):
            onward = ways[k + 1, _ends(item, i)]
            i += item.shortest + int(rng.choice(len(onward), p=onward / onward.sum()))
        else:
            placed.append(Placed(i, item))
            i += len(item.tokens)
    return placed


def given_tokens(placed: Sequence[Placed]) -> dict[int, str]:
    return {i: token for start, piece in placed for i, token in enumerate(piece.tokens, start)}


def render(tokens: Sequence[str], placed: Sequence[Placed]) -> str:
    """Ordinary text for `tokens`, in which the given pieces keep their own spelling and spacing."""
    pieces: dict[int, Piece] = {}
    for start, piece in sorted(placed, key=lambda p: len(p.piece.tokens)):
        pieces[start] = piece
    gaps, parts, i = spaces(tokens), [], 0
    while i < len(tokens):
        piece = pieces.get(i, Piece(tokens[i], (tokens[i],)))
        parts.append((gaps[i], piece.text))
        i += len(piece.tokens)
    text = "".join(space + part for space, part in parts)
    if placed and tokenize(text) != list(tokens):  # a piece's own spacing changed a neighbour
        return " ".join(part for _, part in parts)
    return text
