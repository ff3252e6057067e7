"""Compute degree days under a single sine wave between each day's low and high.

With m the middle, a the half-range and θ = arccos((b − m)/a), a day has ((m − b)θ + a sin θ)/π
above b. That is max(m − b, 0) + a g(u), where u = 1 − |b − m|/a if that is positive, and g(u) is
u^1.5 times a smooth function. A polynomial gives that to 1e-12, and vectorises as arccos does not.
"""

from math import comb

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial

from heatwave_econ.config.index_kinds import DegreeDays

# Integrate the series of arccos(1 − u), and find the shortest polynomial as good on [0, 1].
_SERIES = Polynomial([comb(2 * k, k) / 8**k / (2 * k + 1) / (k + 1.5) for k in range(50)])
_FITTED = Chebyshev.interpolate(_SERIES * np.sqrt(2) / np.pi, 11, domain=[0, 1])
_COEFFICIENTS = tuple(_FITTED.convert(kind=Polynomial).coef[::-1].tolist())


def between_edges(index: DegreeDays, spans: np.ndarray, *daily: np.ndarray) -> np.ndarray:
    """`daily` is the high and the low, or else the mean, which then stands for both."""
    high, low, edges = daily[0], daily[-1], np.array(index.edges)
    sums = _above(high, low, spans, edges)
    sums[:-1] -= sums[1:].copy()
    if index.under:
        return np.concatenate([_above(-low, -high, spans, -edges[:1]), sums])
    return sums


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _above(tmax: np.ndarray, tmin: np.ndarray, spans: np.ndarray, edges: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(edges), len(spans), tmax.shape[1]))
    middle, half = np.empty(tmax.shape[1]), np.empty(tmax.shape[1])
    for period in range(len(spans)):
        for day in range(spans[period, 0], spans[period, 1]):
            for i in range(len(middle)):
                high, low = np.float64(tmax[day, i]), np.float64(tmin[day, i])
                middle[i], half[i] = (high + low) / 2, abs(high - low) / 2
            for e, edge in enumerate(edges):
                total, is_crossed = sums[e, period], False
                for i in range(len(total)):
                    total[i] += middle[i] - edge if middle[i] > edge else 0.0
                    is_crossed |= abs(middle[i] - edge) < half[i]
                for i in range(len(total) if is_crossed else 0):
                    depth = half[i] - abs(middle[i] - edge)
                    u, smooth = depth / half[i], 0.0
                    for coefficient in _COEFFICIENTS:
                        smooth = smooth * u + coefficient
                    part = depth * np.sqrt(u) * smooth
                    total[i] += part if depth > 0 else 0.0
    return sums
