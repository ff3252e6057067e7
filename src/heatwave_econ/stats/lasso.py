"""Fit the (Sparse) Group LASSO from cross-products alone, with paths and exact entry penalties.

The objective is asgl's, up to a constant:

    b'Gb - 2c'b + λα‖b‖₁ + λ(1 - α) Σ √p_g ‖b_g‖₂,   with G = X'X/n and c = X'y/n.

Groups are runs of columns: group g is `starts[g]:starts[g + 1]`.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

_MAX_STEPS = 200_000


@dataclass(frozen=True)
class Problem:
    gram: np.ndarray
    target: np.ndarray
    starts: np.ndarray
    alpha: float

    @property
    def groups(self) -> np.ndarray:
        """Return the group of each column."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def only(self, is_kept: np.ndarray) -> Problem:
        """Return the same problem with only some of its groups."""
        columns = is_kept[self.groups]
        starts = np.append(0, np.diff(self.starts)[is_kept].cumsum())
        gram = self.gram[np.ix_(columns, columns)]
        return replace(self, gram=gram, target=self.target[columns], starts=starts)

    def solve(
        self, penalty: float, start: np.ndarray, tolerance: float = 1e-9, without: int = -1
    ) -> np.ndarray:
        """Fit at one penalty, and hold the group `without` at zero."""
        problem = self.gram, self.target, self.starts
        return _solve(*problem, penalty, self.alpha, start, tolerance, without)

    def path(self, penalties: np.ndarray, tolerance: float = 1e-7) -> np.ndarray:
        """Return the coefficients as `[penalty, column]`, for falling penalties."""
        path = np.zeros((len(penalties) + 3, len(self.target)))
        for i, penalty in enumerate(penalties):
            on_parabola = 3 * (path[i + 2] - path[i + 1]) + path[i]
            path[i + 3] = self.solve(penalty, on_parabola, tolerance)
        return path[3:]

    def negative_gradient(self, coefficients: np.ndarray) -> np.ndarray:
        return 2 * (self.target - self.gram @ coefficients)

    def excess(self, negative_gradient: np.ndarray, penalty: float) -> np.ndarray:
        """Measure how far each group violates the KKT condition for staying at zero."""
        return _excess(negative_gradient, self.starts, penalty, self.alpha)

    def residual(self, coefficients: np.ndarray, penalty: float) -> float:
        """Measure how far one proximal gradient step moves a fit, which is zero at the optimum."""
        moved = coefficients + self.negative_gradient(coefficients)
        _shrink(moved, self.starts, penalty, self.alpha)
        return float(np.abs(moved - coefficients).max())

    def entry_penalties(self, penalties: np.ndarray, path: np.ndarray) -> np.ndarray:
        """Solve between the path's points for where each group first leaves zero, or give NaN.

        A group can enter and be pushed out again within one step. What pushes it out is another's
        entry, so the fit at each entry is searched too.
        """
        entries = np.full(len(self.starts) - 1, np.nan)
        while True:
            is_in = np.add.reduceat(np.abs(path), self.starts[:-1], axis=1) > 0
            steps = is_in.argmax(axis=0)
            is_new = is_in.any(axis=0) & ~(entries >= penalties[steps] * (1 - 1e-6))
            if not is_new.any():
                return entries
            fits = []
            for group, step in zip(np.flatnonzero(is_new), steps[is_new], strict=True):
                entries[group], fit = self._entry(
                    int(group), penalties[step - 1], path[step - 1], penalties[step]
                )
                fits.append(fit)
            penalties = np.append(penalties, entries[is_new])
            order = np.argsort(-penalties, kind="stable")
            penalties, path = penalties[order], np.vstack([path, *fits])[order]

    def _entry(
        self, group: int, outside: float, fit: np.ndarray, inside: float
    ) -> tuple[float, np.ndarray]:
        """Find the root of the group's excess, which is smooth while the group is held out."""
        from scipy.optimize import brentq

        fit, own = fit.copy(), slice(*self.starts[group : group + 2])
        fit[own] = 0

        def excess(penalty: float) -> float:
            fit[:] = self.solve(penalty, fit, without=group)
            negative_gradient = 2 * (self.target[own] - self.gram[own] @ fit)
            one_group = np.array([0, len(negative_gradient)])
            return _excess(negative_gradient, one_group, penalty, self.alpha)[0]

        # The path is looser than this search, so the root can lie a hair outside its step.
        if excess(outside) >= 0:
            return outside, fit
        entry = brentq(excess, inside, outside, rtol=1e-8) if excess(inside) > 0 else inside
        return entry, fit


