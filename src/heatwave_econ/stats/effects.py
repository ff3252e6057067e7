"""Project two sets of fixed effects out of an unbalanced panel, exactly and without iterating."""

import numpy as np
import pandas as pd
from numba import njit


class FixedEffects:
    """Unit effects are solved for in closed form, which leaves one small system for the periods."""

    def __init__(self, unit: np.ndarray, period: np.ndarray, weight: np.ndarray | None = None):
        self.unit, self.period = codes(unit), codes(period)
        self._weight = np.ones(len(unit)) if weight is None else weight / weight.mean()
        shape = (int(self.unit.max()) + 1, int(self.period.max()) + 1)
        cells = self.unit.astype(np.int64) * shape[1] + self.period
        table = np.bincount(cells, self._weight, shape[0] * shape[1]).reshape(shape)
        self._unit_weight = table.sum(axis=1)
        self._unit_shares = table / self._unit_weight[:, None]
        system = np.diag(table.sum(axis=0)) - table.T @ self._unit_shares
        self._inverse = np.linalg.pinv(system, rtol=1e-11, hermitian=True)
        self.root_weight = np.sqrt(self._weight)

    def project(self, values: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        """Residuals of `values[row, column]`, times the root of each row's weight.

        Plain least squares on the result is weighted least squares with both effects.
        `overwrite` allows the result to take the memory of `values`.
        """
        columns = np.ascontiguousarray(values.T, np.float64)
        result = columns if overwrite else np.empty_like(columns)
        for start in range(0, len(columns), 16):  # few enough to stay in cache between the passes
            part = slice(start, start + 16)
            unit_sums = np.zeros((len(columns[part]), len(self._unit_weight)))
            period_sums = np.zeros((len(columns[part]), len(self._inverse)))
            _add_up(columns[part], self._weight, self.unit, self.period, unit_sums, period_sums)
            by_period = (period_sums - unit_sums @ self._unit_shares) @ self._inverse
            by_unit = unit_sums / self._unit_weight - by_period @ self._unit_shares.T
            _subtract(
                columns[part],
                self.root_weight,
                self.unit,
                self.period,
                by_unit,
                by_period,
                result[part],
            )
        return result.T

    def parameters(self, *clusters: np.ndarray) -> int:
        """The effects that fixest counts: not those nested in a cluster, but one constant."""
        free = [
            int(effect.max())
            for effect in (self.unit, self.period)
            if not any(_is_nested(effect, cluster) for cluster in clusters)
        ]
        return 1 + sum(free)


def codes(labels: np.ndarray) -> np.ndarray:
    """Number the distinct labels from zero, in sorted order."""
    return pd.factorize(labels, sort=True)[0].astype(np.uint32)


def without_singletons(unit: np.ndarray, period: np.ndarray) -> np.ndarray:
    """Mark the rows left once those alone in a unit or period have gone, until none is."""
    unit, period, kept = codes(unit), codes(period), np.ones(len(unit), bool)
    while True:
        shared = (np.bincount(unit, kept)[unit] > 1) & (np.bincount(period, kept)[period] > 1)
        if not (kept & ~shared).any():
            return kept
        kept &= shared


def _is_nested(effect: np.ndarray, cluster: np.ndarray) -> bool:
    one_cluster = np.empty(effect.max() + 1, cluster.dtype)
    one_cluster[effect] = cluster
    return bool((one_cluster[effect] == cluster).all())


@njit(nogil=True, cache=True)
def _add_up(
    columns: np.ndarray,
    weight: np.ndarray,
    unit: np.ndarray,
    period: np.ndarray,
    unit_sums: np.ndarray,
    period_sums: np.ndarray,
) -> None:
    for row in range(len(unit)):
        for c in range(len(columns)):
            value = weight[row] * columns[c, row]
            unit_sums[c, unit[row]] += value
            period_sums[c, period[row]] += value


@njit(nogil=True, cache=True)
def _subtract(
    columns: np.ndarray,
    scale: np.ndarray,
    unit: np.ndarray,
    period: np.ndarray,
    by_unit: np.ndarray,
    by_period: np.ndarray,
    result: np.ndarray,
) -> None:
    for c in range(len(columns)):
        for row in range(len(unit)):
            effects = by_unit[c, unit[row]] + by_period[c, period[row]]
            result[c, row] = scale[row] * (columns[c, row] - effects)
