"""Figures: measured values, with bootstrap intervals and paired differences."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.stats import bootstrap

Interval = tuple[float, float]


class Style(NamedTuple):
    part: Literal["success", "text", "cost"]  # the group of columns that it is printed in
    better: int = 0  # 1 if higher is better, -1 if lower is, and 0 if neither
    digits: int = 2
    percent: bool = False
    interval: bool = False  # whether pages print it

    def format(self, value: float, interval: Interval | None = None) -> str:
        scale, digits = 100 if self.percent else 1, self.digits
        text = f"{scale * value:.{digits}f}" + "%" * (self.percent and not self.interval)
        if interval is None:
            return text
        low, high = (f"{scale * end:.{digits if digits > 1 else 0}f}" for end in interval)
        return f"{text} ({low}–{high})"


SUCCESS = Style("success", better=1, digits=1, percent=True, interval=True)
SHARE = Style("text", digits=0, percent=True)
NUMBER = Style("text")


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class Figure:
    """A statistic of the column totals of `counts`.

    `counts` has a row for each unit that the bootstrap resamples, which is usually a target.
    With one row there is no interval. With none, the figure is unknown, and prints as a dash.
    """

    counts: np.ndarray
    style: Style = SUCCESS
    statistic: Callable[..., float] = ratio

    @classmethod
    def mean(cls, values: Iterable[float], style: Style = SUCCESS) -> Self:
        return cls(np.array([[value, 1] for value in values], float), style)

    @property
    def known(self) -> bool:
        return len(self.counts) > 0

    @property
    def value(self) -> float:
        return self.statistic(*self.counts.sum(0).tolist())

    @property
    def interval(self) -> Interval | None:
        return _interval(self._resampled, len(self.counts))

    def minus(self, other: "Figure") -> tuple[float, Interval | None]:
        """The difference, with a paired interval: both sides are resampled on the same units."""
        units = max(len(self.counts), len(other.counts))
        interval = _interval(lambda drawn: self._resampled(drawn) - other._resampled(drawn), units)
        return self.value - other.value, interval

    def _resampled(self, drawn: np.ndarray) -> float:
        rows = self.counts[drawn] if len(self.counts) > 1 else self.counts
        return self.statistic(*rows.sum(0).tolist())

    def __str__(self) -> str:
        if not self.known:
            return "–"
        return self.style.format(self.value, self.interval if self.style.interval else None)


Figures = dict[str, Figure]  # by column name


def _interval(statistic: Callable[[np.ndarray], float], units: int) -> Interval | None:
    """A 95% percentile interval. scipy's default, BCa, is undefined if all the scores are equal."""
    if units < 2:
        return None
    options = {"n_resamples": 2000, "batch": 100, "method": "percentile", "rng": 0}
    low, high = bootstrap([np.arange(units)], statistic, **options).confidence_interval
    return float(low), float(high)
