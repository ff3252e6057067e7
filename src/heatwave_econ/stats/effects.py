"""Project fixed effects and varying slopes out of an unbalanced panel.

This is the within transformation. The normal equations of the dummies are solved by block
elimination, one term after another. Only where that would take memory out of proportion to the
rows are the later terms solved by conjugate gradients instead.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.parallel import in_batches

_COLUMNS_AT_ONCE = 16  # So few columns stay in the cache between the two passes.
_DENSE_ENTRIES, _DENSE_ENTRIES_A_ROW = 4_000_000, 16  # Elimination may store the larger of these.
_SPARSE = 4  # A matrix is held as dense if it has at most so many cells for each entry.
_SOLVED = 1e-13  # Conjugate gradients stop when this share of the right-hand side is left.
_MOST_STEPS = 10_000


class Term(NamedTuple):
    """A term has one coefficient for each group: an intercept, or a slope on a variable."""

    group: np.ndarray
    """This numbers each row's group from zero."""
    slope: np.ndarray | None = None


type Matrix = sparse.csr_array | np.ndarray
type Factors = list[tuple[np.ndarray, np.ndarray]]
"""These stand for the sum of `left.T @ right`, of which seldom more than a part is needed."""


class _Block(NamedTuple):
    """A block holds what is needed to eliminate some of the effects from those after them."""

    inverse: Matrix
    multipliers: Matrix
    rank: int


class _Eliminated(NamedTuple):
    """This solves the normal equations exactly, by their blocks."""

    blocks: list[_Block]

    def solve(self, sums: np.ndarray) -> np.ndarray:
        """Turn weighted sums by effect into the effects. Both are `[effect, column]`."""
        (inverse, multipliers, _), *later = self.blocks
        own, others = np.split(sums, [inverse.shape[0]])
        if not later:
            return inverse @ own
        rest = _Eliminated(later).solve(others - multipliers.T @ own)
        return np.vstack([inverse @ own - multipliers @ rest, rest])

    def explained(self, sums: np.ndarray) -> Factors:
        """Factor `sums.T @ solve(sums)`, which needs no substitution back through the blocks."""
        factors = []
        for inverse, multipliers, _ in self.blocks:
            own, others = np.split(sums, [inverse.shape[0]])
            factors.append((own, inverse @ own))
            sums = others - multipliers.T @ own
        return factors

    @property
    def rank(self) -> int:
        return sum(block.rank for block in self.blocks)


