"""Find the means of a Poisson regression with fixed effects, by reweighted least squares.

A row is *separated* if it has no count and some combination of the effects and regressors can lower
its mean without moving that of any row with a count. Its mean has no finite logarithm, and it tells
nothing of the other coefficients.
"""

from typing import NamedTuple

import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.stats.effects import FixedEffects, Term
from heatwave_econ.stats.linear import gram_pseudo_inverse, has_vanished

_MOST_STEPS, _MOST_HALVINGS = 200, 30
_SETTLED = 1e-6  # Newton's method squares this error in the step that finds it.
_FALLING = -0.01  # A separated row's log mean keeps falling by more than this at each step.
_LEAST_MEAN = 1e-9  # This share of the mean count bounds the weights, which leaves the solution.


class PoissonFit(NamedTuple):
    means: np.ndarray
    """These are zero for separated rows."""
    slopes: np.ndarray
    """These are in logarithms. Those of collinear regressors are arbitrary."""


def fit_poisson(
    counts: np.ndarray,
    offset: np.ndarray,
    regressors: np.ndarray,
    effects: list[Term],
    weight: np.ndarray | None = None,
) -> PoissonFit:
    """Fit `counts` with the log mean `offset` + `regressors[row, k]` × slopes + effects.

    `offset` is the logarithm of the exposure. There may be no regressors.
    """
    weight = np.ones(len(counts)) if weight is None else weight
    has_count = counts > 0
    is_live = np.full(len(counts), has_count.any())
    for group, slope in effects:
        if slope is None:
            is_live &= np.bincount(group, has_count)[group] > 0
    if not is_live.any():
        return PoissonFit(np.zeros(len(counts)), np.zeros(regressors.shape[1]))

    def loss(log_means: np.ndarray) -> float:
        with np.errstate(over="ignore"):
            return (weight * (np.exp(log_means) - counts * log_means))[is_live].sum()

    exposure = np.exp(offset)
    log_means, best = np.log((counts + exposure * counts.sum() / exposure.sum()) / 2), np.inf
    for _ in range(_MOST_STEPS):
        means = np.exp(log_means)
        variance = means.clip(_LEAST_MEAN * counts.mean())
        working = log_means - offset + (counts - means) / variance
        fitted, slopes = _least_squares(working, regressors, effects, weight * variance * is_live)
        step = np.where(is_live, fitted + offset - log_means, 0)
        is_falling = (step < _FALLING) & ~has_count
        if np.abs(step[~is_falling]).max() < _SETTLED:
            if not is_falling.any():
                return PoissonFit(np.exp(log_means + step) * is_live, slopes)
            is_live &= ~is_falling
            best = np.inf
        for _ in range(_MOST_HALVINGS):
            if (tried := loss(log_means + step)) <= best + 1e-12 * abs(best):
                break
            step /= 2
        log_means, best = log_means + step, tried
    raise InputError(
        "model.family: the Poisson regression does not converge. Use fewer effects or terms."
    )


def _least_squares(
    outcome: np.ndarray, regressors: np.ndarray, effects: list[Term], weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the fitted values, for the rows with a weight, and the slopes."""
    projector = FixedEffects(effects, weight)
    values = projector.project(np.column_stack([outcome, regressors]), overwrite=True)
    products = values.T @ values
    sizes = np.einsum("i,ij,ij->j", projector.root_weight**2, regressors, regressors)
    varies = ~has_vanished(np.diag(products)[1:], sizes)
    slopes = gram_pseudo_inverse(products[1:, 1:] * np.outer(varies, varies)) @ products[1:, 0]
    residual = values[:, 0] - values[:, 1:] @ slopes
    return outcome - residual / np.where(weight > 0, projector.root_weight, np.inf), slopes
