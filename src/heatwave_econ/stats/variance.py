"""Standard errors of one coefficient from its influence: each row's share of its sampling error."""

import numpy as np

from heatwave_econ.core.sphere import EARTH_RADIUS_KM, distances_km, unit_vectors
from heatwave_econ.stats.effects import codes

_PLACES_AT_ONCE = 256


def small_sample_factor(n_rows: int, n_clusters: int, n_parameters: int) -> float:
    """fixest's correction to a clustered variance; NaN where there is too little to estimate it."""
    if n_clusters < 2 or n_rows <= n_parameters:
        return np.nan
    return n_clusters / (n_clusters - 1) * (n_rows - 1) / (n_rows - n_parameters)


def clustered_error(influence: np.ndarray, n_parameters: int, *clusters: np.ndarray) -> float:
    """Clustered one way or two; with two, the correction uses the smaller number of clusters."""

    def squares(cluster: np.ndarray) -> float:
        return float((np.bincount(cluster, influence) ** 2).sum())

    variance = sum(map(squares, clusters))
    if len(clusters) == 2:
        first, second = clusters
        variance -= squares(codes(first.astype(np.int64) * (second.max() + 1) + second))
    n_clusters = min(int(cluster.max()) + 1 for cluster in clusters)
    return _root(variance * small_sample_factor(len(influence), n_clusters, n_parameters))


def conley_errors(
    influence: np.ndarray, latitude: np.ndarray, longitude: np.ndarray, cut_offs_km: list[int]
) -> list[float]:
    """Errors with a Bartlett kernel in distance within a year, plus all pairs within a place.

    `influence` is `[place, year]`, zero where there is no row. No small-sample correction.
    """
    order = np.argsort(latitude, kind="stable")
    latitude, influence = latitude[order], influence[order]
    points = unit_vectors(latitude, longitude[order])
    reach = np.degrees(max(cut_offs_km, default=0) / EARTH_RADIUS_KM)
    # Pairs of years within a place, less the same-year pairs that the kernel will count.
    variances = np.full(len(cut_offs_km), (influence.sum(axis=1) ** 2).sum() - (influence**2).sum())
    for start in range(0, len(points), _PLACES_AT_ONCE):
        part = slice(start, start + _PLACES_AT_ONCE)
        # Each pair is met once, from its southern end, and only if it can be within reach.
        end = np.searchsorted(latitude, latitude[part][-1] + reach, "right")
        km = distances_km(points[part], points[start:end])
        products = influence[part] @ influence[start:end].T
        products[:, _PLACES_AT_ONCE:] *= 2
        variances += [np.vdot(products, (cut - km).clip(0)) / cut for cut in cut_offs_km]
    return [_root(variance) for variance in variances]


def _root(variance: float) -> float:
    """Two-way and Conley variances can come out negative, and then give no error."""
    return float(np.sqrt(variance)) if variance > 0 else np.nan
