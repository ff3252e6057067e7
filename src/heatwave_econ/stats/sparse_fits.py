"""Tune sparse linear fits in ways that respect whole years: by held-out years, or by theory."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.special import ndtri
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from heatwave_econ.stats.lasso import Problem, equivalent_rows
from heatwave_econ.stats.resampling import sums_by

SHARES = np.geomspace(1.0001, 0.01, 50)
"""A path's penalties are these shares of the one at which nothing is selected."""
_RIDGE = 0.1  # The adaptive methods start from this ridge on standardised columns.
_BOOSTING_STEPS, _BOOSTING_RATE = 500, 0.1

Path = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A path maps X'X/n and X'y/n to coefficients `[step, column]`, from empty to complex."""


def year_folds(year: np.ndarray, folds: int) -> list[np.ndarray]:
    """Cut the years into runs, since each first difference shares weather with the next."""
    years = np.unique(year)
    return np.array_split(years, min(folds, len(years)))


def noise_of_means(sums: np.ndarray, year: np.ndarray) -> np.ndarray:
    """Return the errors, clustered by year, of the means that `[year, column]` sums add up to."""
    rows = np.bincount(year)
    gaps = sums - np.outer(rows, sums.sum(axis=0) / len(year))
    return np.linalg.norm(gaps, axis=0) * np.sqrt(len(rows) / (len(rows) - 1)) / len(year)


class Folds:
    """Folds are runs of years. Each has its rows, and its cross-products of y and then X."""

    def __init__(self, y: np.ndarray, x: np.ndarray, year: np.ndarray, folds: int) -> None:
        self._y, self._x = y, x
        self._rows = [
            [np.flatnonzero(year == one) for one in run] for run in year_folds(year, folds)
        ]
        self._products = np.zeros((len(self._rows), 1 + x.shape[1], 1 + x.shape[1]))
        for products, years in zip(self._products, self._rows, strict=True):
            for rows in years:
                part = np.column_stack([y[rows], x[rows]])
                products += part.T @ part

    def problem(self, without: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return X'X/n and X'y/n."""
        used = [fold for fold in range(len(self._rows)) if fold != without]
        mean = sum(self._products[fold] for fold in used) / np.sum(
            [len(rows) for fold in used for rows in self._rows[fold]]
        )
        return mean[1:, 1:].copy(), mean[0, 1:].copy()

    def cross_validated(self, path: Path, *, sparing: bool = True) -> np.ndarray:
        """Take the step of least held-out loss or, if `sparing`, the first within one error."""
        losses = []
        for fold, years in enumerate(self._rows):
            fits = path(*self.problem(fold))
            used = np.flatnonzero(fits.any(axis=0))
            for rows in years:
                errors = self._x[np.ix_(rows, used)] @ fits[:, used].T - self._y[rows, None]
                losses.append(np.einsum("ij,ij->j", errors, errors))
        step = int(np.sum(losses, axis=0).argmin())
        if sparing:
            extra = np.array(losses) - np.array(losses)[:, [step]]
            error = extra.std(axis=0, ddof=1) / np.sqrt(len(losses))
            step = int(np.argmax(extra.mean(axis=0) <= error))
        return path(*self.problem())[step]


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
    return problem.path(SHARES * largest, 1e-5) * scale


def boosting_path(gram: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Run L2 boosting: at each step, move a little along the one column that helps most."""
    path, squares = np.zeros((_BOOSTING_STEPS + 1, len(target))), np.diag(gram).clip(1e-12)
    left = target.copy()
    for step in range(1, len(path)):
        best = (left**2 / squares).argmax()
        move = _BOOSTING_RATE * left[best] / squares[best]
        path[step:, best] += move
        left -= move * gram[best]
    return path


def plug_in_lasso(y: np.ndarray, x: np.ndarray, year: np.ndarray) -> np.ndarray:
    """Refit by least squares the columns that the cluster-robust plug-in LASSO keeps.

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
