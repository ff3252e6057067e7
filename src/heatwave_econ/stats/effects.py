"""Project fixed effects and linear trends out of an unbalanced panel, exactly and in one step."""

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_COLUMNS_AT_ONCE = 16  # few enough to stay in cache between the two passes

Trend = tuple[np.ndarray, np.ndarray]
"""Each row's time, and the group whose slope it takes: its unit, or a set of whole units."""


class FixedEffects:
    """What belongs to a unit is solved for in closed form, which leaves a small system.

    Each row has the same few terms: an index into the vector of all effects, and a multiplier.
    The units' own effects come first in that vector, and are orthogonal to each other.
    """

    def __init__(
        self,
        unit: np.ndarray,
        period: np.ndarray,
        weight: np.ndarray | None = None,
        trend: Trend | None = None,
    ) -> None:
        self.unit, self.period, self._trend = codes(unit), codes(period), trend
        self._weight = np.ones(len(unit)) if weight is None else weight / weight.mean()
        self.root_weight = np.sqrt(self._weight)
        own, shared = [(self.unit, np.ones(len(unit)))], [(self.period, np.ones(len(unit)))]
        if trend:
            time, group = trend[0] - trend[0].mean(), codes(trend[1])
            means = _ratio(*(np.bincount(self.unit, self._weight * t) for t in (time, 1)))
            is_by_unit = group.max() == self.unit.max()
            (own if is_by_unit else shared).append((group, (time - means[self.unit]) / time.std()))
        starts = np.cumsum([0, *(int(index.max()) + 1 for index, _ in own + shared)])
        self._n_own, self._n_effects = starts[len(own)], starts[-1]
        self._index = np.column_stack([index for index, _ in own + shared]) + starts[:-1]
        self._index = self._index.astype(np.uint32)
        self._value = np.column_stack([value for _, value in own + shared])

        terms = sparse.csr_array(
            (
                (self._value * self.root_weight[:, None]).ravel(),
                self._index.ravel(),
                np.arange(0, self._index.size + 1, self._index.shape[1]),
            )
        )
        products, n = (terms.T @ terms).tocsr(), self._n_own
        self._own_inverse = _ratio(1, products.diagonal()[:n])[:, None]
        cross = products[:n, n:]
        self._shares = cross.multiply(self._own_inverse).tocsr()
        if 4 * cross.nnz > np.prod(cross.shape):  # as with effects of years that all units share
            cross, self._shares = cross.toarray(), self._shares.toarray()
        explained = sparse.csr_array(cross.T @ self._shares)
        self._inverse, rank, n_blocks = _block_inverse(products[n:, n:], explained)
        without_trends = int(self.unit.max()) + int(self.period.max()) + 2 - n_blocks
        self._n_slopes = np.count_nonzero(self._own_inverse) + rank - without_trends if trend else 0

    def project(self, values: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        """Residuals of `values[row, column]`, times the root of each row's weight.

        Plain least squares on the result is weighted least squares with the effects.
        `overwrite` allows the result to take the memory of `values`.
        """
        columns = np.ascontiguousarray(values.T, np.float64)
        result = columns if overwrite else np.empty_like(columns)
        for start in range(0, len(columns), _COLUMNS_AT_ONCE):
            part = slice(start, start + _COLUMNS_AT_ONCE)
            sums = _add_up(columns[part], self._weight, self._index, self._value, self._n_effects)
            effects = self._solve(sums)
            _subtract(
                columns[part], self.root_weight, self._index, self._value, effects, result[part]
            )
        return result.T

    def lost_without(
        self, is_dropped: np.ndarray, projected: np.ndarray, leading: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """What dropping rows and projecting again takes from the products of the `leading` columns
        with all, and from each column's sum of squares.

        Projected columns sum to zero within every effect, so the dropped rows alone tell the rest.
        """
        rest = FixedEffects(self.unit, self.period, self._weight * ~is_dropped, self._trend)
        dropped = np.ascontiguousarray(projected.T[:, is_dropped])
        terms = rest._index[is_dropped], rest._value[is_dropped]
        sums = _add_up(dropped, self.root_weight[is_dropped], *terms, self._n_effects)
        effects = rest._solve(sums) / (self._weight * ~is_dropped).mean()
        products = dropped[leading] @ dropped.T + sums[:, leading].T @ effects
        return products, (dropped**2).sum(axis=1) + (sums * effects).sum(axis=0)

    def parameters(self, *clusters: np.ndarray) -> int:
        """The effects that fixest counts: not those nested in a cluster, but one constant."""
        free = [
            int(effect.max())
            for effect in (self.unit, self.period)
            if not any(_is_nested(effect, cluster) for cluster in clusters)
        ]
        return 1 + sum(free) + int(self._n_slopes)

    def _solve(self, sums: np.ndarray) -> np.ndarray:
        """From weighted sums by effect to the effects, both `[effect, column]`."""
        own = sums[: self._n_own]
        shared = self._inverse @ (sums[self._n_own :] - self._shares.T @ own)
        return np.vstack([own * self._own_inverse - self._shares @ shared, shared])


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


def _ratio(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    """Zero where nothing is left to divide by."""
    return top / np.where(bottom > 1e-20, bottom, np.inf)


def _block_inverse(
    gross: sparse.csr_array, explained: sparse.csr_array
) -> tuple[sparse.csr_array, int, int]:
    """The pseudo-inverse of the difference, its rank, and how many blocks it falls into.

    With effects for each parent's years, each parent is a block.
    """
    n_blocks, block = connected_components(gross + abs(explained))
    order, ends = np.argsort(block, kind="stable"), np.bincount(block).cumsum()
    system, size = (gross - explained).tocsr()[order][:, order], gross.diagonal()[order]
    inverses, rank = [], 0
    for start, end in zip([0, *ends], ends, strict=False):
        eigenvalues, vectors = np.linalg.eigh(system[start:end, start:end].toarray())
        spans = eigenvalues > 1e-11 * size[start:end].max()
        inverses.append(sparse.coo_array(vectors[:, spans] / eigenvalues[spans] @ vectors.T[spans]))
        rank += int(spans.sum())
    back = np.argsort(order)
    return sparse.block_diag(inverses, "csr")[back][:, back], rank, n_blocks


def _is_nested(effect: np.ndarray, cluster: np.ndarray) -> bool:
    one_cluster = np.empty(effect.max() + 1, cluster.dtype)
    one_cluster[effect] = cluster
    return bool((one_cluster[effect] == cluster).all())


@njit(nogil=True, cache=True)
def _add_up(
    columns: np.ndarray, weight: np.ndarray, index: np.ndarray, value: np.ndarray, n_effects: int
) -> np.ndarray:
    sums, row_values = np.zeros((n_effects, len(columns))), np.empty(len(columns))
    for row in range(len(index)):
        for c in range(len(columns)):
            row_values[c] = weight[row] * columns[c, row]
        for term in range(index.shape[1]):
            effect, multiplier = index[row, term], value[row, term]
            for c in range(len(columns)):
                sums[effect, c] += multiplier * row_values[c]
    return sums


@njit(nogil=True, cache=True)
def _subtract(
    columns: np.ndarray,
    scale: np.ndarray,
    index: np.ndarray,
    value: np.ndarray,
    effects: np.ndarray,
    result: np.ndarray,
) -> None:
    has_trend = index.shape[1] > 2
    for c in range(len(columns)):
        own = effects[:, c].copy()
        for row in range(len(index)):
            fitted = own[index[row, 0]] + value[row, 1] * own[index[row, 1]]
            if has_trend:
                fitted += value[row, 2] * own[index[row, 2]]
            result[c, row] = scale[row] * (columns[c, row] - fitted)
