"""Solve least-squares problems whatever the units of their columns.

A plain pseudo-inverse drops a small column that stands beside a huge one, such as GDP in dollars.
"""

import numpy as np

_COLLINEAR = 1e-12
_VANISHED = 1e-20  # Rounding leaves at most this share of a constant's sum of squares.


def has_vanished(left: np.ndarray, gross: np.ndarray) -> np.ndarray:
    """Tell whether a projection left only rounding, given sums of squares after and before it."""
    return left <= _VANISHED * gross


def gram_pseudo_inverse(gram: np.ndarray) -> np.ndarray:
    """Return a generalised inverse of X'X."""
    length = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), np.inf))
    lengths = np.outer(length, length)
    return np.linalg.pinv(gram / lengths, rtol=_COLLINEAR, hermitian=True) / lengths


def pseudo_inverse(columns: np.ndarray) -> np.ndarray:
    """Return the least-squares weights of X, as `[column, row]`."""
    length = np.linalg.norm(columns, axis=0)
    length[length == 0] = np.inf
    return np.linalg.pinv(columns / length) / length[:, None]


def whitening(gram: np.ndarray, collinear: float = _COLLINEAR) -> np.ndarray:
    """Return the W that makes the columns of X W orthonormal, given X'X. It has X's rank of them.

    A direction is dropped if it has less than the share `collinear` of the largest variance.
    """
    length = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), np.inf))
    sizes, axes = np.linalg.eigh(gram / np.outer(length, length))
    spans = sizes > collinear * sizes.max(initial=0)
    return axes[:, spans] / np.sqrt(sizes[spans]) / length[:, None]
