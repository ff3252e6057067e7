"""Choose each year's baseline, and keep its values in falling order as its years change."""

from typing import NamedTuple

import numpy as np
from numba import njit

from heatwave_econ.config.measures import Measures
from heatwave_econ.measures.heatwaves.simd import (
    LANES,
    aligned,
    bits,
    full,
    larger,
    ones,
    put,
    row,
    smaller,
    where,
    widened,
)


def baseline_of(year: int, kind: str, measures: Measures) -> set[int]:
    """List the years that `year` is judged against.

    No year is in its own baseline: one inside a fixed baseline gets the other years of it.

    Judged against a sample that holds its own days, it would have too few hot days, and their
    number would jump where the baseline ends.
    """
    assert measures.heatwaves
    if kind == "moving":
        return set(range(year - measures.heatwaves.baseline_years, year))
    first, last = measures.fixed_baseline
    return set(range(first, last + 1)) - {year}


class BaselineChange(NamedTuple):
    """This leads from one baseline to the next. Each array has days by `[year, calendar day]`."""

    leaving: np.ndarray
    """One year leaves, or none does if the next baseline is made afresh."""
    entering: np.ndarray
    held: np.ndarray

    @classmethod
    def between(cls, old: set[int], new: set[int], rows: np.ndarray) -> BaselineChange:
        leaving, entering = [*old - new], [*new - old]
        if not len(leaving) == len(entering) <= 1:
            leaving, entering = [], [*new]
        return cls(rows[leaving], rows[entering], rows[sorted(new)])


class SortedBaseline:
    """This holds a baseline's values, which it draws from `tile[day, lane]`."""

    def __init__(self, tile: np.ndarray, n_calendar_days: int) -> None:
        self._tile = tile
        self.values = self._left = np.empty((0, 0, LANES), tile.dtype)
        """The axes are `[calendar day, rank, lane]`. Gaps come last, as −∞."""
        self.present = np.empty((n_calendar_days, LANES), np.int32)
        """This counts each calendar day's values that are not gaps."""
        self.is_uneven = False
        """This is true if that count differs between the days of any lane."""

    def apply(self, change: BaselineChange) -> None:
        if len(change.held) != self.values.shape[1]:
            self.values = aligned((len(self.present), len(change.held), LANES), self._tile.dtype)
        if len(change.entering):
            self.is_uneven = _exchange(self._tile, *change[:2], self.values, self.present)

    def anomalies(self, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each calendar day's mean, and `values` less that, which stay in order."""
        if self._left.shape != self.values.shape:
            self._left = aligned(self.values.shape, np.dtype(float))
        return _subtract_means(self._tile, held, self.values, self.present, self._left), self._left


@njit(nogil=True, cache=True)
def _exchange(
    tile: np.ndarray,
    leaving: np.ndarray,
    entering: np.ndarray,
    values: np.ndarray,
    present: np.ndarray,
) -> bool:
    """Put one year in the place of another or, if none is `leaving`, start afresh."""
    n_years, bottom, is_uneven = values.shape[1], full(values, -np.inf), False
    for day in range(len(values)):
        start, count, old = day * n_years, full(present, 0), bottom
        if len(leaving):
            old = row(tile, leaving[0, day])
            count, old = row(present, day) - ones(old == old), where(old == old, old, bottom)
        for year in range(len(entering)):
            new, last = row(tile, entering[year, day]), start + n_years - len(entering) + year
            count, new = count + ones(new == new), where(new == new, new, bottom)
            # Each rank gets the middle one of the new value, its own, and that above it.
            above = full(values, np.inf)
            for at in range(start, last):
                own = row(values, at)
                if len(leaving):
                    own = where(old < own, own, row(values, at + 1))
                put(values, at, smaller(above, larger(own, new)))
                above = own
            put(values, last, smaller(above, new))
        put(present, day, count)
        is_uneven |= bits(count == row(present, 0)) != 2**LANES - 1
    return is_uneven


@njit(nogil=True, cache=True, error_model="numpy")
def _subtract_means(
    tile: np.ndarray, rows: np.ndarray, values: np.ndarray, present: np.ndarray, left: np.ndarray
) -> np.ndarray:
    means, n_years = np.empty((len(values), LANES)), len(rows)
    zero = full(means, 0)
    for day in range(len(values)):
        total = zero
        for year in range(n_years):
            own = widened(row(tile, rows[year, day]))
            total = total + where(own == own, own, zero)
        mean = total / widened(row(present, day))
        put(means, day, mean)
        mean = where(mean == mean, mean, zero)
        for at in range(day * n_years, (day + 1) * n_years):
            put(left, at, widened(row(values, at)) - mean)
    return means
