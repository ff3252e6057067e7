"""The thresholds themselves: for excess degrees, and for a baseline that serves many years.

Calendar days are taken in stretches of one window's length, so that any window is the tail of one
stretch and the head of the next (van Herk 1992). Only the largest values of each are kept.
"""

from typing import Any

import numpy as np
from numba import njit

from heatwave_econ.measures.heatwaves.lanes import (
    LANES,
    bits,
    full,
    larger,
    lowest_bit,
    ones,
    put,
    row,
    smaller,
    where,
    widened,
)
from heatwave_econ.measures.heatwaves.quantiles import Quantiles, between
from heatwave_econ.measures.heatwaves.ranks import MISSING


@njit(nogil=True, cache=True, error_model="numpy")
def find_thresholds(sample: np.ndarray, windows: np.ndarray, quantiles: Quantiles) -> np.ndarray:
    """`[calendar day, rule, lane]`, NaN where too few values are present. See `mark_by_rank`."""
    limits, sizes, upper_weight = quantiles
    n_days, n_percentiles = len(sample) - windows[-1] + 1, len(upper_weight)
    thresholds = np.empty((n_days, len(windows) * n_percentiles, LANES))
    neighbours = np.empty((2, LANES), sample.dtype)

    for w, width in enumerate(windows):
        # Each tail's largest values, then the head's, then none. Each list starts with +∞.
        lists = np.full((width + 2, max(limits[:, w].max(), 0) + 2, LANES), -np.inf, sample.dtype)
        lists[:, 0], head, none = np.inf, width, width + 1
        for day in range(n_days):
            first, tail = day + (windows[-1] - width) // 2, day % width
            if tail:
                _merge(lists, head if tail > 1 else none, head, sample, first + width - 1)
            else:
                for at in range(width - 1, -1, -1):
                    _merge(lists, at + 1 if at + 1 < width else none, at, sample, first + at)
            located, window = min(day, len(limits) - 1), (tail, head if tail else none)
            for p in range(n_percentiles):
                limit = row(limits, (located * len(windows) + w) * n_percentiles + p)
                low = high = full(sample, np.nan)
                waiting = bits(full(limit, 0) <= limit)
                while waiting:
                    rank = limits[located, w, p, lowest_bit(waiting)]
                    is_alike = limit == full(limit, rank)
                    low = where(is_alike, _at_rank(lists, window, rank), low)
                    high = where(is_alike, _at_rank(lists, window, max(rank - 1, 0)), high)
                    waiting &= ~bits(is_alike)
                put(neighbours, 0, low)
                put(neighbours, 1, high)
                for lane in range(LANES):
                    weight = upper_weight[p, np.uint32(sizes[located, w, lane])]
                    threshold = between(neighbours[0, lane], neighbours[1, lane], weight)
                    thresholds[day, w * n_percentiles + p, lane] = threshold
    return thresholds


@njit(nogil=True, cache=True)
def mark_by_threshold(
    judged: np.ndarray,
    calendar_days: np.ndarray,
    span: tuple[int, int],
    thresholds: np.ndarray,
    marks: np.ndarray,
    beyond: np.ndarray,
) -> None:
    """As `mark_by_rank`; and fill `beyond` with the degrees over the threshold, if it has room."""
    n_rules, n_days, _ = marks.shape
    for day in range(span[0], span[1]):
        today = widened(row(judged, day))
        for rule in range(n_rules):
            over = today - row(thresholds, calendar_days[day] * n_rules + rule)
            is_hot = ones(full(over, 0) < over)
            put(marks, rule * n_days + day, where(over == over, is_hot, full(is_hot, MISSING)))
            if beyond.size:
                put(beyond, rule * n_days + day, over)


@njit(inline="always")
def _merge(lists: np.ndarray, source: int, target: int, sample: np.ndarray, day: int) -> None:
    """Make one list the largest of another's values and of a calendar day's."""
    size, n_years = lists.shape[1], sample.shape[1]
    for rank in range(min(n_years, size - 1)):
        value, above = row(sample, day * n_years + rank), row(lists, source * size + rank)
        if rank and not bits(row(lists, source * size + size - 1) < value):
            return
        for at in range(rank + 1, size):
            own = row(lists, source * size + at)
            put(lists, target * size + at, smaller(above, larger(own, value)))
            above = own
        source = target


@njit(inline="always")
def _at_rank(lists: np.ndarray, pair: tuple[int, int], rank: int) -> Any:
    """Among two lists together, counting from zero."""
    size, found = lists.shape[1], full(lists, -np.inf)
    one, other = pair[0] * size, pair[1] * size + rank + 1
    for taken in range(rank + 2):
        found = larger(found, smaller(row(lists, one + taken), row(lists, other - taken)))
    return found
