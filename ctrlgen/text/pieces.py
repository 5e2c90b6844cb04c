"""Tokens that carry their own characters and spacing, so that typed text is printed as typed.

A piece fills one slot of the canvas. Printing is plain concatenation:

    piece.before + piece.text + piece.after

where `before` is left out at the start of the text, and behind a piece that has an `after`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from ctrlgen.text.spacing import CLOSERS, LINKS, OPENERS
from ctrlgen.text.splitting import CHUNK, normalize, split

TAG = re.compile(r"</?[A-Za-z][^<>\s]*>")
MARKUP = re.compile(rf"{TAG.pattern}|[*_`~]+")
# A word with the signs that belong to it, such as "$5", "C#", "gluten-free" or "14:35".
_WORD = re.compile(r"[$£€#@+]?[^\W_](?:[^\s<>*—]*[^\W_])?[%#+°®™]*")
_UNIT = re.compile(rf"{TAG.pattern}|{_WORD.pattern}|\.{{2,}}|(.)\1*[\ufe0f\u200d]*")


class Piece(NamedTuple):
    text: str
    tokens: tuple[str, ...]  # the tokens that it counts as: usually one
    before: str = " "
    after: str | None = None
    typed: bool = False  # by the user, and not a word of the vocabulary
    # Tied pieces are written together or not at all, such as the "9" and the "am" of "9am".
    tied_to: "Piece | None" = None  # the one that must come next
    continues: bool = False  # whether one is tied to this one

    @property
    def whole(self) -> str:
        """Its text, with that of the pieces that are tied to it."""
        return self.text + (self.tied_to.whole if self.tied_to else "")


@lru_cache(maxsize=1 << 17)
def plain(word: str) -> Piece:
    """A word of the vocabulary, spaced as it usually is."""
    before = "" if word in CLOSERS or word in LINKS else " "
    return Piece(word, (word,), before, "" if word in OPENERS or word in LINKS else None)


def joined(pieces: Iterable[Piece]) -> str:
    text, spaced = "", True
    for piece in pieces:
        text += ("" if spaced else piece.before) + piece.text + (piece.after or "")
        spaced = piece.after is not None
    return text


def cut(text: str) -> list[Piece]:
    """A text's pieces, which `joined` makes into the text again, less the space at its start."""
    chunks, pieces = list(CHUNK.finditer(text)), list[Piece]()
    ends = [0, *(chunk.end() for chunk in chunks)]
    starts = [*(chunk.start() for chunk in chunks), len(text)]
    spaces = [text[end:start] for end, start in zip(ends, starts, strict=True)]
    for chunk, (before, after) in zip(chunks, pairwise(spaces), strict=True):
        own = _cut_chunk(chunk[0], units=_UNIT.finditer(chunk[0]), before=before or " ")
        # Unusual space is kept on both of its sides, so that it outlasts an edit of either.
        is_usual = after == " " or (not after and chunk is chunks[-1])
        pieces += own if is_usual else _ending_in(own, after)
    return pieces


def literal(chunk: str) -> list[Piece]:
    """The pieces of a stretch without spaces, all tied together."""
    return _cut_chunk(chunk, units=re.finditer(".+", chunk), before=" ")


def with_uncounted_stop(pieces: list[Piece]) -> list[Piece]:
    """Those of a literal, tied to a full stop that is part of its last token."""
    stop = Piece(".", tokens=(), before="", typed=True, continues=True)
    return _ending_in([*pieces[:-1], pieces[-1]._replace(tied_to=stop), stop], None)


def _cut_chunk(chunk: str, units: Iterator[re.Match[str]], before: str) -> list[Piece]:
    """One piece for each token, cut again where a token runs into a tag, as "cold</b" does."""
    tokens = split(normalize(chunk))
    offsets = accumulate(map(len, tokens[:-1]), initial=0)
    token_at = {_typed_offset(chunk, n): token for n, token in zip(offsets, tokens, strict=True)}
    cuts = sorted({*token_at, *(i for tag in TAG.finditer(chunk) for i in tag.span()), len(chunk)})
    is_word = {unit.start(): bool(_WORD.fullmatch(unit[0])) for unit in units}
    first_word = min((start for start, word in is_word.items() if word), default=len(chunk))

    def leans_right(at: int) -> bool:
        """Whether the lack of a space here is due to the piece on the left, as after "(" or "—"."""
        return at in is_word and (is_word[at] or at < first_word)

    pieces: list[Piece] = []
    for start, end in reversed(list(pairwise(cuts))):
        piece = Piece(
            chunk[start:end],
            tokens=(token_at[start],) if start in token_at else (),
            before=before if start == 0 else " " if leans_right(start) else "",
            after="" if leans_right(end) else None,
            typed=True,
            tied_to=pieces[0] if pieces and pieces[0].continues else None,
            continues=start not in is_word,
        )
        pieces.insert(0, piece)
    return pieces


def _ending_in(pieces: list[Piece], after: str | None) -> list[Piece]:
    """With another `after` on the last one, and the ties to it renewed."""
    pieces = [*pieces[:-1], pieces[-1]._replace(after=after)]
    for i in reversed(range(len(pieces) - 1)):
        pieces[i] = pieces[i]._replace(tied_to=pieces[i].tied_to and pieces[i + 1])
    return pieces


def between_gaps(text: str) -> list[Piece]:
    """The pieces of given text. A mark that was typed against a gap stays against it."""
    if not (pieces := cut(text)):
        return []
    if not (text[0].isspace() or _WORD.match(text) or text[0] in OPENERS):
        pieces[0] = pieces[0]._replace(before="")
    if text[-1] in OPENERS or text[-1] in "\"'“‘—–-/*_`>":
        pieces = _ending_in(pieces, "")
    return pieces


def _typed_offset(chunk: str, normalised: int) -> int:
    """The place in `chunk` that has this offset once its accents are composed."""
    places = range(len(chunk) + 1)
    return bisect_right(places, normalised, key=lambda end: len(normalize(chunk[:end]))) - 1
