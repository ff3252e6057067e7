"""Whiten maps in space with Vecchia's approximation, in time and memory linear in the places.

The places are put in an order, and each is predicted from its nearest neighbours among those
before it. The standardised errors of those predictions are close to uncorrelated.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.spatial import KDTree

NEIGHBOURS = 20
_RANGES = (1.0, 3.0, 9.0, 27.0)  # The decays reach so many median distances to the nearest place.
_MOST_SHARED = 0.9  # This cap leaves a nugget, which keeps close neighbours' weights moderate.


def spatial_whitener(
    points: np.ndarray, maps: np.ndarray, is_known: np.ndarray
) -> sparse.csr_array:
    """Return the sparse L for which `L @ maps` is nearly uncorrelated between places.

    `points` is `[place, 3]`. `maps` is `[place, year]`, standardised, and zero unless `is_known`.
    It enters only by products within a year, so the sign of a year's map makes no difference. Nor
    does the order in which places are given.
    """
    n = len(points)
    by_position = np.lexsort([(maps**2).max(axis=1), *points.T])
    order = by_position[np.random.default_rng(0).permutation(n)]  # Early places cover the map.
    points, maps, is_known = points[order], maps[order], is_known[order]
    before = _nearest_before(points)
    is_real = before < np.arange(n)[:, None]

    together = np.column_stack([before, np.arange(n)])
    offsets = (points[together] - points[:, None]).astype(np.float32)
    products = offsets @ offsets.transpose(0, 2, 1)
    squares = np.einsum("nii->ni", products)
    distance = np.sqrt((squares[:, :, None] + squares[:, None] - 2 * products).clip(0))
    apart = distance[:, -1, :-1]
    nearest = apart[n // 2 :, 0]
    if not nearest.any():
        return sparse.eye_array(n, format="csr")
    ranges = np.multiply(_RANGES, np.median(nearest[nearest > 0]))

    shares = _fit_decays(maps, is_known, before, is_real, np.exp(-apart[..., None] / ranges))
    correlation = np.zeros_like(distance)
    for share, reach in zip(shares[shares > 0], ranges[shares > 0], strict=True):
        correlation += float(share) * np.exp(distance / -float(reach))
    counts = np.column_stack([is_real, np.ones(n, bool)])
    correlation *= counts[:, :, None] & counts[:, None]
    np.einsum("nii->ni", correlation)[:] = 1

    with_own = correlation[:, :-1, -1]
    slopes = np.linalg.solve(correlation[:, :-1, :-1], with_own[..., None])[..., 0]
    error = np.sqrt(1 - (slopes * with_own).sum(axis=1, keepdims=True))
    entries = np.column_stack([-slopes, np.ones(n)]) / error
    rows = np.broadcast_to(order[:, None], together.shape)
    return sparse.csr_array((entries[counts], (rows[counts], order[together][counts])), (n, n))


def _nearest_before(points: np.ndarray) -> np.ndarray:
    """Return `[place, neighbour]`, nearest first. A place stands in for any that it lacks."""
    n = len(points)
    before = np.repeat(np.arange(n)[:, None], NEIGHBOURS, axis=1)
    start = 1
    while start < n:
        stop = min(max(start * 3 // 2, 2 * NEIGHBOURS), n)
        own = np.arange(start, stop)[:, None]
        found = KDTree(points[:stop]).query(points[start:stop], 2 * NEIGHBOURS)[1]
        earlier_first = np.argsort(found >= own, axis=1, kind="stable")[:, :NEIGHBOURS]
        before[start:stop] = np.minimum(np.take_along_axis(found, earlier_first, 1), own)
        start = stop
    return before


def _fit_decays(
    maps: np.ndarray,
    is_known: np.ndarray,
    before: np.ndarray,
    is_real: np.ndarray,
    decays: np.ndarray,
) -> np.ndarray:
    """Fit the share of variance in each decay, by least squares on neighbours' mean products."""
    products = np.einsum("nt,nmt->nm", maps, maps[before]) / np.mean(maps[is_known] ** 2)
    years = (is_known[:, None] & is_known[before]).sum(axis=2)
    pairs = is_real & (years > 0)
    if not pairs.any():
        return np.zeros(decays.shape[-1])
    root = np.sqrt(years[pairs])
    shares = nnls(decays[pairs] * root[:, None], products[pairs] / root)[0]
    return shares * _MOST_SHARED / max(shares.sum(), _MOST_SHARED)
