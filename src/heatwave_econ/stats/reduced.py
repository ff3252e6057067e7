"""Have asgl fit a problem that is known only by its cross-products."""

import numpy as np

from heatwave_econ.stats.lasso import Problem


def asgl_fit(problem: Problem, penalty: float, zero_tolerance: float) -> np.ndarray:
    """asgl's coefficients, from a square factor of the cross-products in place of the rows.

    Groups that stay at zero are set aside first, because an interior-point solver leaves noise in
    those about to enter. `Problem.residual` checks the whole fit, these groups included.
    """
    from asgl import Regressor

    excess = problem.excess(
        problem.pull(problem.solve(penalty, np.zeros(len(problem.target)))), penalty
    )
    is_near = excess >= min(excess.max(), -1e-6 * penalty)
    near = problem.only(is_near)

    x, y = equivalent_rows(near.gram, near.target)
    scale = 1 / penalty  # so that the solver's absolute tolerance does not bind
    model = Regressor(
        penalization="sgl" if problem.alpha else "gl",
        lambda1=float(penalty * scale),
        alpha=problem.alpha,
        fit_intercept=False,
        tol=zero_tolerance * scale,
    ).fit(x, y * scale, near.groups)
    coefficients = np.zeros(len(problem.target))
    coefficients[is_near[problem.groups]] = model.coef_ / scale
    return coefficients


def equivalent_rows(gram: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few rows X, y with X'X/n = `gram` and X'y/n = `target`, even if columns are collinear.

    The part of y that no column explains is left out: it only adds a constant to the loss, and
    that would swamp a solver's relative tolerance.
    """
    eigenvalues, vectors = np.linalg.eigh(gram)
    spans = eigenvalues > 1e-12 * eigenvalues[-1]
    roots, vectors = np.sqrt(eigenvalues[spans]), vectors[:, spans]
    rows = np.column_stack([(vectors * roots).T, target @ vectors / roots])
    rows = np.vstack([rows, np.zeros(rows.shape[1])])  # asgl wants two rows or more
    rows *= np.sqrt(len(rows))
    return rows[:, :-1], rows[:, -1]
