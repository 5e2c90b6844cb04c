"""Putting a rewritten text into its sentence's cells. Words that stay keep their own bytes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ctrlgen.documents.cells import WORD, Cell, Kind, text_of
from ctrlgen.text.words import plainer

_ENDING = re.compile(r"[.!?…:;,]*$")
_SPACE = Cell(Kind.SPACE, " ", " ")


@dataclass
class Word:
    """A word, a mark, a link or a piece of code, with the space before it and its markup."""

    space: list[Cell] = field(default_factory=list)
    opens: list[Cell] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    closes: list[Cell] = field(default_factory=list)

    def __iter__(self) -> Iterator[Cell]:
        return iter([*self.space, *self.opens, *self.cells, *self.closes])

    @property
    def key(self) -> str:
        return plainer(text_of(self.cells))


def spliced(cells: Sequence[Cell], text: str) -> list[Cell]:
    """Cells that read as `text`. Links and code move with their words, and line breaks stay."""
    old = _grouped(cells)
    new = list(_words(_framed(text, text_of(cells)), cells))
    matcher = SequenceMatcher(None, [w.key for w in old], [w.key for w in new], autojunk=False)
    runs = [(edit == "equal", old[a:b], new[i:j]) for edit, a, b, i, j in matcher.get_opcodes()]
    _move(
        [word for is_equal, gone, _ in runs if not is_equal for word in gone],
        [word for is_equal, _, added in runs if not is_equal for word in added],
    )
    words, rest = list[Word](), Word()  # `rest` has what deleted words leave to the next one
    for is_equal, gone, added in runs:
        if not is_equal:
            _replace(gone, added, words, rest)
            continue
        for before, after in zip(gone, added, strict=True):
            follows_change = before is gone[0] and gone is not runs[0][1]
            if follows_change or rest.space:
                _replace([before], [Word(after.space, cells=before.cells)], words, rest)
            else:
                words.append(before)
    return [cell for word in words for cell in word] + rest.opens


def _framed(text: str, source: str) -> str:
    """`text` with the source's final punctuation, and a lower-case start if the source has one.

    The source may be an item of a list, and not a full sentence.
    """
    text = _ENDING.sub("", text.strip(), count=1) + _ENDING.findall(source)[0]
    if source[0].islower() and text[:1].isupper() and text.split()[0] not in source.split():
        return text[0].lower() + text[1:]
    return text


def _grouped(cells: Sequence[Cell]) -> list[Word]:
    words, next_word = list[Word](), Word()
    for cell in cells:
        if cell.kind is Kind.SPACE:
            next_word = Word([*next_word, cell])
        elif cell.kind is Kind.CLOSE and words and not any(next_word):
            words[-1].closes.append(cell)
        elif cell.kind in (Kind.OPEN, Kind.CLOSE):
            next_word.opens.append(cell)
        elif words and not next_word.space and _is_same_word(words[-1].cells[-1], cell):
            last = words[-1]
            last.cells, last.closes, next_word = (
                [*last.cells, *last.closes, *next_word, cell],
                [],
                Word(),
            )
        else:
            words.append(Word(next_word.space, next_word.opens, [cell]))
            next_word = Word()
    words[-1].closes += next_word
    return words


def _is_same_word(last: Cell, cell: Cell) -> bool:
    """As in "**un**done" or "caf&eacute;"."""
    return last.kind is cell.kind is Kind.WORD and (last.text[-1:] + cell.text[:1]).isalnum()


def _words(text: str, source: Sequence[Cell]) -> Iterator[Word]:
    """The text of one of the source's links is one word."""
    fixed = sorted({cell.text for cell in source if cell.is_fixed and cell.text}, key=len)
    whole = [re.escape(words) + r"(?![^\W_])" * words[-1].isalnum() for words in reversed(fixed)]
    for space, word in re.findall(rf"(\s*)({'|'.join([*whole, WORD])})", text):
        yield Word([_SPACE] * bool(space), cells=[Cell(Kind.WORD, word, word)])


def _move(gone: list[Word], added: list[Word]) -> None:
    """A word that comes back elsewhere takes its cells and its markup there."""
    for word in added:
        if (before := next((other for other in gone if other.key == word.key), None)) is not None:
            gone = [other for other in gone if other is not before]
            word.cells = before.cells
            if word.key[:1].isalnum() or word.cells[0].is_fixed:
                word.opens, word.closes = before.opens, before.closes
                before.opens, before.closes = [], []


def _replace(gone: list[Word], added: list[Word], words: list[Word], rest: Word) -> None:
    """Append `added` to `words`, with the markup and the line breaks of `gone`."""
    opens = [cell for word in gone for cell in word.opens]
    closes = [cell for word in gone for cell in word.closes]
    while not added and opens and closes and _is_emphasis(opens[-1], closes[0]):
        opens, closes = opens[:-1], closes[1:]
    rest.opens += opens
    for i, word in enumerate(added or gone):
        # The line breaks of a run are spread over its replacement.
        share = len(gone) / len(added or gone)
        for before in gone[round(i * share) : round((i + 1) * share)]:
            is_kept = added and word.space and len(gone) == len(added) and not _breaks(rest.space)
            if before.space and (_breaks(before.space) or is_kept):
                rest.space = before.space
        if added:
            if word.space and rest.space:
                word.space, rest.space = rest.space, []
            word.opens, rest.opens = rest.opens + word.opens, []
            words.append(word)
    (words[-1].closes if words else rest.opens).extend(closes)


def _is_emphasis(opening: Cell, closing: Cell) -> bool:
    return opening.source == closing.source and not opening.is_fixed


def _breaks(space: Sequence[Cell]) -> bool:
    return any(cell.breaks_line for cell in space)
