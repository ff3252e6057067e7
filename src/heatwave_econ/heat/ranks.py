"""Decide which days are hot from their rank in the baseline, without sorting it.

A quantile lies between two neighbouring order statistics. A day that exceeds both is hot and one
that exceeds neither is not, so a count of the baseline values below it nearly always decides.
Only a day between the two needs their values. Each count covers `LANES` places at once, serves
every percentile, and grows into the count of the next wider window.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32
COOL, HOT, MISSING = 0, 1, 2
MIN_SAMPLE_PERCENT = 80
_NO_THRESHOLD = -1


@cache
def quantile_positions(
    percentiles: tuple[float, ...], largest_sample: int, quantile_type: int
) -> tuple[np.ndarray, np.ndarray]:
    """By percentile and sample size: the lower order statistic's index, and the upper's weight."""
    n = np.arange(largest_sample + 1)
    q = np.array(percentiles)[:, None] / 100
    # Written as NumPy writes them, so that rounding agrees too.
    position = (n - 1) * q if quantile_type == 7 else n * q + (1 / 3 + q * (1 - 1 / 3 - 1 / 3)) - 1
    position = position.clip(0, np.maximum(n - 1, 0))
    lower = np.floor(position)
    return lower.astype(np.int32), position - lower


def _emit_count(_context: Any, values: Any, start: Any, rows: Any, limit: Any, count: Any) -> Any:
    """To each lane's `count`, add how many of `rows` rows from `start` are below its `limit`.

    This is `count += (values[start : start + rows] < limit).sum(axis=0)`, spelt as vector
    instructions: left to itself, the compiler keeps the counts in memory, not in registers.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def row_pointer(argument: int) -> Any:
            kind = signature.args[argument]
            row = ir.VectorType(context.get_data_type(kind.dtype), LANES)
            array = context.make_array(kind)(context, builder, args[argument])
            return builder.bitcast(array.data, row.as_pointer())

        first_row, counts = builder.gep(row_pointer(0), [args[1]]), row_pointer(4)
        limits = builder.load(row_pointer(3), align=4)
        total = cgutils.alloca_once_value(builder, builder.load(counts, align=4))
        with cgutils.for_range(builder, args[2]) as loop:
            row = builder.load(builder.gep(first_row, [loop.index]), align=4)
            so_far = builder.load(total)
            is_below = builder.zext(builder.fcmp_ordered("<", row, limits), so_far.type)
            builder.store(builder.add(so_far, is_below), total)
        builder.store(builder.load(total), counts, align=4)
        return context.get_dummy_value()

    return types.void(values, types.intp, types.intp, limit, count), emit


_count_below: Any = intrinsic(_emit_count)


@njit(nogil=True, cache=True)
def mark_hot_days(
    baseline: np.ndarray,
    days: np.ndarray,
    schedule: np.ndarray,
    baseline_years: int,
    windows: np.ndarray,
    lower: np.ndarray,
    upper_weight: np.ndarray,
    has_gaps: bool,
    marks: np.ndarray,
) -> None:
    """Fill `marks[day, window, percentile, lane]` with COOL, HOT or MISSING.

    `baseline[calendar day, year, lane]` is padded with half the widest window at each end.
    A row of `schedule` holds an index into `days[day, lane]`, that day's padded calendar day, and
    the first year of its baseline. `windows` ascend.
    """
    n_years = baseline.shape[1]
    n_percentiles = len(lower)
    infinity = np.full(LANES, np.inf, baseline.dtype)
    today = np.empty(LANES, baseline.dtype)
    below = np.empty(LANES, np.int32)
    present = np.empty(LANES, np.int32)
    sizes = np.empty((len(windows), LANES), np.int32)
    pivots = np.empty((len(windows), n_percentiles, LANES), np.int32)

    for step in range(len(schedule)):
        day, centre, first = schedule[step, 0], schedule[step, 1], schedule[step, 2]
        new_sample = step == 0 or (
            has_gaps and (centre != schedule[step - 1, 1] or first != schedule[step - 1, 2])
        )
        for lane in range(LANES):
            today[lane] = days[day, lane]
            below[lane] = present[lane] = 0

        counted = -1
        for w in range(len(windows)):
            half = windows[w] // 2
            for offset in range(-half, half + 1):
                if abs(offset) > counted:
                    start = (centre + offset) * n_years + first
                    _count_below(baseline, start, baseline_years, today, below)
                    if new_sample:
                        _count_below(baseline, start, baseline_years, infinity, present)
            counted = half

            if new_sample:
                needed = MIN_SAMPLE_PERCENT * windows[w] * baseline_years
                for lane in range(LANES):
                    size = sizes[w, lane] = present[lane]
                    for p in range(n_percentiles):
                        enough = 100 * size >= needed
                        pivots[w, p, lane] = lower[p, size] + 1 if enough else _NO_THRESHOLD

            for p in range(n_percentiles):
                undecided = False
                for lane in range(LANES):
                    pivot = pivots[w, p, lane]
                    missing = (pivot == _NO_THRESHOLD) | np.isnan(today[lane])
                    marks[day, w, p, lane] = MISSING if missing else below[lane] > pivot
                    undecided |= below[lane] == pivot
                if undecided:
                    for lane in range(LANES):
                        if below[lane] == pivots[w, p, lane]:
                            sample = baseline[
                                centre - half : centre + half + 1,
                                first : first + baseline_years,
                                lane,
                            ]
                            weight = upper_weight[p, sizes[w, lane]]
                            marks[day, w, p, lane] = _exceeds(today[lane], sample, weight)


@njit(nogil=True, cache=True)
def _exceeds(value: float, sample: np.ndarray, upper_weight: float) -> bool:
    """Whether `value` exceeds the quantile that lies between its two neighbours in `sample`."""
    if upper_weight == 0:
        return True
    low, high = -np.inf, np.inf
    for day in range(sample.shape[0]):
        for year in range(sample.shape[1]):
            other = np.float64(sample[day, year])
            # Choices of values, not of statements, so that no branch is mispredicted.
            low = max(low, other if other < value else -np.inf)
            high = min(high, other if other >= value else np.inf)
    if upper_weight < 0.5:
        return value > low + (high - low) * upper_weight
    return value > high - (high - low) * (1 - upper_weight)
