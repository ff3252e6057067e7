"""Sparse linear fits, tuned in ways that respect whole years: by held-out years, or by theory."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from heatwave_econ.stats.lasso import Problem
from heatwave_econ.stats.reduced import equivalent_rows
from heatwave_econ.stats.resampling import sums_by

SHARES = np.geomspace(1.0001, 0.01, 50)  # of the penalty at which nothing is selected
_RIDGE = 0.1  # on standardised columns, for the adaptive methods' first step
_BOOSTING_STEPS, _BOOSTING_RATE = 500, 0.1

Path = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From X'X/n and X'y/n to coefficients `[step, column]`, from empty to complex."""


def year_folds(year: np.ndarray, folds: int) -> list[np.ndarray]:
    """Runs of neighbouring years, since each first difference shares weather with the next."""
    years = np.unique(year)
    return np.array_split(years, min(folds, len(years)))


@dataclass(frozen=True)
class YearlyMoments:
    """`[year, column, column]` cross-products of y and X, with y first."""

    products: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, x: np.ndarray, year: np.ndarray) -> "YearlyMoments":
        years, rows = np.unique(year, return_counts=True)
        parts = (np.column_stack([y[year == one], x[year == one]]) for one in years)
        return cls(np.array([part.T @ part for part in parts]), rows)

    def problem(self, years: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        mean = self.products[years].sum(axis=0) / self.rows[years].sum()
        return mean[1:, 1:].copy(), mean[0, 1:].copy()


def cross_validated(
    moments: YearlyMoments, path: Path, folds: int, *, sparing: bool = True
) -> np.ndarray:
    """The step with the least held-out loss or, if `sparing`, the first within one error of it."""
    years, losses = np.arange(len(moments.rows)), []
    for held_out in year_folds(years, folds):
        fits = path(*moments.problem(np.setdiff1d(years, held_out)))
        signed = np.column_stack([-np.ones(len(fits)), fits])
        losses += [((signed @ moments.products[year]) * signed).sum(axis=1) for year in held_out]
    step = int(np.sum(losses, axis=0).argmin())
    if sparing:
        extra = np.array(losses) - np.array(losses)[:, [step]]
        step = int(np.argmax(extra.mean(axis=0) <= extra.std(axis=0, ddof=1) / np.sqrt(len(years))))
    return path(*moments.problem(slice(None)))[step]


def elastic_net_path(gram: np.ndarray, target: np.ndarray, l1_ratio: float = 1.0) -> np.ndarray:
    return _elastic_net(gram, target, SHARES * np.abs(target).max() / l1_ratio, l1_ratio)


def adaptive_lasso_path(gram: np.ndarray, target: np.ndarray) -> np.ndarray:
    scale = np.abs(_ridge(gram, target))
    scale /= scale.max()
    return elastic_net_path(gram * np.outer(scale, scale), target * scale) * scale


def adaptive_group_path(gram: np.ndarray, target: np.ndarray, starts: np.ndarray) -> np.ndarray:
    norms = np.sqrt(np.add.reduceat(_ridge(gram, target) ** 2, starts[:-1]))
    scale = np.repeat(norms / norms.max(), np.diff(starts))
    problem = Problem(gram * np.outer(scale, scale), target * scale, starts, 0.0)
    largest = problem.excess(2 * problem.target, 0.0).max()
    return problem.path(SHARES * largest) * scale


def boosting_path(gram: np.ndarray, target: np.ndarray) -> np.ndarray:
    """L2 boosting: at each step, move a little along the one column that helps most."""
    path, squares = np.zeros((_BOOSTING_STEPS + 1, len(target))), np.diag(gram).clip(1e-12)
    left = target.copy()
    for step in range(1, len(path)):
        best = (left**2 / squares).argmax()
        move = _BOOSTING_RATE * left[best] / squares[best]
        path[step:, best] += move
        left -= move * gram[best]
    return path


def plug_in_lasso(y: np.ndarray, x: np.ndarray, year: np.ndarray) -> np.ndarray:
    """Least squares on the columns that the cluster-robust plug-in LASSO keeps.

    The penalty and loadings are those of Belloni, Chernozhukov, Hansen and Kozbur (2016), with
    years for clusters. As in the hdm package, the first residuals are from the five best columns.
    """
    gram, target = x.T @ x / len(y), x.T @ y / len(y)
    n_years = len(np.unique(year))
    quantile = 1.1 * ndtri(1 - 0.1 / np.log(max(n_years, 3)) / (2 * len(target)))

    def refit(kept: np.ndarray) -> np.ndarray:
        coefficients = np.zeros(len(target))
        coefficients[kept] = np.linalg.lstsq(gram[np.ix_(kept, kept)], target[kept])[0]
        return coefficients

    kept = np.sort(np.argsort(-np.abs(target) / np.sqrt(np.diag(gram)))[:5])
    for _ in range(15):
        loadings = np.linalg.norm(sums_by(year, y - x @ refit(kept), x), axis=0) / len(y)
        scale = loadings.min() / loadings
        penalty = np.array([quantile * loadings.min()])
        fit = _elastic_net(gram * np.outer(scale, scale), target * scale, penalty, 1.0)[0]
        if np.array_equal(np.flatnonzero(fit), kept):
            break
        kept = np.flatnonzero(fit)
    return refit(kept)


def _ridge(gram: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.linalg.solve(gram + _RIDGE * np.eye(len(gram)), target)


def _elastic_net(
    gram: np.ndarray, target: np.ndarray, penalties: np.ndarray, l1_ratio: float
) -> np.ndarray:
    # Near-duplicate columns slow the last digits at penalties far below any that is chosen.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        x, y = equivalent_rows(gram, target)
        return enet_path(x, y, l1_ratio=l1_ratio, alphas=penalties, tol=1e-6, max_iter=2000)[1].T
