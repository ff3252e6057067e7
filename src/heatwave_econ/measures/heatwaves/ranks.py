"""Decide which days are hot from their rank in the baseline, without finding its quantiles.

A quantile lies between two neighbouring order statistics. A day that exceeds both is hot and one
that exceeds neither is not, so a count of the baseline's values that reach it nearly always
decides. Only a day between the two needs their values.

Each calendar day's baseline values are kept in falling order. The count takes the largest of every
day in the window, then the second largest, and so on. After a few rounds each place has found too
many to be hot, or finds no more. A count covers `LANES` places at once and serves every percentile.
"""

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
)
from heatwave_econ.measures.heatwaves.quantiles import Quantiles, between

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

    The rules are each percentile under each of the ascending `windows`. `sample` is a `Sample`'s
    values, with half the widest window before the first calendar day.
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
                    threshold = between(neighbours[0, lane], neighbours[1, lane], weight)
                    marks[w * n_percentiles + p, day, lane] = judged[day, lane] > threshold
