"""Count and sum one quantity. A comparison with NaN is false, so a gap is never counted."""

import numpy as np
from numba import njit

from heatwave_econ.config.index_kinds import Bins, DaysBeyond, MeanOrTotal


def bins(index: Bins, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    below = _count_under(values, spans, np.array([*index.edges, np.inf], values.dtype), False)
    return np.delete(np.diff(below, axis=0, prepend=0), index.omitted, axis=0)


def days_beyond(index: DaysBeyond, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    # Thresholds take the weather's precision, so that a stored 30.1 is not above 30.1.
    thresholds = np.array(index.thresholds, values.dtype)
    return _count_under(values, spans, thresholds, index.side == "above")


def total(index: MeanOrTotal, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.repeat(_sum(values, spans)[None], index.degree, axis=0)


def mean(index: MeanOrTotal, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    return total(index, spans, values) / np.diff(spans)


@njit(nogil=True, cache=True)
def days_missing(one: np.ndarray, other: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Count the days that lack either quantity, by `[period, place]`."""
    counts = np.zeros((len(spans), one.shape[1]), np.int32)
    for period, count in enumerate(counts):
        for day in range(spans[period, 0], spans[period, 1]):
            for i in range(len(count)):
                count[i] += np.int32(np.isnan(one[day, i] + other[day, i]))
    return counts


@njit(nogil=True, cache=True)
def _count_under(
    values: np.ndarray, spans: np.ndarray, limits: np.ndarray, upside_down: bool
) -> np.ndarray:
    counts = np.zeros((len(limits), len(spans), values.shape[1]), np.int32)
    sign = values.dtype.type(-1 if upside_down else 1)
    for period in range(len(spans)):
        for k in range(len(limits)):
            count, limit = counts[k, period], sign * limits[k]
            for day in range(spans[period, 0], spans[period, 1]):
                for i in range(len(count)):
                    count[i] += np.int32(sign * values[day, i] < limit)
    return counts


@njit(nogil=True, cache=True)
def _sum(values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(spans), values.shape[1]))
    for period, total in enumerate(sums):
        for day in range(spans[period, 0], spans[period, 1]):
            for i in range(len(total)):
                value = values[day, i]
                total[i] += np.float64(value) if value == value else 0.0
    return sums
