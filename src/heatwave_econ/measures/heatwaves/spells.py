"""Turn marked days into monthly tallies of heatwaves, and months into the measures asked for.

Marks are `[rule, day, lane]`. All lanes advance through time together, without a branch.
"""

import numpy as np
from numba import njit

from heatwave_econ.measures.heatwaves.lanes import LANES, full, larger, put, row, where
from heatwave_econ.measures.heatwaves.ranks import HOT, MISSING

DAYS, LONGEST, COUNT, EXCESS = range(4)  # the order of spell_definitions.STATISTICS


@njit(nogil=True, cache=True)
def tally_marks(marks: np.ndarray, month_starts: np.ndarray) -> np.ndarray:
    """Hot and missing days, as `[rule, month of the study, hot or missing, lane]`."""
    n_rules, n_days, _ = marks.shape
    tally = np.empty((n_rules, len(month_starts) - 1, 2, LANES), np.uint8)
    zero, one = full(marks, 0), full(marks, 1)
    for rule in range(n_rules):
        for month in range(tally.shape[1]):
            hot = missing = zero
            for day in range(month_starts[month], month_starts[month + 1]):
                mark = row(marks, rule * n_days + day)
                hot = hot + where(mark == full(mark, HOT), one, zero)
                missing = missing + where(mark == full(mark, MISSING), one, zero)
            put(tally, 2 * (rule * tally.shape[1] + month), hot)
            put(tally, 2 * (rule * tally.shape[1] + month) + 1, missing)
    return tally


@njit(nogil=True, cache=True)
def measure_spells(
    marks: np.ndarray,
    beyond: np.ndarray,
    month_starts: np.ndarray,
    is_cut: np.ndarray,
    min_days: np.ndarray,
    measures: np.ndarray,
    features: np.ndarray,
) -> None:
    """Fill `features[rule, min_days, measure, year, lane]`. Runs end before a month that `is_cut`.

    A row of `measures` is its position, its statistic, the month in which its first season starts,
    and how many months it has. `beyond` has the degrees over the threshold, if any needs them.
    """
    lengths = np.empty(marks.shape[1:], np.uint16)
    monthly = np.empty((EXCESS, len(is_cut), LANES), np.uint16)
    excess = np.empty(monthly.shape[1:])
    for rule in range(len(marks)):
        _run_lengths(marks[rule], month_starts, is_cut, lengths)
        for m, least in enumerate(min_days):
            _tally_spells(lengths, month_starts, is_cut, least, monthly)
            if beyond.size:
                _sum_excess(lengths, beyond[rule], month_starts, least, excess)
            for position, statistic, start, n_months in measures:
                for year, feature in enumerate(features[rule, m, position]):
                    first = start + 12 * year
                    if statistic == EXCESS:
                        _add_up(excess[first : first + n_months], False, feature)
                    else:
                        months = monthly[statistic, first : first + n_months]
                        _add_up(months, statistic == LONGEST, feature)


@njit(nogil=True, cache=True)
def _run_lengths(
    marks: np.ndarray, month_starts: np.ndarray, is_cut: np.ndarray, lengths: np.ndarray
) -> None:
    """Give each hot day the length of its whole run."""
    zero, one, first = full(lengths, 0), full(lengths, 1), 0
    for month in range(1, len(month_starts)):
        if month == len(is_cut) or is_cut[month]:
            so_far = later = zero
            for day in range(first, month_starts[month]):
                so_far = where(row(marks, day) == full(marks, HOT), so_far + one, zero)
                put(lengths, day, so_far)
            for day in range(month_starts[month] - 1, first - 1, -1):
                now = row(lengths, day)
                later = where(now == zero, zero, larger(now, later))
                put(lengths, day, later)
            first = month_starts[month]


@njit(nogil=True, cache=True)
def _tally_spells(
    lengths: np.ndarray,
    month_starts: np.ndarray,
    is_cut: np.ndarray,
    min_days: int,
    monthly: np.ndarray,
) -> None:
    """A day counts to its own month; a heatwave, with its whole length, to that of its first."""
    zero, one, least = full(lengths, 0), full(lengths, 1), full(lengths, min_days)
    before = zero
    for month in range(len(is_cut)):
        days = longest = count = zero
        if is_cut[month]:
            before = zero
        for day in range(month_starts[month], month_starts[month + 1]):
            now = row(lengths, day)
            begun = where(before == zero, now, zero)
            days = days + where(least <= now, one, zero)
            count = count + where(least <= begun, one, zero)
            longest, before = larger(longest, begun), now
        put(monthly, DAYS * len(is_cut) + month, days)
        put(monthly, LONGEST * len(is_cut) + month, where(least <= longest, longest, zero))
        put(monthly, COUNT * len(is_cut) + month, count)


@njit(nogil=True, cache=True)
def _sum_excess(
    lengths: np.ndarray,
    beyond: np.ndarray,
    month_starts: np.ndarray,
    min_days: int,
    monthly: np.ndarray,
) -> None:
    zero, least = full(beyond, 0), full(lengths, min_days)
    for month in range(len(monthly)):
        total = zero
        for day in range(month_starts[month], month_starts[month + 1]):
            total = total + where(least <= row(lengths, day), row(beyond, day), zero)
        put(monthly, month, total)


@njit(inline="always")
def _add_up(months: np.ndarray, takes_largest: bool, feature: np.ndarray) -> None:
    total = row(months, 0)
    for month in range(1, len(months)):
        total = larger(total, row(months, month)) if takes_largest else total + row(months, month)
    put(feature, 0, total)
