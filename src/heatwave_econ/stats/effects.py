"""Project fixed effects and varying slopes out of an unbalanced panel, exactly and in one step.

This is the within transformation. The normal equations of the dummies are solved by block
elimination, one term after another, so nothing iterates.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from heatwave_econ.core.parallel import in_batches

_COLUMNS_AT_ONCE = 16  # So few columns stay in the cache between the two passes.


class Term(NamedTuple):
    """A term has one coefficient for each group: an intercept, or a slope on a variable."""

    group: np.ndarray
    """This numbers each row's group from zero."""
    slope: np.ndarray | None = None


class _Block(NamedTuple):
    """A block holds what is needed to eliminate some of the effects from those after them."""

    inverse: sparse.csr_array
    multipliers: sparse.csr_array | np.ndarray
    rank: int


class FixedEffects:
    """This projects out any number of terms, under weights that may be zero.

    Put the terms with the most groups first. The leading ones that share one `group` array belong
    to a unit, and are solved in closed form. Each later term takes a dense inverse of every set of
    its groups that the earlier terms connect.
    """

    def __init__(self, terms: list[Term], weight: np.ndarray | None = None) -> None:
        self._terms, unit = terms, terms[0].group
        self._weight = np.ones(len(unit)) if weight is None else weight / weight.mean()
        self.root_weight = np.sqrt(self._weight)

        # Each row has, for each term, an index into the vector of all effects and a multiplier.
        values = [np.ones(len(unit)) if t.slope is None else _standardised(t.slope) for t in terms]
        n_own = next((k for k, term in enumerate(terms) if term.group is not unit), len(terms))
        for k in range(n_own):
            for earlier in values[:k]:
                sums = (np.bincount(unit, self._weight * earlier * v) for v in (values[k], earlier))
                values[k] = values[k] - _ratio(*sums)[unit] * earlier
        starts = np.cumsum([0, *(int(term.group.max()) + 1 for term in terms)])
        self._index = (np.column_stack([t.group for t in terms]) + starts[:-1]).astype(np.uint32)
        self._value, self._n_effects = np.column_stack(values), int(starts[-1])

        dummies = sparse.csr_array(
            (
                (self._value * self.root_weight[:, None]).ravel(),
                self._index.ravel(),
                np.arange(0, self._index.size + 1, len(terms)),
            )
        )
        self._blocks = _eliminate((dummies.T @ dummies).tocsr(), starts[n_own:])

    def project(self, values: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        """Return the residuals of `values[row, column]`, times the root of each row's weight.

        Plain least squares on the result is weighted least squares with the effects.
        `overwrite` allows the result to take the memory of `values`.
        """
        return self._residuals(values, self._weight, self.root_weight, overwrite)

    def project_transposed(self, values: np.ndarray) -> np.ndarray:
        """Apply the transpose of the linear map that `project` applies."""
        return self._residuals(values, self.root_weight, self._weight, False)

    def lost_without(
        self, is_dropped: np.ndarray, projected: np.ndarray, leading: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what dropping rows and projecting again takes from the products of the `leading`
        columns with all columns, and from each column's sum of squares.

        Projected columns sum to zero within every effect, so the dropped rows alone tell the rest.
        """
        rest = FixedEffects(self._terms, self._weight * ~is_dropped)
        dropped = np.asfortranarray(projected.T[:, is_dropped].T)
        terms = rest._index[is_dropped], rest._value[is_dropped]
        sums = _add_up(dropped, self.root_weight[is_dropped], *terms, self._n_effects)
        effects = _solve(rest._blocks, sums) / (self._weight * ~is_dropped).mean()
        products = dropped.T[leading] @ dropped + sums[:, leading].T @ effects
        return products, (dropped**2).sum(axis=0) + (sums * effects).sum(axis=0)

    def errors_without(self, is_dropped: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Make a function that turns the dropped rows of projected columns into prediction errors.

        Those are what is left, times the root of the weight, by effects that are fitted to the
        other rows alone. An effect that has no other rows is arbitrary.
        """
        weight = self._weight * ~is_dropped
        rest, scale, n_effects = FixedEffects(self._terms, weight), weight.mean(), self._n_effects
        terms, blocks = (rest._index[is_dropped], rest._value[is_dropped]), rest._blocks
        root = self.root_weight[is_dropped]

        def errors(dropped: np.ndarray) -> np.ndarray:
            effects = _solve(blocks, _add_up(dropped, root, *terms, n_effects))
            result = np.empty_like(dropped)
            _subtract(dropped, np.ones(len(root)), -root / scale, *terms, effects, result)
            return result

        return errors

    def parameters(self, *clusters: np.ndarray) -> int:
        """Count the parameters of a two-way model as fixest does.

        That is one constant, the intercepts that no cluster nests, and the identified slopes.
        """
        unit, period = (term.group for term in self._terms if term.slope is None)
        count = 1 + sum(
            int(effect.max())
            for effect in (unit, period)
            if not any(_is_nested(effect, cluster) for cluster in clusters)
        )
        if len(self._terms) > 2:
            count += sum(block.rank for block in self._blocks) - _two_way_rank(unit, period)
        return count

    def _residuals(
        self, values: np.ndarray, in_sums: np.ndarray, on_fit: np.ndarray, overwrite: bool
    ) -> np.ndarray:
        """Keep the layout of `values`, since a transposed copy takes as long as the projection."""
        is_by_row = values.flags.c_contiguous
        values = np.asarray(values, np.float64, order="C" if is_by_row else "F")
        result = values if overwrite else np.empty_like(values)
        every, terms = range(values.shape[1]), (self._index, self._value)
        for batch in [every] if is_by_row else in_batches(every, _COLUMNS_AT_ONCE):
            part = np.s_[:, batch.start : batch.stop]
            sums = _add_up(values[part], in_sums, *terms, self._n_effects)
            effects = _solve(self._blocks, sums)
            _subtract(values[part], self.root_weight, on_fit, *terms, effects, result[part])
        return result


def codes(labels: np.ndarray) -> np.ndarray:
    """Number the distinct labels from zero, in sorted order."""
    return pd.factorize(labels, sort=True)[0].astype(np.uint32)


def without_singletons(*labels: np.ndarray) -> np.ndarray:
    """Mark the rows left once those alone with any of their labels have gone, until none is."""
    groups, kept = [codes(label) for label in labels], np.ones(len(labels[0]), bool)
    while True:
        shared = np.all([np.bincount(group, kept)[group] > 1 for group in groups], axis=0)
        if not (kept & ~shared).any():
            return kept
        kept &= shared


def _standardised(slope: np.ndarray) -> np.ndarray:
    return slope / (np.sqrt(np.mean(slope**2.0)) or 1)


def _ratio(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    """Divide, and give zero where nothing is left to divide by."""
    return top / np.where(bottom > 1e-20, bottom, np.inf)


def _eliminate(system: sparse.csr_array, ends: np.ndarray) -> list[_Block]:
    """Factor the normal equations into blocks that stop at `ends`. The first is diagonal."""
    gross, blocks = system.diagonal(), []
    for start, end in zip([0, *ends], ends, strict=False):
        n = end - start
        if start == 0:
            diagonal = _ratio(1, gross[:n])
            inverse = sparse.diags_array(diagonal, format="csr")
            rank = int(np.count_nonzero(diagonal))
        else:
            inverse, rank = _pseudo_inverse(system[:n, :n], gross[start:end])
        cross = system[:n, n:]
        if 4 * cross.nnz > np.prod(cross.shape):  # All units share the effects of years.
            cross = cross.toarray()
        blocks.append(_Block(inverse, inverse @ cross, rank))
        system = system[n:, n:] - sparse.csr_array(cross.T @ blocks[-1].multipliers)
    return blocks


def _solve(blocks: list[_Block], sums: np.ndarray) -> np.ndarray:
    """Turn weighted sums by effect into the effects. Both are `[effect, column]`."""
    (inverse, multipliers, _), *later = blocks
    own, others = np.split(sums, [inverse.shape[0]])
    if not later:
        return inverse @ own
    rest = _solve(later, others - multipliers.T @ own)
    return np.vstack([inverse @ own - multipliers @ rest, rest])


def _pseudo_inverse(system: sparse.csr_array, gross: np.ndarray) -> tuple[sparse.csr_array, int]:
    """Invert each connected set of effects apart, such as one parent's years, and give the rank.

    `gross` is the diagonal before any elimination, against which rounding is judged.
    """
    component = connected_components(system, directed=False)[1]
    order, ends = np.argsort(component, kind="stable"), np.bincount(component).cumsum()
    system, gross = system[order][:, order], gross[order]
    inverses, rank = [], 0
    for start, end in zip([0, *ends], ends, strict=False):
        eigenvalues, vectors = np.linalg.eigh(system[start:end, start:end].toarray())
        spans = eigenvalues > 1e-11 * gross[start:end].max()
        inverses.append(sparse.coo_array(vectors[:, spans] / eigenvalues[spans] @ vectors.T[spans]))
        rank += int(spans.sum())
    back = np.argsort(order)
    return sparse.block_diag(inverses, "csr")[back][:, back], rank


def _two_way_rank(unit: np.ndarray, period: np.ndarray) -> int:
    """Count the intercepts, less one for each connected set of units and periods."""
    n_units = int(unit.max()) + 1
    n = n_units + int(period.max()) + 1
    links = sparse.coo_array((np.ones(len(unit)), (unit, period + n_units)), (n, n))
    return n - int(connected_components(links, directed=False)[0])


def _is_nested(effect: np.ndarray, cluster: np.ndarray) -> bool:
    one_cluster = np.empty(effect.max() + 1, cluster.dtype)
    one_cluster[effect] = cluster
    return bool((one_cluster[effect] == cluster).all())


@njit(nogil=True, cache=True)
def _add_up(
    values: np.ndarray, weight: np.ndarray, index: np.ndarray, value: np.ndarray, n_effects: int
) -> np.ndarray:
    n_columns = values.shape[1]
    sums, weighted = np.zeros((n_effects, n_columns)), np.empty(n_columns)
    for row in range(len(index)):
        for c in range(n_columns):
            weighted[c] = weight[row] * values[row, c]
        for term in range(index.shape[1]):
            effect, multiplier = index[row, term], value[row, term]
            for c in range(n_columns):
                sums[effect, c] += multiplier * weighted[c]
    return sums


@njit(nogil=True, cache=True)
def _subtract(
    values: np.ndarray,
    on_values: np.ndarray,
    on_fit: np.ndarray,
    index: np.ndarray,
    value: np.ndarray,
    effects: np.ndarray,
    result: np.ndarray,
) -> None:
    n_columns = values.shape[1]
    fitted = np.empty(n_columns)
    for row in range(len(index)):
        fitted[:] = 0
        for term in range(index.shape[1]):
            effect, multiplier = index[row, term], value[row, term]
            for c in range(n_columns):
                fitted[c] += multiplier * effects[effect, c]
        for c in range(n_columns):
            result[row, c] = on_values[row] * values[row, c] - on_fit[row] * fitted[c]
