"""Mark the days that exceed a threshold, in one of two ways that give the same marks.

`mark_by_rank` decides from a day's rank in the baseline, and never finds the quantiles.
A quantile lies between two neighbouring order statistics. A day that exceeds both is hot and one
that exceeds neither is not, so a count of the baseline's values that reach it nearly always
decides. Only a day between the two needs their values.

Each calendar day's baseline values are kept in falling order. The count takes the largest of every
day in the window, then the second largest, and so on. After a few rounds each place has found too
many to be hot, or finds no more. A count covers `LANES` places at once and serves every percentile.

`find_thresholds` and `mark_by_threshold` use the quantiles themselves. Excess degrees need them,
and they are quicker for a baseline that serves many years.
"""

from typing import Any

import numpy as np
from numba import njit

from heatwave_econ.measures.heatwaves.quantiles import Quantiles, interpolate
from heatwave_econ.measures.heatwaves.simd import (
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

COOL, HOT, MISSING = 0, 1, 2


@njit(nogil=True, cache=True, error_model="numpy")
def mark_by_rank(
    judged: np.ndarray,
    calendar_days: np.ndarray,
    span: tuple[int, int],
    sample: np.ndarray,
    windows: np.ndarray,
    quantiles: Quantiles,
    marks: np.ndarray,
) -> None:
    """Fill `marks[rule, day, lane]` with COOL, HOT or MISSING for a `span` of `judged[day, lane]`.

    The rules are each percentile under each of the ascending `windows`. `sample` holds the
    values of a `SortedBaseline`, with half the widest window before the first calendar day.
    """
    limits, sizes, upper_weight = quantiles
    n_years, n_percentiles = sample.shape[1], len(upper_weight)
    zero, bottom, top = full(limits, 0), full(sample, -np.inf), full(sample, np.inf)
    neighbours = np.empty((2, LANES), sample.dtype)

    for day in range(span[0], span[1]):
        today, located = row(judged, day), min(calendar_days[day], len(limits) - 1)
        for w in range(len(windows)):
            start = (calendar_days[day] + (windows[-1] - windows[w]) // 2) * n_years
            rules, highest = (located * len(windows) + w) * n_percentiles, zero
            for p in range(n_percentiles):
                highest = larger(highest, row(limits, rules + p))

            count, depth = zero, 0
            while depth < n_years:
                before = count
                for column in range(windows[w]):
                    count = count + ones(today <= row(sample, start + column * n_years + depth))
                depth += 1
                if not bits((before < count) & (count <= highest)):
                    break

            has_neighbours = False
            for p in range(n_percentiles):
                limit = row(limits, rules + p)
                is_known = (zero <= limit) & (today == today)
                mark = where(is_known, ones(count < limit), full(zero, MISSING))
                put(marks, (w * n_percentiles + p) * len(judged) + day, mark)
                undecided = bits(is_known & (count == limit))
                if undecided and not has_neighbours:
                    low, high, has_neighbours = bottom, top, True
                    for rank in range(depth):
                        for column in range(windows[w]):
                            value = row(sample, start + column * n_years + rank)
                            low = larger(low, where(value < today, value, bottom))
                            high = smaller(high, where(value < today, top, value))
                    put(neighbours, 0, low)
                    put(neighbours, 1, high)
                while undecided:
                    lane = lowest_bit(undecided)
                    undecided &= undecided - 1
                    weight = upper_weight[p, sizes[located, w, lane]]
                    threshold = interpolate(neighbours[0, lane], neighbours[1, lane], weight)
                    marks[w * n_percentiles + p, day, lane] = judged[day, lane] > threshold


@njit(nogil=True, cache=True, error_model="numpy")
def find_thresholds(sample: np.ndarray, windows: np.ndarray, quantiles: Quantiles) -> np.ndarray:
    """Return `[calendar day, rule, lane]`, with NaN where too few values are present.

    The arguments are those of `mark_by_rank`. Calendar days are taken in stretches of one window's
    length, so that any window is the tail of one stretch and the head of the next (van Herk 1992).
    Only the largest values of each are kept.
    """
    limits, sizes, upper_weight = quantiles
    n_days, n_percentiles = len(sample) - windows[-1] + 1, len(upper_weight)
    thresholds = np.empty((n_days, len(windows) * n_percentiles, LANES))
    neighbours = np.empty((2, LANES), sample.dtype)

    for w, width in enumerate(windows):
        # The lists hold each tail's largest values, the head's, and none. Each starts with +∞.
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
                    threshold = interpolate(neighbours[0, lane], neighbours[1, lane], weight)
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
    """Mark as `mark_by_rank` does, and put the excess degrees in `beyond` unless it is empty."""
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
    """Find the value at a rank, counted from zero, among two lists together."""
    size, found = lists.shape[1], full(lists, -np.inf)
    one, other = pair[0] * size, pair[1] * size + rank + 1
    for taken in range(rank + 2):
        found = larger(found, smaller(row(lists, one + taken), row(lists, other - taken)))
    return found