class _Iterated(NamedTuple):
    """This eliminates the first block, which is diagonal, and iterates on all of the others."""

    inverse: np.ndarray
    cross: sparse.csr_array
    later: sparse.csr_array

    def solve(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums into effects, by conjugate gradients with a diagonal preconditioner."""
        inverse, scale = self.inverse[:, None], _ratio(1, self.later.diagonal())[:, None]
        own, others = np.split(sums, [len(inverse)])
        left = others - self.cross.T @ (inverse * own)
        enough = _SOLVED**2 * ((inverse * own**2).sum(axis=0) + (scale * others**2).sum(axis=0))
        rest, direction, size = np.zeros_like(left), scale * left, (scale * left**2).sum(axis=0)
        for _ in range(_MOST_STEPS):
            if not (is_open := size > enough).any():
                return np.vstack([inverse * (own - self.cross @ rest), rest])
            image = self.later @ direction - self.cross.T @ (inverse * (self.cross @ direction))
            step = size / np.where(is_open, (direction * image).sum(axis=0), np.inf)
            rest += step * direction
            left -= step * image
            before, size = size, (scale * left**2).sum(axis=0)
            direction = scale * left + size / np.where(is_open, before, np.inf) * direction
        raise InputError("model.effects: too few rows link these effects to solve them. Drop one.")

    def explained(self, sums: np.ndarray) -> Factors:
        return [(sums, self.solve(sums))]


class FixedEffects:
    """This projects out any number of terms, under weights that may be zero.

    Put the terms with the most groups first. The leading ones that share one `group` array belong
    to a unit, and are solved in closed form. Each later term takes a dense inverse of every set of
    its groups that the earlier terms connect, unless those sets are too large.
    """

    def __init__(self, terms: list[Term], weight: np.ndarray | None = None) -> None:
        self._terms, unit = terms, terms[0].group
        self._weight = np.ones(len(unit)) if weight is None else weight / weight.mean()
        self.root_weight = np.sqrt(self._weight)

        # Each row has, for each term, an index into the vector of all effects and a multiplier.
        values = [np.ones(len(unit)) if t.slope is None else _standardised(t.slope) for t in terms]
        self._n_own = next((k for k, t in enumerate(terms) if t.group is not unit), len(terms))
        self._starts = np.cumsum([0, *(int(term.group.max()) + 1 for term in terms)])
        groups = np.column_stack([term.group for term in terms])
        self._index = (groups + self._starts[:-1]).astype(np.uint32)
        self._n_effects = int(self._starts[-1])
        self._given = np.column_stack(values)
        self._value, self._equations = self._factored_under(self._weight)

    def project(self, values: np.ndarray, *, overwrite: bool = False) -> np.ndarray:
        """Return the residuals of `values[row, column]`, times the root of each row's weight.

        Plain least squares on the result is weighted least squares with the effects.
        `overwrite` allows the result to take the memory of `values`.
        """
        return self._residuals(values, self._weight, self.root_weight, overwrite)

    def project_transposed(self, values: np.ndarray) -> np.ndarray:
        """Apply the transpose of the linear map that `project` applies."""
        return self._residuals(values, self.root_weight, self._weight, False)

    def without(self, rows: np.ndarray | slice) -> WithoutRows:
        """Prepare to estimate the effects again with the rows at these positions left out."""
        weight = self._weight.copy()
        weight[rows] = 0
        value, equations = self._factored_under(weight)
        layout = self._index[rows], value[rows], self._n_effects
        return WithoutRows(self.root_weight[rows], *layout, equations)

    def parameters(self, *clusters: np.ndarray) -> int:
        """Count as `count_parameters` does, but only those slopes that are known to be free."""
        intercepts = [term for term in self._terms if term.slope is None]
        if len(intercepts) < len(self._terms) and isinstance(self._equations, _Eliminated):
            alone = FixedEffects(intercepts, self._weight)._equations
            if isinstance(alone, _Eliminated):
                return count_parameters(intercepts, *clusters) + self._equations.rank - alone.rank
        return count_parameters(self._terms, *clusters)

    def _factored_under(self, weight: np.ndarray) -> tuple[np.ndarray, _Eliminated | _Iterated]:
        """Return multipliers that make a unit's terms orthogonal, and the equations with those."""
        unit, value = self._terms[0].group, self._given.copy() if self._n_own > 1 else self._given
        for k in range(self._n_own):
            for earlier in value.T[:k]:
                sums = (np.bincount(unit, weight * earlier * v) for v in (value[:, k], earlier))
                value[:, k] -= _ratio(*sums)[unit] * earlier
        return value, _factored(self._index, value, weight, self._starts, self._n_own)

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
            effects = self._equations.solve(sums)
            _subtract(values[part], self.root_weight, on_fit, *terms, effects, result[part])
        return result


class WithoutRows(NamedTuple):
    """This tells how projected columns would change if the effects were fitted without some rows.

    Projected columns sum to zero within every effect, so the dropped rows alone tell the rest.
    Each method takes those rows of the projected columns.
    """

    root_weight: np.ndarray
    effect: np.ndarray
    value: np.ndarray
    n_effects: int
    equations: _Eliminated | _Iterated

    def lost(self, dropped: np.ndarray) -> Factors:
        """Return what the columns' cross-products would lose."""
        return [(dropped, dropped), *self.equations.explained(self._sums(dropped))]

    def errors(self, dropped: np.ndarray) -> np.ndarray:
        """Return the errors with which the other rows' effects predict these rows.

        They are times the root of the weight. An effect that has no other rows is arbitrary.
        """
        effects, result = self.equations.solve(self._sums(dropped)), np.empty_like(dropped)
        ones = np.ones(len(dropped))
        _subtract(dropped, ones, -self.root_weight, self.effect, self.value, effects, result)
        return result

    def _sums(self, dropped: np.ndarray) -> np.ndarray:
        return _add_up(dropped, self.root_weight, self.effect, self.value, self.n_effects)


def codes(labels: np.ndarray | pd.Series) -> np.ndarray:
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


def crossed(first: np.ndarray | pd.Series, *others: np.ndarray | pd.Series) -> np.ndarray:
    """Number the distinct combinations of several labels from zero, in sorted order."""
    group = codes(first)
    for other in map(codes, others):
        group = codes(group.astype(np.int64) * (int(other.max(initial=0)) + 1) + other)
    return group


def is_nested(effect: np.ndarray, cluster: np.ndarray) -> bool:
    """Tell whether each of an effect's groups lies within one cluster."""
    one_cluster = np.empty(effect.max() + 1, cluster.dtype)
    one_cluster[effect] = cluster
    return bool((one_cluster[effect] == cluster).all())


def count_parameters(terms: list[Term], *clusters: np.ndarray) -> int:
    """Count as fixest does: one constant, the intercepts that no cluster nests, and the slopes."""
    count = 1
    for group, slope in terms:
        if slope is not None:
            count += int(group.max()) + 1
        elif not any(is_nested(group, cluster) for cluster in clusters):
            count += int(group.max())
    return count


def _standardised(slope: np.ndarray) -> np.ndarray:
    return slope / (np.sqrt(np.mean(slope**2.0)) or 1)


def _ratio(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    """Divide, and give zero where nothing is left to divide by."""
    return top / np.where(bottom > 1e-20, bottom, np.inf)


def _factored(
    index: np.ndarray, value: np.ndarray, weight: np.ndarray, starts: np.ndarray, n_own: int
) -> _Eliminated | _Iterated:
    """Prepare to solve the dummies' normal equations. The first `n_own` terms' are diagonal."""
    ends = starts[n_own:]
    n, n_later = int(ends[0]), int(ends[-1] - ends[0])
    if ends[-1] * n_later <= _SPARSE * index.size:
        diagonal, later = _normal_equations(index, value, weight, n_own, n, n_later)
        return _Eliminated(_eliminate(diagonal, later[:n], later[n:], ends))
    row_starts = np.arange(0, index.size + 1, index.shape[1])
    entries = (value * np.sqrt(weight)[:, None]).ravel()
    dummies = sparse.csr_array((entries, index.ravel(), row_starts))
    system = (dummies.T @ dummies).tocsr()
    diagonal, cross, later = system.diagonal()[:n], system[:n, n:], system[n:, n:]
    most = max(_DENSE_ENTRIES, _DENSE_ENTRIES_A_ROW * len(index))
    if n_later**2 <= most or _dense_entries(system, ends) <= most:
        return _Eliminated(_eliminate(diagonal, cross, later, ends))
    return _Iterated(_ratio(1, diagonal), cross, later)


def _dense_entries(system: sparse.csr_array, ends: np.ndarray) -> int:
    """Bound what elimination would store: each connected set of effects, by all that it meets."""
    entries = 0
    for start, end in pairwise(ends):
        n_sets, component = connected_components(system[:end, :end], directed=False)
        members = sparse.csr_array((np.ones(end), (component, np.arange(end))))
        met = np.diff((members @ abs(system[:end, start:])).indptr)
        entries += int(np.bincount(component[start:], minlength=n_sets) @ met)
    return entries


def _eliminate(
    diagonal: np.ndarray, cross: Matrix, system: Matrix, ends: np.ndarray
) -> list[_Block]:
    """Eliminate a diagonal block, and then each block of `system`, which it meets in `cross`."""
    gross, reciprocal = system.diagonal(), _ratio(1, diagonal)
    inverse, rank = sparse.diags_array(reciprocal, format="csr"), int(np.count_nonzero(reciprocal))
    blocks = []
    for n in np.diff(ends):
        blocks.append(_Block(inverse, inverse @ cross, rank))
        system = system - cross.T @ blocks[-1].multipliers
        inverse, rank = _pseudo_inverse(system[:n, :n], gross[:n])
        cross, system, gross = _dense_if_full(system[:n, n:]), system[n:, n:], gross[n:]
    return [*blocks, _Block(inverse, np.empty((inverse.shape[0], 0)), rank)]


def _dense_if_full(matrix: Matrix) -> Matrix:
    if isinstance(matrix, np.ndarray) or _SPARSE * matrix.nnz <= np.prod(matrix.shape):
        return matrix
    return matrix.toarray()


def _pseudo_inverse(system: Matrix, gross: np.ndarray) -> tuple[Matrix, int]:
    """Invert each connected set of effects apart, such as one parent's years, and give the rank.

    `gross` is the diagonal before any elimination, against which rounding is judged.
    """
    if isinstance(system, np.ndarray) and _is_one_set(system):
        [whole], rank = _pseudo_inverses(system[None], gross[None])
        return whole, rank
    system = sparse.csr_array(system)
    component = connected_components(system, directed=False)[1]
    order, sizes = np.argsort(component, kind="stable"), np.bincount(component)
    inverse, rank = sparse.csr_array(system.shape), 0
    for size in np.unique(sizes):  # Sets of one size are inverted together.
        members = order[sizes[component[order]] == size]
        entries, sets = system[members][:, members].tocoo(), members.reshape(-1, size)
        dense = np.zeros((len(members), size))
        dense[entries.row, entries.col % size] = entries.data
        dense, own_rank = _pseudo_inverses(dense.reshape(-1, size, size), gross[sets])
        cells = members.repeat(size), sets.repeat(size, axis=0).ravel()
        inverse += sparse.csr_array((dense.ravel(), cells), system.shape)
        rank += own_rank
    return _dense_if_full(inverse), rank


def _is_one_set(system: np.ndarray) -> bool:
    """Tell whether one effect is linked to all those that have any rows."""
    is_linked = system != 0
    return bool(is_linked.sum(axis=1).max() == is_linked.any(axis=0).sum())


def _pseudo_inverses(systems: np.ndarray, gross: np.ndarray) -> tuple[np.ndarray, int]:
    """Invert a stack of matrices, and add up their ranks."""
    eigenvalues, vectors = np.linalg.eigh(systems)
    spans = eigenvalues > 1e-11 * gross.max(axis=1, keepdims=True)
    scaled = vectors / np.where(spans, eigenvalues, np.inf)[:, None]
    return scaled @ vectors.swapaxes(1, 2), int(spans.sum())


@njit(nogil=True, cache=True)
def _normal_equations(
    index: np.ndarray, value: np.ndarray, weight: np.ndarray, n_own: int, n: int, n_later: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the diagonal for the first `n` effects, and the whole columns of the later ones."""
    diagonal, later = np.zeros(n), np.zeros((n + n_later, n_later))
    for row in range(len(index)):
        for term in range(index.shape[1]):
            effect, weighted = index[row, term], weight[row] * value[row, term]
            if term < n_own:
                diagonal[effect] += weighted * value[row, term]
            for other in range(n_own, index.shape[1]):
                later[effect, index[row, other] - n] += weighted * value[row, other]
    return diagonal, later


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
