"""Multiplying tables out while the product stays small. Under one table, a draw is exact."""

from collections.abc import Iterable

import numpy as np

from ctrlgen.automata.tabulate import DEAD, FIRST, Table, merged, reachable
from ctrlgen.text.numbering import numbered

SMALL = 40_000  # entries. Each slot of a draw takes time in proportion to them


def grouped(tables: Iterable[Table]) -> list[Table]:
    """Fewer tables that accept the same texts."""
    groups: list[Table] = []
    for table in sorted(tables, key=lambda table: (_only_counts(table), table.moves.size)):
        alike = groups and _only_counts(groups[-1]) == _only_counts(table)
        if alike and (both := product(groups[-1], table)):
            groups[-1] = both
        else:
            groups.append(table)
    return groups


def _only_counts(table: Table) -> bool:
    """Whether the table treats all symbols alike, and so constrains only the length.

    A canvas's length already decides that, so a product with other tables would only add states.
    """
    return table.moves.shape[1] == 1


def product(a: Table, b: Table) -> Table | None:
    """None if it is not small. A pair of states or of classes is coded as one number."""
    height, width = len(b.final), b.moves.shape[1]
    classes, pairs = numbered((a.classes * width + b.classes).tolist())
    of_a, of_b = np.divmod(pairs, width)

    def rows_of(states: list[int]) -> np.ndarray:
        in_a, in_b = np.divmod(states, height)
        to_a, to_b = a.moves[in_a][:, of_a], b.moves[in_b][:, of_b]
        return (to_a * height + to_b) * (to_a != DEAD) * (to_b != DEAD)

    states, moves = reachable(FIRST * height + FIRST, rows_of, SMALL / len(pairs))
    if not states:
        return None
    in_a, in_b = np.divmod(states, height)
    return merged(Table(classes, moves, a.final[in_a] & b.final[in_b]))
