"""From automata to one table over a vocabulary. Words that it treats alike share a column."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ctrlgen.automata.lattice import DEAD, FIRST, Lattice
from ctrlgen.constraints import Automaton, Printed
from ctrlgen.errors import InputError
from ctrlgen.text.numbering import alike, numbered
from ctrlgen.text.spacing import LINKS, Pen, shape
from ctrlgen.text.splitting import Compound, tokens_of
from ctrlgen.text.vocabulary import MARKS

MOST_TRANSITIONS = 4_000_000  # states × classes of words


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__(f"its automaton has more than {MOST_TRANSITIONS:,} transitions")


def tabulate(automaton: Automaton, words: Sequence[str | None], depth: int) -> Lattice:
    """For texts of up to `depth` tokens. A word that is None is never accepted, nor is a mark."""
    words = [*[None] * len(MARKS), *words]
    if isinstance(automaton, Printed):
        return _printed(automaton, words)
    if Compound in map(type, words):
        automaton = _by_slot(automaton)
    return _merged(_explored(automaton, words, depth)[0])


def any_text(words: Sequence[str | None]) -> Lattice:
    """Accepts every text of these words."""
    classes = np.pad(np.array(words, object).astype(bool), (len(MARKS), 0)).astype(int)
    return Lattice(
        classes, np.array([[DEAD, DEAD], [DEAD, FIRST]], np.int32), np.array([False, True])
    )


def intersect(one: Lattice, other: Lattice) -> Lattice:
    pairs, classes = np.unique(one.classes * len(other.moves) + other.classes, return_inverse=True)
    left, right = (column[:, None] for column in np.divmod(pairs, len(other.moves)))
    moves, a, b = _reach(
        (len(pairs), len(one.final), len(other.final)),
        lambda a, b: (one.moves[left, a], other.moves[right, b]),
    )
    return _merged(Lattice(classes, moves, one.final[a] & other.final[b]))


def _by_slot(automaton: Automaton) -> Automaton:
    """Reads all the tokens of a slot in one step."""

    def step(state: Hashable, kinds: Sequence[Hashable]) -> Hashable:
        for kind in kinds:
            state = None if state is None else automaton.step(state, kind)
        return state

    def kinds_of(word: str) -> Hashable:
        return tuple(map(automaton.kind, tokens_of(word)))

    return Automaton(automaton.start, step, automaton.final, kinds_of)


def _explored(
    automaton: Automaton, symbols: Sequence[Any], depth: float = np.inf
) -> tuple[Lattice, list[Any]]:
    """Breadth first, so that a counter with no bound still ends. Also gives each state."""
    classes, kinds = numbered([None if s is None else (automaton.kind(s),) for s in symbols])
    states, depths, rows = [None, automaton.start], [np.inf, 0], []
    numbers = {state: number for number, state in enumerate(states)}
    for state, reached in zip(states, depths, strict=True):
        row = [automaton.step(state, *kind) if kind and reached < depth else None for kind in kinds]
        for after in row:
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
                depths.append(reached + 1)
        rows.append([numbers[after] for after in row])
        _limit(max(len(kinds), 64) * len(states))
    final = np.array([state is not None and automaton.final(state) for state in states], bool)
    return Lattice(classes, np.array(rows, np.int32).T, final), states


def _printed(automaton: Printed, words: Sequence[str | None]) -> Lattice:
    """The printer's rule for spaces, whose output an automaton over characters reads."""
    printer, pens = _explored(Automaton(Pen(), lambda pen, s: pen.write(s)[1], kind=shape), words)
    alphabet = sorted({*"".join(filter(None, words)), " ", *LINKS})
    reader = _merged(_explored(automaton, alphabet)[0])
    symbols = dict(zip(map(ord, alphabet), reader.classes.tolist(), strict=True))

    def effects(texts: Iterable[str]) -> tuple[np.ndarray, np.ndarray]:
        """Where each text takes each of the reader's states: a row's number, and the rows."""
        numbers, spelt = numbered([text.translate(symbols) for text in texts])
        _limit(len(spelt) * len(reader.final) // 4)
        rows = np.tile(np.arange(len(reader.final), dtype=np.int32), (len(spelt), 1))
        for place in range(max(map(len, spelt))):
            longer = [i for i, text in enumerate(spelt) if len(text) > place]
            read = np.array([ord(spelt[i][place]) for i in longer])
            rows[longer] = reader.moves[read[:, None], rows[longer]]
        same, first = alike(rows)
        return same[numbers], rows[first]

    word, by_word = effects("" if w is None or w in LINKS else w for w in words)
    classes, firsts = alike(np.stack([printer.classes, word], 1))
    kinds, word = printer.classes[firsts, None], word[firsts, None]
    samples = [shape(words[i] or "") for i in np.unique(printer.classes, return_index=True)[1]]
    pens[DEAD] = Pen()
    space, by_space = effects(pen.write(s)[0] for s in samples for pen in pens)
    space = space.reshape(len(samples), -1)
    moves, pen, read = _reach(
        (len(firsts), len(pens), len(reader.final)),
        lambda p, r: (printer.moves[kinds, p], by_word[word, by_space[space[kinds, p], r]]),
    )
    end, by_end = effects(pen.finish() for pen in pens)
    return _merged(_merged(Lattice(classes, moves, reader.final[by_end[end[pen], read]])))


def _reach(
    sizes: tuple[int, int, int], step: Callable[[Any, Any], tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, ...]:
    """The moves among the pairs of states that `step` reaches, and each pair's two halves."""
    classes, height, width = sizes
    _limit(height * width // 64)
    numbers, count = np.zeros(height * width, np.int32), FIRST
    pairs, moves = [np.array([DEAD])], [np.zeros((classes, 1), np.int32)]
    frontier = np.array([FIRST * width + FIRST])
    while len(frontier):
        numbers[frontier] = np.arange(count, count := count + len(frontier))
        _limit(count * classes)
        a, b = step(*np.divmod(frontier, width))
        after = np.where((a == DEAD) | (b == DEAD), DEAD, a * width + b)
        pairs.append(frontier)
        moves.append(after)
        frontier = np.unique(after[(numbers[after] == DEAD) & (after != DEAD)])
    return numbers[np.concatenate(moves, 1)], *np.divmod(np.concatenate(pairs), width)


def _merged(lattice: Lattice) -> Lattice:
    """With states that go on alike made one, and then classes that act alike."""
    rows = np.vstack([lattice.moves, lattice.final, np.arange(len(lattice.final)) == FIRST]).T
    states, kept = alike(rows)
    moves = states.astype(np.int32)[lattice.moves[:, kept]]
    classes, first = alike(moves)
    return Lattice(classes[lattice.classes], moves[first], lattice.final[kept])


def _limit(transitions: int) -> None:
    if transitions > MOST_TRANSITIONS:
        raise TooLarge
