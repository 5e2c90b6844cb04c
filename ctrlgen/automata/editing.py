"""Editing a text under the constraints, as one draw from the lattice.

The text is spread over cells. A cell of the text keeps its symbol or is skipped, and a cell
between those takes a new word or is skipped. Each choice has a price. So the draw carries out the
splices that were asked for where the automata allow that, and then changes as little more as they
need, as near to the first splice as it can.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ctrlgen.automata.language import BEAM, Language
from ctrlgen.automata.lattice import Choices
from ctrlgen.models.state import OPEN
from ctrlgen.text.pieces import MARKUP

# In nats: for leaving part of a splice undone, for any other change, and for each slot of distance.
UNDONE, CHANGE, DISTANCE = 6.0, 14.0, 3.0
PRECIOUS = 60.0  # more, for dropping markup or the closing mark
SPARE = 4  # cells for new words beside the first splice


class Splice(NamedTuple):
    """Put `opened` slots in place of text[start:end]."""

    start: int
    end: int
    opened: int


class Edit(NamedTuple):
    text: list[int]  # accepted, with arbitrary words in the slots that are to be written
    opened: tuple[int, ...]  # those slots


def edited(
    language: Language,
    text: Sequence[int],
    splices: Sequence[Splice],
    rng: np.random.Generator,
    boldness: int = 0,
) -> Edit | None:
    """An accepted text that is close to `text` with the `splices` applied, or None.

    `boldness` is how many new words may be inserted between any two words of the text.
    """
    lattice, alphabet, centre = language.lattice, language.alphabet, splices[0]
    cells: list[tuple[int, float]] = []  # a symbol or OPEN, and the log-odds of filling the cell
    for i in range(len(text) + 1):
        price = CHANGE + DISTANCE * max(centre.start - i - 0.5, i - centre.end, 0)
        cells += [(OPEN, UNDONE)] * sum(s.opened for s in splices if s.start == i)
        cells += [(OPEN, -price)] * (boldness + SPARE * (1 + boldness) * (i == centre.start))
        if i < len(text):
            word = alphabet[text[i]].text
            is_markup = bool(MARKUP.fullmatch(word))
            precious = is_markup or (i == len(text) - 1 and not word[-1].isalnum())
            over = [s for s in splices if s.start <= i < s.end and not is_markup]
            is_cut = any(s.opened or not precious for s in over)
            cells.append((text[i], -UNDONE if is_cut else price + PRECIOUS * precious))

    masses = np.full((len(cells), lattice.count), -np.inf)
    for row, (symbol, odds) in zip(masses, cells, strict=True):
        if symbol == OPEN:
            row[:] = language.usual.masses[0] + odds
        else:
            row[lattice.classes[symbol]] = odds
    masses[:, lattice.classes[lattice.skip]] = 0

    def pick(cell: int, kind: int, rng: np.random.Generator) -> int:
        return language.usual.pick(0, kind, rng) if cells[cell][0] == OPEN else cells[cell][0]

    drawn = lattice.fill([OPEN] * len(cells), Choices(masses, pick), rng, BEAM)
    kept = [(new, old) for new, (old, _) in zip(drawn or (), cells) if new != lattice.skip]  # noqa: B905
    edit = Edit([new for new, _ in kept], tuple(i for i, c in enumerate(kept) if c[1] == OPEN))
    return _recased(language, edit, text[0]) if kept else None


def _recased(language: Language, edit: Edit, opener: int) -> Edit:
    """The capital goes from the old `opener` to the word that now comes first."""
    alphabet, (first, *rest) = language.alphabet, edit.text
    if first == opener or not alphabet[opener].text[0].isupper():
        return edit
    rest = [
        alphabet.recased(symbol, capital=False) if symbol == opener else symbol for symbol in rest
    ]
    text = [alphabet.recased(first, capital=True), *rest]
    return edit._replace(text=text) if language.lattice.accepts(text) else edit
