"""Sum by cluster, and test by flipping whole clusters' signs (the wild cluster bootstrap)."""

import numpy as np
from scipy import sparse

from heatwave_econ.core.parallel import in_batches

_WEBB_POINTS = np.sqrt([0.5, 1, 1.5])
_FEW_CLUSTERS = 12  # Below this, two signs give too few distinct draws.
_DRAWS_AT_ONCE, _COLUMNS_AT_ONCE = 100, 16


def sums_by(cluster: np.ndarray, weight: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the `[cluster, column]` sums of `weight[row] * values[row, column]`."""
    spread = sparse.csc_array((weight, cluster, np.arange(len(cluster) + 1)))
    starts = range(0, max(values.shape[1], 1), _COLUMNS_AT_ONCE)  # A product copies its columns.
    return np.hstack([spread @ values[:, k : k + _COLUMNS_AT_ONCE] for k in starts])


def random_signs(rng: np.random.Generator, draws: int, clusters: int) -> np.ndarray:
    return rng.choice([-1.0, 1.0], (draws, clusters))


def largest_sums(weights: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return, for each row of `weights`, the largest size of its products with the columns."""
    parts = in_batches(weights, _DRAWS_AT_ONCE)
    return np.concatenate([abs(part @ columns).max(axis=1) for part in parts])


def p_value(observed: float | np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return the share of draws at least as large, counting the sample itself as one."""
    smaller = np.searchsorted(np.sort(draws), np.multiply(observed, 1 - 1e-9))
    return (1 + len(draws) - smaller) / (1 + len(draws))


def critical_value(draws: np.ndarray, level: float) -> float:
    """Return what a statistic must exceed for its `p_value` to be at most `level`."""
    allowed = int(level * (len(draws) + 1) + 1e-9)
    return float(np.sort(draws)[-allowed]) if allowed else np.inf


def wild_weights(rng: np.random.Generator, draws: int, clusters: int) -> np.ndarray:
    signs = random_signs(rng, draws, clusters)
    return signs * rng.choice(_WEBB_POINTS, signs.shape) if clusters < _FEW_CLUSTERS else signs


def p_of_sum(scores: np.ndarray, signs: np.ndarray) -> float:
    """Test that the clusters' `scores` centre on zero. `signs` is `[flip, cluster]`."""
    return float(p_value(abs(scores.sum()), abs(signs @ scores)))


def ratio_interval(
    top: np.ndarray, bottom: np.ndarray, signs: np.ndarray, level: float
) -> tuple[float, float]:
    """Return the span of every b at which `p_of_sum(top - b * bottom)` exceeds `level`.

    With an instrument's products by cluster, this inverts the test of Anderson and Rubin. Nothing
    is divided by the sum of `bottom`, so that may be near zero; the span then has no bounds.
    """
    if p_of_sum(bottom, signs) > level:
        return -np.inf, np.inf
    # A flipped sum is as large as the real one between two values of b, or else outside them.
    mixed = signs[abs(signs.sum(axis=1)) < signs.shape[1]]
    with np.errstate(divide="ignore", invalid="ignore"):
        ends = np.sort([(half @ top) / (half @ bottom) for half in (mixed > 0, mixed < 0)], axis=0)
    is_between = abs(mixed @ bottom) < abs(bottom.sum())
    turn, order = np.where(is_between, 1, -1), np.argsort(ends.ravel(), kind="stable")
    as_large = len(signs) - is_between.sum() + np.concatenate([turn, -turn])[order].cumsum()
    held = np.flatnonzero((1 + as_large) / (1 + len(signs)) > level)
    points = ends.ravel()[order]
    return float(points[held[0]]), float(points[held[-1] + 1])
