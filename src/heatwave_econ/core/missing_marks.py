"""Find numbers such as -999 that stand for a missing value (sentinels, or fill values)."""

from collections.abc import Iterable

import numpy as np

_FAR_BELOW, _FAR_ABOVE = 2, 3
_HEAPED, _NEIGHBOURS = 5, 10
_MANY_VALUES = 10


def with_single_precision(marks: Iterable[float]) -> np.ndarray:
    """Return the marks and what Stata's `float` makes of them, which is seldom the same."""
    exact = np.array(list(marks), float)
    with np.errstate(over="ignore"):
        single = exact.astype(np.float32).astype(float)
    is_round = (single % 1000 == 0) & (np.abs(single) < 1e15)  # 99999999 becomes 100 million.
    return np.union1d(exact, single[~is_round])


def _usual_marks() -> np.ndarray:
    nines = [
        float(f"{'9' * digits}.{'9' * decimals}")
        for digits in range(2, 13)
        for decimals in range(4)
    ]
    repeated = [int(digit * length) for digit in "2345678" for length in range(3, 11)]
    nearly_nines = [10**digits - less for digits in range(3, 10) for less in (2, 3, 4)]
    negative = [*nines, *repeated, *nearly_nines, 88, 77, 2**15 - 1, 2**15, 2**31 - 1, 2**31]
    positive = [mark for mark in (*nines, 1e20) if mark >= 999]
    return with_single_precision([*(-mark for mark in negative), *positive])


_USUAL_MARKS = _usual_marks()
_FILL_VALUE = 1e30  # NetCDF and GIS programs fill gaps with this or more.


def suspected_mark(values: np.ndarray, accepted: Iterable[float] = ()) -> float | None:
    """Return a value that looks like a mark for a gap, unless it is among those `accepted`.

    A number of a usual form is suspected if it lies far beyond all the other values, or is far
    commoner than those near it. So are -1 and -9, if repeated and the only negative value.

    >>> suspected_mark(np.array([-4.5, 3, -999])), suspected_mark(np.array([-1200, 3, -999.0]))
    (-999.0, None)
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    is_doubted = ~np.isin(distinct, with_single_precision(accepted))
    is_fill = np.abs(distinct) >= _FILL_VALUE
    is_mark = is_doubted & (is_fill | np.isin(distinct, _USUAL_MARKS))
    others, other_counts = distinct[~is_mark], counts[~is_mark]
    low, high = others.min(initial=0), others.max(initial=0)
    for mark, count in zip(distinct[is_mark], counts[is_mark], strict=True):
        place = int(np.searchsorted(others, mark))
        near = slice(max(place - _NEIGHBOURS, 0), place + _NEIGHBOURS)
        usual_count = other_counts[near][others[near] != 0].max(initial=1)
        is_far = mark < _FAR_BELOW * low or (mark > _FAR_ABOVE * high and len(others) > 1)
        if is_far or count >= _HEAPED * usual_count:
            return float(mark)
    if len(distinct) > 1 and distinct[1] >= 0 and is_doubted[0] and counts[0] > 2:
        is_varied = len(distinct) > _MANY_VALUES
        if (distinct[0] == -1 and is_varied) or (distinct[0] == -9 and (is_varied or high < 9)):
            return float(distinct[0])
    return None
