"""Have asgl fit a problem that is known only by its cross-products."""

import numpy as np

from heatwave_econ.stats.lasso import Problem

_SCREEN = 0.95  # groups that would enter at this share of the penalty are left to asgl to reject


def asgl_fit(problem: Problem, penalty: float, zero_tolerance: float) -> np.ndarray:
    """asgl's coefficients, from a square factor of the cross-products in place of the rows.

    Groups far from entering are set aside first; `Problem.residual` checks the whole fit.
    """
    from asgl import Regressor

    pull = problem.pull(problem.solve(penalty, np.zeros(len(problem.target))))
    is_near = problem.excess(pull, _SCREEN * penalty) > 0
    is_near[problem.excess(pull, penalty).argmax()] = True
    near = problem.only(is_near)

    # y is standardised, so its own cross-product is 1. Eigenvalues cope with collinear columns.
    moments = np.block([[near.gram, near.target[:, None]], [near.target, np.ones(1)]])
    eigenvalues, vectors = np.linalg.eigh(moments)
    rows = (vectors * np.sqrt(eigenvalues.clip(0) * len(moments))).T
    # Scaled so that coefficients, not just the objective, come out to the solver's precision.
    scale = 1 / penalty
    model = Regressor(
        penalization="sgl" if problem.alpha else "gl",
        lambda1=float(penalty * scale),
        alpha=problem.alpha,
        fit_intercept=False,
        tol=zero_tolerance * scale,
    ).fit(rows[:, :-1], rows[:, -1] * scale, near.groups)
    coefficients = np.zeros(len(problem.target))
    coefficients[is_near[problem.groups]] = model.coef_ / scale
    return coefficients
