"""Fit a neural network whose input layer is group-sparse: a feature's weights leave it together."""

import numpy as np
from scipy.optimize import minimize

_HIDDEN = 6
_STAGES = ((0.1, 25), (0.3, 25), (0.6, 25), (1.0, 60), (1.0, 60))
"""Each stage has a share of the penalty, and a number of steps."""
_GONE = 2e-3  # A feature leaves once its weights are this small, on standardised data.


def network_weights(y: np.ndarray, x: np.ndarray, penalties: np.ndarray, seed: int) -> np.ndarray:
    """Give the norm of each column's weights, in a ReLU layer with output weights of norm one.

    The loss is half the mean squared error, plus each size times its penalty. It starts dense and
    lightly penalised, since an empty network has no gradient toward an effect that is not monotone.
    """
    rng, kept = np.random.default_rng(seed), np.arange(x.shape[1])
    y, x = y.astype(np.float32), x.astype(np.float32)
    weights = rng.normal(size=(len(kept), _HIDDEN)) * 0.3 / np.sqrt(len(kept))
    rest = np.concatenate([np.repeat([0, 0.5], [_HIDDEN - 2, 2]), np.resize([1, -1], _HIDDEN)])
    for share, steps in _STAGES:
        root = np.sqrt(np.linalg.norm(weights, axis=1, keepdims=True))
        start = np.append(np.hstack([root, weights / root]), rest)
        given, options = (y, x, share * penalties[kept]), {"maxiter": steps, "ftol": 1e-7}
        fit = minimize(_objective, start, given, "L-BFGS-B", jac=True, options=options).x
        factors, rest = fit[: -len(rest)].reshape(len(kept), -1), fit[-len(rest) :]
        weights = factors[:, :1] * factors[:, 1:]
        is_left = np.linalg.norm(weights, axis=1) > _GONE
        kept, weights, x = kept[is_left], weights[is_left], x[:, is_left]
        if not len(kept):
            break
    sizes = np.zeros(len(penalties))
    sizes[kept] = np.linalg.norm(weights, axis=1)
    return sizes


def _objective(
    values: np.ndarray, y: np.ndarray, x: np.ndarray, penalties: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the loss and its gradient.

    A column's weights are a gate times a vector. The least of (gate² + ‖vector‖²) / 2 is the size
    of their product, so this smooth penalty has the group LASSO's minima.
    """
    factors = values[: -2 * _HIDDEN].reshape(len(penalties), -1)
    gate, vector = factors[:, :1], factors[:, 1:]
    bias, direction = values[-2 * _HIDDEN :].reshape(2, -1).astype(x.dtype)
    length = np.linalg.norm(direction)
    output = direction / length

    hidden = np.maximum((gate * vector).T.astype(x.dtype) @ x.T + bias[:, None], 0)
    error = output @ hidden - y
    error -= error.mean()  # This fits the intercept.
    back = (hidden > 0) * (error / len(y))
    on_weights, on_output = (back @ x).T * output, hidden @ error / len(y)

    on_gate = (on_weights * vector).sum(axis=1, keepdims=True)
    on_factors = np.hstack([on_gate, on_weights * gate]) + penalties[:, None] * factors
    on_direction = (on_output - output * (output @ on_output)) / length
    loss = np.square(error).mean(dtype=float) + penalties @ (factors**2).sum(axis=1)
    return loss / 2, np.concatenate([on_factors.ravel(), back.sum(axis=1) * output, on_direction])
