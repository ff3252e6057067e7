"""Find where each quantile lies among a window's values, however many of them are present."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from heatwave_econ.measures.heatwaves.simd import LANES, full, put, row

MIN_SAMPLE_PERCENT = 80
NO_THRESHOLD = -1


class Quantiles(NamedTuple):
    """The positions are by calendar day, or for just one day if all are alike."""

    limits: np.ndarray
    """This counts the values above the lower order statistic.

    The axes are `[calendar day, window, percentile, lane]`. A day is hot if fewer values than that
    reach it, and cool if more do.
    """
    sizes: np.ndarray
    """The sizes of the samples are by `[calendar day, window, lane]`."""
    upper_weight: np.ndarray
    """The upper order statistic's weight is by `[percentile, size]`."""


@cache
def quantile_positions(
    percentiles: tuple[float, ...], largest_sample: int, quantile_type: int, mirrored: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Give the lower order statistic's index and the upper's weight, by percentile and size.

    `mirrored` gives the same quantiles' places in the negated sample, where cold days are hot.
    """
    n = np.arange(largest_sample + 1)
    q = np.array(percentiles)[:, None] / 100
    # These are written as NumPy writes them, so that rounding agrees too.
    position = (n - 1) * q if quantile_type == 7 else n * q + (1 / 3 + q * (1 - 1 / 3 - 1 / 3)) - 1
    position = position.clip(0, np.maximum(n - 1, 0))
    lower = np.floor(position)
    weight = position - lower
    if mirrored:
        lower, weight = np.maximum(n - 1 - np.ceil(position), 0), np.where(weight, 1 - weight, 0)
    return lower.astype(np.int32), weight


@njit(nogil=True, cache=True)
def locate(
    present: np.ndarray, n_years: int, windows: np.ndarray, lower: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find `limits` and `sizes` from the counts `present`, padded by half the last window."""
    n_days = len(present) - windows[-1] + 1
    limits = np.empty((n_days, len(windows), len(lower), LANES), np.int32)
    sizes = np.empty((n_days, len(windows), LANES), np.int32)
    by_size = np.empty(lower.shape, np.int32)
    for w in range(len(windows)):
        for p in range(len(lower)):
            for n in range(lower.shape[1]):
                is_enough = 100 * n >= MIN_SAMPLE_PERCENT * windows[w] * n_years
                by_size[p, n] = n - 1 - lower[p, n] if is_enough else NO_THRESHOLD
        first, size = (windows[-1] - windows[w]) // 2, full(present, 0)
        for column in range(first, first + windows[w] - 1):
            size = size + row(present, column)
        for day in range(n_days):
            size = size + row(present, first + day + windows[w] - 1)
            put(sizes, day * len(windows) + w, size)
            for p in range(len(lower)):
                for lane in range(LANES):
                    limits[day, w, p, lane] = by_size[p, np.uint32(sizes[day, w, lane])]
            size = size - row(present, first + day)
    return limits, sizes


@njit(inline="always")
def interpolate(low: float, high: float, upper_weight: float) -> float:
    """Interpolate by NumPy's two formulas, in 64 bits, so that rounding agrees."""
    gap = np.float64(high) - np.float64(low) if upper_weight else 0.0
    return low + gap * upper_weight if upper_weight < 0.5 else high - gap * (1 - upper_weight)