@njit(nogil=True, cache=True)
def first_entries(
    lead_grams: np.ndarray,
    crosses: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
    alpha: float,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Find, for many problems, where the first candidate group enters, and the gradients there.

    A problem has one leading group, which may have no columns, and then the candidates. Until one
    of those enters, only the leading group has a fit, so it takes just that group's Gram matrix,
    its `crosses[problem, lead, candidate]`, and `targets[problem, column]`. `starts` divides the
    candidates. The negative gradients are soft-thresholded, and zero outside the entering group:
    just below the entry, coefficients are proportional to them.
    """
    n_lead = crosses.shape[1]
    lead_starts = np.array([0, n_lead])
    penalties, gradients = np.empty(len(targets)), np.zeros((len(targets), crosses.shape[2]))
    negative_gradient = np.empty(crosses.shape[2])
    for i in range(len(targets)):
        lead = np.zeros(n_lead)
        low, high = 0.0, 2 * np.abs(targets[i]).max()
        winner = 0
        for _ in range(80):
            if high - low <= tolerance * high:
                break
            penalty = (low + high) / 2
            if n_lead:
                gram, target = lead_grams[i], targets[i, :n_lead]
                _minimise(gram, target, lead_starts, penalty, alpha, lead, 1e-3 * tolerance)
            for j in range(len(negative_gradient)):
                negative_gradient[j] = 2 * targets[i, n_lead + j]
            for k in range(n_lead):
                for j in range(len(negative_gradient)):
                    negative_gradient[j] -= 2 * crosses[i, k, j] * lead[k]
            excess = _excess(negative_gradient, starts, penalty, alpha)
            if excess.max() > 0:
                low, winner = penalty, int(excess.argmax())
                for j in range(len(negative_gradient)):
                    gradients[i, j] = negative_gradient[j]
            else:
                high = penalty
        penalties[i] = low
        for j in range(len(negative_gradient)):
            is_in = starts[winner] <= j < starts[winner + 1]
            gradients[i, j] = _soft(gradients[i, j], low * alpha) if is_in else 0.0
    return penalties, gradients


@njit(nogil=True, cache=True)
def _soft(value: float, threshold: float) -> float:
    return max(value - threshold, 0.0) + min(value + threshold, 0.0)


@njit(nogil=True, cache=True)
def _excess(
    negative_gradient: np.ndarray, starts: np.ndarray, penalty: float, alpha: float
) -> np.ndarray:
    excess = np.empty(len(starts) - 1)
    for g in range(len(excess)):
        squares = 0.0
        for j in range(starts[g], starts[g + 1]):
            squares += _soft(negative_gradient[j], penalty * alpha) ** 2
        excess[g] = np.sqrt(squares / (starts[g + 1] - starts[g])) - penalty * (1 - alpha)
    return excess


@njit(nogil=True, cache=True)
def _shrink(values: np.ndarray, starts: np.ndarray, penalty: float, alpha: float) -> None:
    """Apply the penalty's proximal operator in place."""
    excess = _excess(values, starts, penalty, alpha)
    for g in range(len(excess)):
        kept = excess[g] / (excess[g] + penalty * (1 - alpha)) if excess[g] > 0 else 0.0
        for j in range(starts[g], starts[g + 1]):
            values[j] = kept * _soft(values[j], penalty * alpha)


@njit(nogil=True, cache=True, fastmath=True)
def _fill_negative_gradient(
    gram: np.ndarray, target: np.ndarray, coefficients: np.ndarray, out: np.ndarray
) -> None:
    """Read the lower triangle alone, which is more likely to stay in the processor's cache."""
    for i in range(len(target)):
        row, own = gram[i], 2 * coefficients[i]
        fitted = row[i] * coefficients[i]
        for j in range(i):
            fitted += row[j] * coefficients[j]
            out[j] -= row[j] * own
        out[i] = 2 * (target[i] - fitted)


@njit(nogil=True, cache=True, fastmath=True)
def _curvature(gram: np.ndarray) -> float:
    """Bound twice the largest eigenvalue, by Gershgorin's theorem or by Frobenius's norm."""
    largest_sum = squares = 0.0
    for i in range(len(gram)):
        total = 0.0
        for j in range(len(gram)):
            total += abs(gram[i, j])
            squares += gram[i, j] ** 2
        largest_sum = max(largest_sum, total)
    return float(2 * min(largest_sum, np.sqrt(squares)))


@njit(nogil=True, cache=True)
def _minimise(
    gram: np.ndarray,
    target: np.ndarray,
    starts: np.ndarray,
    penalty: float,
    alpha: float,
    fit: np.ndarray,
    tolerance: float,
) -> None:
    """Run accelerated proximal gradient with restarts (O'Donoghue and Candès 2015) in place."""
    curvature = _curvature(gram)
    if curvature == 0:
        return
    ahead, moved = fit.copy(), np.empty(len(fit))
    since_restart = 0
    for _ in range(_MAX_STEPS):
        _fill_negative_gradient(gram, target, ahead, moved)
        for j in range(len(fit)):
            moved[j] = ahead[j] + moved[j] / curvature
        _shrink(moved, starts, penalty / curvature, alpha)
        largest_move = progress = 0.0
        for j in range(len(fit)):
            largest_move = max(largest_move, abs(moved[j] - ahead[j]))
            progress += (moved[j] - ahead[j]) * (moved[j] - fit[j])
        since_restart = since_restart + 1 if progress > 0 else 0
        momentum = since_restart / (since_restart + 3)
        for j in range(len(fit)):
            ahead[j] = moved[j] + momentum * (moved[j] - fit[j])
            fit[j] = moved[j]
        if largest_move * curvature <= tolerance:
            return


@njit(nogil=True, cache=True)
def _solve(
    gram: np.ndarray,
    target: np.ndarray,
    starts: np.ndarray,
    penalty: float,
    alpha: float,
    start: np.ndarray,
    tolerance: float,
    without: int,
) -> np.ndarray:
    """Minimise over the groups in use, and widen that set until no other group wants in."""
    fit, negative_gradient = start.copy(), np.empty(len(start))
    in_use = np.array([fit[starts[g] : starts[g + 1]].any() for g in range(len(starts) - 1)])
    while True:
        groups = np.flatnonzero(in_use)
        columns = np.empty(len(fit), np.int64)
        part_starts = np.zeros(len(groups) + 1, np.int64)
        for i, g in enumerate(groups):
            part_starts[i + 1] = part_starts[i] + starts[g + 1] - starts[g]
            for j in range(starts[g + 1] - starts[g]):
                columns[part_starts[i] + j] = starts[g] + j
        size = part_starts[-1]
        part_gram, part_target, part_fit = np.empty((size, size)), np.empty(size), np.empty(size)
        for i in range(size):
            part_target[i], part_fit[i] = target[columns[i]], fit[columns[i]]
            for j in range(size):
                part_gram[i, j] = gram[columns[i], columns[j]]
        _minimise(part_gram, part_target, part_starts, penalty, alpha, part_fit, tolerance)
        for i in range(size):
            fit[columns[i]] = part_fit[i]

        negative_gradient[:] = 2 * target
        for column in columns[:size]:  # The matrix is symmetric, so its rows serve as columns.
            for j in range(len(negative_gradient)):
                negative_gradient[j] -= 2 * fit[column] * gram[column, j]
        excess = _excess(negative_gradient, starts, penalty, alpha)
        widened = False
        for group in range(len(in_use)):
            if excess[group] > 0 and not in_use[group] and group != without:
                in_use[group] = widened = True
        if not widened:
            return fit


def asgl_fit(problem: Problem, penalty: float, zero_tolerance: float) -> np.ndarray:
    """Have asgl fit a square factor of the cross-products in place of the rows.

    Groups that stay at zero are set aside first, because an interior-point solver leaves noise in
    those about to enter. `Problem.residual` checks the whole fit, these groups included.
    """
    from asgl import Regressor

    own_fit = problem.solve(penalty, np.zeros(len(problem.target)))
    excess = problem.excess(problem.negative_gradient(own_fit), penalty)
    is_near = excess >= min(excess.max(), -1e-6 * penalty)
    near = problem.only(is_near)

    x, y = equivalent_rows(near.gram, near.target)
    scale = 1 / penalty  # This keeps the solver's absolute tolerance from binding.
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
    """Make a few rows X, y with X'X/n = `gram` and X'y/n = `target`, even of collinear columns.

    The part of y that no column explains is left out: it only adds a constant to the loss, and
    that would swamp a solver's relative tolerance.
    """
    eigenvalues, vectors = np.linalg.eigh(gram)
    spans = eigenvalues > 1e-12 * eigenvalues[-1]
    roots, vectors = np.sqrt(eigenvalues[spans]), vectors[:, spans]
    rows = np.column_stack([(vectors * roots).T, target @ vectors / roots])
    rows = np.vstack([rows, np.zeros(rows.shape[1])])  # asgl wants two rows or more.
    rows *= np.sqrt(len(rows))
    return rows[:, :-1], rows[:, -1]
