"""Cross-validate regressions with fixed effects by leaving out one whole year at a time.

The slopes, and the effects that span several years, come from the other years alone. The effects
of the held-out year itself cannot be known, so its errors are taken net of them. No regression is
fitted again: a fold's cross-products are the whole panel's, less what its rows contribute.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heatwave_econ.stats.effects import FixedEffects, Term, codes, is_nested
from heatwave_econ.stats.linear import has_vanished

_COLLINEAR = 1e-11  # Columns of length one do not identify a direction with less variance.


class Errors(NamedTuple):
    """These weighted sums of squared errors are `[fold, regression]`."""

    training: np.ndarray
    held_out: np.ndarray


class _Fold(NamedTuple):
    dropped: np.ndarray
    errors: Callable[[np.ndarray], np.ndarray] | None
    scored: np.ndarray
    """These are the positions in `dropped` of the rows that are predicted."""
    own_effects: FixedEffects | None


class YearFolds:
    """This holds out each year in turn, and the `gap` years after it, whose lags hold its outcome.

    A row is predicted only if each of its groups that span years keeps a row for each of its terms.
    Each fold's equations are as large as the panel's, so they are kept only if `is_reused`.
    """

    def __init__(
        self,
        terms: list[Term],
        year: np.ndarray,
        weight: np.ndarray | None,
        gap: int,
        *,
        is_reused: bool = False,
    ) -> None:
        self._effects = FixedEffects(terms, weight)
        within_years = [term for term in terms if is_nested(term.group, year)]
        lasting = [term.group for term in terms if not is_nested(term.group, year)]
        self._folds: list[_Fold] = []
        for held in np.unique(year):
            is_dropped = (held <= year) & (year <= held + gap)
            dropped = np.flatnonzero(is_dropped)
            is_known = np.ones(len(dropped), bool)
            for group in lasting:
                n_terms = sum(other is group for other in lasting)
                is_known &= np.bincount(group, ~is_dropped)[group[dropped]] >= n_terms
            scored = np.flatnonzero((year[dropped] == held) & is_known)
            if len(rows := dropped[scored]):
                own = [Term(codes(g[rows]), s if s is None else s[rows]) for g, s in within_years]
                own_weight = self._effects.root_weight[rows] ** 2
                own_effects = FixedEffects(own, own_weight) if own else None
                errors = self._effects.errors_without(dropped) if is_reused else None
                self._folds.append(_Fold(dropped, errors, scored, own_effects))

    @property
    def n_obs(self) -> int:
        return sum(len(fold.scored) for fold in self._folds)

    @property
    def weights(self) -> np.ndarray:
        """Return the weight of the rows that each fold predicts."""
        weight = self._effects.root_weight**2
        return np.array([weight[fold.dropped[fold.scored]].sum() for fold in self._folds])

    def errors(self, common: np.ndarray, blocks: Sequence[np.ndarray]) -> Errors:
        """Regress the first column of `common` on its others and on each block in turn."""
        values = np.ascontiguousarray(np.hstack([common, *blocks]), float)
        gross = np.einsum("ij,ij->j", values, values)
        values = self._effects.project(values, overwrite=True)
        whole = values.T @ values
        varies = ~has_vanished(np.diag(whole), gross)
        lengths = np.sqrt(np.where(varies, np.diag(whole), np.inf))
        ends = np.cumsum([common.shape[1], *(block.shape[1] for block in blocks)])
        regressors = [np.r_[1 : ends[0], start:end] for start, end in pairwise(ends)]

        training, held_out = np.empty((2, len(self._folds), len(blocks)))
        for k, fold in enumerate(self._folds):
            dropped = values[fold.dropped]
            errors = (fold.errors or self._effects.errors_without(fold.dropped))(dropped)
            products = whole - dropped.T @ errors
            to_residuals = np.zeros((len(whole), len(blocks)))
            for column, used in zip(to_residuals.T, regressors, strict=True):
                column[0], column[used] = 1, -_slopes(products, used, lengths[used])
            training[k] = products[0] @ to_residuals
            left = (errors @ to_residuals)[fold.scored]
            if fold.own_effects:
                root = self._effects.root_weight[fold.dropped[fold.scored]]
                left = fold.own_effects.project(left / root[:, None]) * np.sqrt((root**2).mean())
            held_out[k] = (left**2).sum(axis=0)
        return Errors(training, held_out)


def _slopes(products: np.ndarray, used: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Regress column zero on some others. What these rows do not identify gets no slope."""
    sizes, axes = np.linalg.eigh(products[np.ix_(used, used)] / np.outer(lengths, lengths))
    axes, sizes = axes[:, sizes > _COLLINEAR], sizes[sizes > _COLLINEAR]
    return axes @ (products[0, used] / lengths @ axes / sizes) / lengths
