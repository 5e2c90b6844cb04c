"""The words that each state of an automaton still needs, so that a search can count each once."""

from collections.abc import Sequence

import numpy as np

from ctrlgen.automata.tabulate import Table

FEW = 24  # a slot with no more choices than this holds a required word, in some form and case


def needs(tables: Sequence[Table], drawable: int) -> np.ndarray:
    """A row of packed bits for each state, table after table. A bit is one word in every table."""
    each = [words for table in tables for words in _needed(table, drawable)]
    every = sorted(set().union(*each))
    return np.packbits(np.array([[word in words for word in every] for words in each], bool), 1)


def count_needed(rows: np.ndarray) -> np.ndarray:
    """From (paths, automata, bytes) to the number of different words that each path needs."""
    return np.unpackbits(np.bitwise_or.reduce(rows, 1), 1).sum(1, dtype=int)


def _needed(table: Table, drawable: int) -> list[frozenset[int]]:
    """The required words on each state's way to acceptance, by the way that has the fewest.

    A class of few symbols is a required word, and its first symbol stands for it.
    """
    classes = table.classes[:drawable]
    kinds, firsts, sizes = np.unique(classes, return_index=True, return_counts=True)
    moves, is_word = table.moves[:, kinds], sizes <= FEW
    fewest, words = np.where(table.final, 0, np.inf), [frozenset[int]()] * len(moves)
    while len(better := np.flatnonzero((ways := fewest[moves] + is_word).min(1) < fewest)):
        for state, kind in zip(better, ways[better].argmin(1), strict=True):
            words[state] = words[moves[state, kind]].union([firsts[kind]] * int(is_word[kind]))
        fewest[better] = ways[better].min(1)
    return words
