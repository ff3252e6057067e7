"""Compute a coefficient's standard errors from its influence: each row's share of its error."""

from itertools import combinations

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial

from heatwave_econ.core.sphere import EARTH_RADIUS_KM, unit_vectors
from heatwave_econ.stats.effects import crossed
from heatwave_econ.stats.resampling import sums_by

_PLACES_AT_ONCE = 64
# On [0, 1], arccos(1 − u) is √u times this polynomial to 1e-13. It vectorises, as arccos does not.
_ARC = Chebyshev.interpolate(lambda u: 2 * np.arcsin(np.sqrt(u / 2)) / np.sqrt(u), 15, [0, 1])
_ARC_COEFFICIENTS = tuple(_ARC.convert(kind=Polynomial).coef[::-1].tolist())


def small_sample_factor(n_rows: int, n_clusters: int, n_parameters: int) -> float:
    """Return fixest's correction to a clustered variance, or NaN if there are too few data."""
    if n_clusters < 2 or n_rows <= n_parameters:
        return np.nan
    return n_clusters / (n_clusters - 1) * (n_rows - 1) / (n_rows - n_parameters)


def clustered_covariance(
    influence: np.ndarray, residual: np.ndarray, n_parameters: int, *clusters: np.ndarray
) -> np.ndarray:
    """Cluster the errors `influence[row, term] * residual` one way or several, as fixest does.

    Pairs of rows that share several clusters are counted once, by inclusion and exclusion. The
    correction uses the smallest number of clusters.
    """
    covariance = np.zeros((influence.shape[1], influence.shape[1]))
    for n_ways in range(1, len(clusters) + 1):
        for ways in combinations(clusters, n_ways):
            sums = sums_by(ways[0] if n_ways == 1 else crossed(*ways), residual, influence)
            covariance -= (-1) ** n_ways * sums.T @ sums
    n_clusters = min(int(cluster.max()) + 1 for cluster in clusters)
    return covariance * small_sample_factor(len(influence), n_clusters, n_parameters)


def clustered_error(influence: np.ndarray, n_parameters: int, *clusters: np.ndarray) -> float:
    """Return one estimate's clustered error, given each row's share of its error."""
    ones = np.ones((len(influence), 1))
    return root_of(clustered_covariance(ones, influence, n_parameters, *clusters).item())


def conley_errors(
    influence: np.ndarray, latitude: np.ndarray, longitude: np.ndarray, cut_offs_km: list[int]
) -> list[float]:
    """Use a Bartlett kernel in distance within a year, and all pairs of years within a place.

    `influence` is `[place, year]`, zero where there is no row. No small-sample correction is made.
    """
    order = np.argsort(latitude, kind="stable")
    latitude, influence = latitude[order], influence[order]
    points = unit_vectors(latitude, longitude[order])
    reach = np.degrees(max(cut_offs_km, default=0) / EARTH_RADIUS_KM)
    # Start from the pairs of years within a place, less those that the kernel will count.
    variances = np.full(len(cut_offs_km), (influence.sum(axis=1) ** 2).sum() - (influence**2).sum())
    for start in range(0, len(points), _PLACES_AT_ONCE):
        part = slice(start, start + _PLACES_AT_ONCE)
        # Each pair is met once, from its southern end, and only if it can be within reach.
        end = np.searchsorted(latitude, latitude[part][-1] + reach, "right")
        products = influence[part] @ influence[start:end].T
        products[:, _PLACES_AT_ONCE:] *= 2
        cosines = points[part] @ points[start:end].T
        variances += _bartlett_sums(products, cosines, np.array(cut_offs_km, float))
    return [root_of(variance) for variance in variances]


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _bartlett_sums(
    products: np.ndarray, cosines: np.ndarray, cut_offs_km: np.ndarray
) -> np.ndarray:
    """Add up pairs' products under each cut-off's kernel, given the cosines of their distances."""
    sums = np.zeros(len(cut_offs_km))
    km, depth = np.empty(products.shape[1]), np.empty(products.shape[1])
    for place in range(len(products)):
        cosine, product = cosines[place], products[place]
        for i in range(len(km)):
            depth[i], km[i] = 1 - abs(cosine[i]) if abs(cosine[i]) < 1 else 0.0, 0.0
        for coefficient in _ARC_COEFFICIENTS:
            for i in range(len(km)):
                km[i] = km[i] * depth[i] + coefficient
        for i in range(len(km)):
            angle = np.sqrt(depth[i]) * km[i]
            km[i] = EARTH_RADIUS_KM * (angle if cosine[i] > 0 else np.pi - angle)
        for k, cut_off in enumerate(cut_offs_km):
            total = 0.0
            for i in range(len(km)):
                total += product[i] * (cut_off - km[i] if km[i] < cut_off else 0.0)
            sums[k] += total / cut_off
    return sums


def root_of(variance: float) -> float:
    """Two-way and Conley variances can come out negative, and then give no error."""
    return float(np.sqrt(variance)) if variance > 0 else np.nan


def error_by_year(influence: np.ndarray, residual: np.ndarray) -> float:
    """Return the standard error of an estimate whose error is the sum of `influence * residual`.

    Both are `[place, year]`. The variance is clustered by year, with a leverage correction. That is
    often far too small by chance when a few hot years hold the information. So it has a floor: the
    variance from setting each year's influence against the other years' residuals.
    """
    information = (influence**2).sum(axis=0)
    if not information.sum() > information.max() * (1 + 1e-9):
        return np.inf
    squares = (influence.T @ residual) ** 2
    leverage = information / information.sum()
    clustered = (np.diag(squares) / (1 - leverage)).sum()
    np.fill_diagonal(squares, 0)
    return float(np.sqrt(max(clustered, squares.sum() / (len(squares) - 1))))
