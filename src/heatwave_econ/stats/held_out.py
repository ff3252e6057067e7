"""Cross-validate regressions with fixed effects by leaving out one whole year at a time.

The slopes, and the effects that span several years, come from the other years alone. The effects
of the held-out year itself cannot be known, so its errors are taken net of them. No regression is
fitted again: a fold's cross-products are the whole panel's, less what its rows contribute.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from heatwave_econ.stats.effects import Factors, FixedEffects, Term, codes, is_nested
from heatwave_econ.stats.linear import has_vanished

_COLLINEAR = 1e-11  # Columns of length one do not identify a direction with less variance.


class Errors(NamedTuple):
    """These are `[fold, contest]`, for the regression that fits the fold's training rows best."""

    chosen: np.ndarray
    """This is that regression's position among all of them."""
    training: np.ndarray
    """This and `held_out` are weighted sums of squared errors."""
    held_out: np.ndarray


class _Fold(NamedTuple):
    dropped: slice
    scored: np.ndarray
    """These are the positions in `dropped` of the rows that are predicted."""
    own_effects: FixedEffects | None


class YearFolds:
    """This holds out each year in turn, and the `gap` years after it, whose lags hold its outcome.

    A row is predicted only if each of its groups that span years keeps a row for each of its terms.
    """

    def __init__(
        self, terms: list[Term], year: np.ndarray, weight: np.ndarray | None, gap: int
    ) -> None:
        self.order = order = np.argsort(year, kind="stable")
        """Columns must have their rows in this order, which keeps each year's together."""
        groups = {id(term.group): term.group[order] for term in terms}
        terms = [Term(groups[id(g)], s if s is None else s[order]) for g, s in terms]
        year, weight = year[order], weight if weight is None else weight[order]
        self._effects = FixedEffects(terms, weight)
        within_years = [term for term in terms if is_nested(term.group, year)]
        lasting = [term.group for term in terms if not is_nested(term.group, year)]
        sizes = [np.bincount(group) for group in lasting]
        self._folds: list[_Fold] = []
        for held in np.unique(year):
            dropped = slice(*np.searchsorted(year, [held, held + gap + 1]))
            is_known = year[dropped] == held
            for group, size in zip(lasting, sizes, strict=True):
                n_terms, own = sum(other is group for other in lasting), group[dropped]
                is_known &= size[own] - np.bincount(own)[own] >= n_terms
            scored = np.flatnonzero(is_known)
            if len(rows := dropped.start + scored):
                kept = [Term(codes(g[rows]), s if s is None else s[rows]) for g, s in within_years]
                own_weight = self._effects.root_weight[rows] ** 2
                own_effects = FixedEffects(kept, own_weight) if kept else None
                self._folds.append(_Fold(dropped, scored, own_effects))

    @property
    def n_obs(self) -> int:
        return sum(len(fold.scored) for fold in self._folds)

    @property
    def weights(self) -> np.ndarray:
        """Return the weight of the rows that each fold predicts."""
        weight = self._effects.root_weight**2
        return np.array([weight[fold.dropped][fold.scored].sum() for fold in self._folds])

    def errors(self, values: np.ndarray, widths: Sequence[int], contest: Sequence[int]) -> Errors:
        """Regress the first column of `values` on common columns and on each block in turn.

        The columns come in blocks of these `widths`. The first holds the outcome and the common
        columns, and each of the others belongs to a `contest`. `values` are overwritten.
        """
        gross = np.einsum("ij,ij->j", values, values)
        values = self._effects.project(values, overwrite=True)
        regressions = _Regressions(values, gross, widths)
        rivals = [np.flatnonzero(np.equal(contest, one)) for one in dict.fromkeys(contest)]
        found = []
        for fold in self._folds:
            without, dropped = self._effects.without(fold.dropped), values[fold.dropped]
            to_residuals, training = regressions.fit(without.lost(dropped))
            chosen = [own[training[own].argmin()] for own in rivals]
            left = without.errors(dropped @ to_residuals[:, chosen])[fold.scored]
            if fold.own_effects:
                root = self._effects.root_weight[fold.dropped][fold.scored]
                left = fold.own_effects.project(left / root[:, None]) * np.sqrt((root**2).mean())
            found.append((chosen, training[chosen], (left**2).sum(axis=0)))
        return Errors(*map(np.array, zip(*found, strict=True)))


class _Regressions:
    """These share an outcome and some columns, and each adds one block of the other columns."""

    def __init__(self, values: np.ndarray, gross: np.ndarray, widths: Sequence[int]) -> None:
        self._n_common, own = widths[0], np.array(widths[1:])
        self._n_regressions, starts = len(own), np.cumsum(widths)[:-1]
        # Successive blocks of one width are fitted together.
        self._runs = [
            (run, starts[run, None] + np.arange(own[run[0]]))
            for run in np.split(np.arange(len(own)), np.flatnonzero(np.diff(own)) + 1)
        ]
        self._whole = self._products([(values, values)])
        squares = np.einsum("ij,ij->j", values, values)
        self._lengths = np.sqrt(np.where(has_vanished(squares, gross), np.inf, squares))

    def fit(self, lost: Factors) -> tuple[np.ndarray, np.ndarray]:
        """Fit with the cross-products less `lost`, and give the sums of squared residuals second.

        First comes the `[column, regression]` matrix that turns the columns into the residuals.
        """
        to_residuals = np.zeros((len(self._lengths), self._n_regressions))
        training, to_residuals[0] = np.empty(self._n_regressions), 1
        for (run, own), whole, part in zip(
            self._runs, self._whole, self._products(lost), strict=True
        ):
            products = whole - part
            used = np.hstack([np.tile(np.arange(1, self._n_common), (len(run), 1)), own])
            slopes = _slopes(products, self._lengths[used])
            to_residuals[used, run[:, None]] = -slopes
            training[run] = products[:, 0, 0] - np.vecdot(products[:, 0, 1:], slopes)
        return to_residuals, training

    def _products(self, factors: Factors) -> list[np.ndarray]:
        """Give each run its `[regression, column, column]` products, the common ones first."""
        n = self._n_common
        of_common = np.sum([left[:, :n].T @ right for left, right in factors], axis=0)
        found = []
        for run, own in self._runs:
            products = np.zeros((len(run), n + own.shape[1], n + own.shape[1]))
            products[:, :n, :n] = of_common[:, :n]
            products[:, :n, n:] = of_common[:, own].swapaxes(0, 1)
            products[:, n:, :n] = products[:, :n, n:].swapaxes(1, 2)
            for left, right in factors if own.size else []:
                products[:, n:, n:] += _within_blocks(left, right, own)
            found.append(products)
        return found


def _within_blocks(left: np.ndarray, right: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Return the parts of a symmetric `left.T @ right` within `blocks` of adjacent columns."""
    left, right = (side[:, blocks[0, 0] : blocks[-1, -1] + 1] for side in (left, right))
    n_blocks, width = blocks.shape
    products = np.empty((n_blocks, width, width))
    for one, other in combinations_with_replacement(range(width), 2):
        sums = np.einsum("ij,ij->j", left[:, one::width], right[:, other::width])
        products[:, one, other] = products[:, other, one] = sums
    return products


def _slopes(products: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Regress each column zero on the others. What these rows do not identify gets no slope."""
    sizes, axes = np.linalg.eigh(products[:, 1:, 1:] / lengths[:, None] / lengths[:, :, None])
    along = np.vecmat(products[:, 0, 1:] / lengths, axes)
    return np.matvec(axes, along / np.where(sizes > _COLLINEAR, sizes, np.inf)) / lengths
