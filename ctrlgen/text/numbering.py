"""Numbering things in order of appearance, so that equal ones share a number."""

from collections.abc import Hashable, Sequence
from itertools import count
from typing import Any

import numpy as np


def numbered(values: Sequence[Hashable]) -> tuple[np.ndarray, list[Any]]:
    """Each value's number, and the value of each number."""
    numbers = dict(zip(dict.fromkeys(values), count(), strict=False))
    return np.fromiter(map(numbers.get, values), int, len(values)), list(numbers)


def alike(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's number, and the first row with each number. Sorting long rows is far slower."""
    numbers, _ = numbered([row.tobytes() for row in np.ascontiguousarray(rows)])
    return numbers, np.unique(numbers, return_index=True)[1]
