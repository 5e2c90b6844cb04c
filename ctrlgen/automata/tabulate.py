"""From an automaton to a table over an alphabet. Symbols that it treats alike share a column."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ctrlgen.automata.runs import Characters, Run, kinds_of
from ctrlgen.automata.typography import OverPieces
from ctrlgen.constraints import Automaton, Printed, Worded
from ctrlgen.errors import InputError
from ctrlgen.text.numbering import alike, numbered

DEAD, FIRST = 0, 1  # the state of a rejected text, and the start
MOST_STATES, MOST_ENTRIES = 30_000, 8_000_000


class Table(NamedTuple):
    classes: np.ndarray  # (symbols,)
    moves: np.ndarray  # (states, classes)
    final: np.ndarray  # (states,)


def tabulate(automaton: Automaton, runs: Sequence[Run], depth: int) -> Table:
    """For texts of up to `depth` of the pieces in these runs."""
    if isinstance(automaton, Printed):
        return merged(_printed(automaton, runs, depth))

    def step(state: Hashable, kinds: Sequence[Hashable]) -> Hashable:
        for kind in kinds:
            state = None if state is None else automaton.step(state, kind)
        return state

    reads = "words" if isinstance(automaton, Worded) else "tokens"
    reads = "pieces" if isinstance(automaton, OverPieces) else reads
    numbers, kinds = list[np.ndarray](), list[Any]()
    for own_numbers, own_kinds in (kinds_of(run, reads, automaton.kind) for run in runs):
        numbers.append(len(kinds) + own_numbers)
        kinds += own_kinds
    table = merged(_explored(Automaton(automaton.start, step, automaton.final), kinds, depth))
    return table._replace(classes=table.classes[np.concatenate(numbers)])


def _explored(automaton: Automaton, kinds: Sequence[Any], depth: int) -> Table:
    """Breadth first, so that a counter with no bound still ends."""
    classes, kinds = numbered(kinds)
    states, depths, rows = [None, automaton.start], [np.inf, 0], []
    numbers = {state: number for number, state in enumerate(states)}
    for state, reached in zip(states, depths, strict=True):
        row = [automaton.step(state, kind) if reached < depth else None for kind in kinds]
        for after in row:
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
                depths.append(reached + 1)
        rows.append([numbers[after] for after in row])
        _limit(len(states), len(kinds))
    final = np.array([state is not None and automaton.final(state) for state in states], bool)
    return Table(classes, np.array(rows, np.int32), final)


def _printed(automaton: Printed, runs: Sequence[Run], depth: int) -> Table:
    """A table over pieces, for an automaton that reads characters.

    Each of its states appears twice: once where the next piece is printed with its leading space,
    and once where it is not, as at the start of the text or after "(".
    """
    is_usual = np.concatenate([run.printed[0] for run in runs])
    usual = Characters(*map(np.concatenate, zip(*(run.printed[1] for run in runs), strict=True)))
    others = [piece for run in runs for piece in run.printed[2]]
    bare = Characters.of([piece.text + (piece.after or "") for piece in others])
    spaced = Characters.of([piece.before + piece.text + (piece.after or "") for piece in others])
    codes = np.bincount(np.concatenate([usual.points, spaced.points, [ord(" ")]])).nonzero()[0]
    longest = np.concatenate([usual.lengths, spaced.lengths]).max() + 1
    kinds = [automaton.kind(chr(code)) for code in codes]
    reader = merged(_explored(automaton, kinds, depth * longest))
    class_of, size = np.zeros(codes[-1] + 1, int), len(reader.final)
    class_of[codes] = reader.classes

    def effects(texts: Characters, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _effects(reader.moves, class_of[texts.points], texts.lengths, states)

    after_space = reader.moves[:, class_of[ord(" ")]]
    # Where the unusual pieces lead, as a column each. With no space due, a state is `size` higher.
    halves = [effects(texts, np.arange(size)) for texts in (spaced, bare)]
    columns = np.hstack([rows[numbers] for numbers, rows in halves]).T
    columns += size * (columns != DEAD) * np.array([p.after is not None for p in others], np.int32)
    # The many usual words are only ever read from the few states in which a word begins.
    starts = np.unique([FIRST, *after_space, *(columns[columns >= size] - size)])
    numbers, rows = effects(usual, starts)
    _limit(size, 2 * len(rows))
    entry = starts.searchsorted([*after_space, *range(size)]).clip(max=len(starts) - 1)
    moves, classes = np.hstack([rows.T[entry], columns]), np.empty(len(is_usual), int)
    classes[is_usual], classes[~is_usual] = numbers, len(rows) + np.arange(len(others))
    states, moves = reachable(size + FIRST, moves.__getitem__)
    return Table(classes, moves, np.tile(reader.final, 2)[states])


def _effects(
    moves: np.ndarray, read: np.ndarray, lengths: np.ndarray, states: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where each text takes each of `states`: a row's number for each text, and the rows.

    `read` has the class of every character, text after text. All texts advance together, a
    character at a time, and those that have had the same effect so far are stepped once.
    """
    rows, kinds = [states.astype(np.int32)], moves.shape[1]
    known, effect = {rows[0].tobytes(): 0}, np.zeros(len(lengths), int)
    at, going = lengths.cumsum() - lengths, np.arange(len(lengths))
    for place in range(lengths.max(initial=0)):
        going = going[lengths[going] > place]
        pairs = effect[going] * kinds + read[at[going] + place]
        results = np.bincount(pairs)
        for pair in results.nonzero()[0].tolist():
            row = moves[rows[pair // kinds], pair % kinds]
            results[pair] = known.setdefault(row.tobytes(), len(rows))
            rows += [row] * (len(known) - len(rows))
        _limit(len(states), len(rows))
        effect[going] = results[pairs]
    used, numbers = np.unique(effect, return_inverse=True)
    return numbers, np.array(rows)[used]


def reachable(
    start: int, rows_of: Callable[[list[int]], np.ndarray], most: float = np.inf
) -> tuple[list[int], np.ndarray]:
    """The states reachable from `start`, and their moves. Both are empty if there are over `most`.

    `rows_of` gives some states' moves. States are numbered breadth first, so `start` is FIRST.
    """
    order, frontier, rows = [DEAD], [start], [rows_of([DEAD])]
    seen = {DEAD}
    while frontier:
        order += frontier
        seen.update(frontier)
        if len(order) > most:
            return [], rows[0][:0]
        rows.append(rows_of(frontier))
        frontier = sorted(set(rows[-1].ravel().tolist()) - seen)
    by_code = np.argsort(order).astype(np.int32)
    return order, by_code[np.searchsorted(order, np.vstack(rows), sorter=by_code)]


def merged(table: Table) -> Table:
    """A smaller, equivalent table: identical states are merged, and then identical columns."""
    is_first = np.arange(len(table.final)) == FIRST
    states, kept = alike(np.column_stack([table.moves, table.final, is_first]))
    moves = states.astype(np.int32)[table.moves[kept]]
    classes, first = alike(moves.T)
    return Table(classes[table.classes], moves[:, first], table.final[kept])


def _limit(states: int, columns: int) -> None:
    if states > MOST_STATES or states * columns > MOST_ENTRIES:
        raise InputError(
            "it has too many cases to follow. Give it fewer alternatives, or shorter repeats."
        )
