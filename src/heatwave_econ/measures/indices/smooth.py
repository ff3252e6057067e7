"""Sum the terms of a polynomial or a spline in each day's value.

Weather is stored in single precision, but every power and sum is taken in double precision.
"""

import numpy as np
from numba import njit

from heatwave_econ.config.index_kinds import Polynomial, Spline
from heatwave_econ.core.basis import spline_weights


def polynomial(index: Polynomial, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    return _sum_powers(values, spans, index.degree)


def spline(index: Spline, spans: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = _sum_values_and_cubes(values, spans, np.array(index.knots))
    # A plain sum over the knots rounds alike for any number of places, as BLAS does not.
    terms = [(w[:, None, None] * sums[1:]).sum(axis=0) for w in spline_weights(index.knots)]
    return np.array([sums[0], *terms])


@njit(nogil=True, cache=True)
def _sum_powers(values: np.ndarray, spans: np.ndarray, degree: int) -> np.ndarray:
    sums = np.zeros((degree, len(spans), values.shape[1]))
    base, power = np.empty(values.shape[1]), np.empty(values.shape[1])
    for period in range(len(spans)):
        for day in range(spans[period, 0], spans[period, 1]):
            for i in range(len(base)):
                value = values[day, i]
                base[i], power[i] = np.float64(value) if value == value else 0.0, 1.0
            for k in range(degree):
                total = sums[k, period]
                for i in range(len(total)):
                    power[i] *= base[i]
                    total[i] += power[i]
    return sums


@njit(nogil=True, cache=True)
def _sum_values_and_cubes(values: np.ndarray, spans: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Sum the values, and then the cubes of their excess over each knot."""
    sums = np.zeros((1 + len(knots), len(spans), values.shape[1]))
    for period in range(len(spans)):
        for day in range(spans[period, 0], spans[period, 1]):
            row, total = values[day], sums[0, period]
            for i in range(len(total)):
                total[i] += np.float64(row[i]) if row[i] == row[i] else 0.0
            for k, knot in enumerate(knots):
                total = sums[k + 1, period]
                for i in range(len(total)):
                    excess = np.float64(row[i]) - knot
                    total[i] += excess * excess * excess if excess > 0 else 0.0
    return sums
