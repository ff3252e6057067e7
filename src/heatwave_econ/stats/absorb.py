"""Project out any number of effects and slopes by group, by one sparse factorisation.

`FixedEffects` counts the parameters, as standard errors need, but must invert each connected set of
effects whole. An exposure's slopes by year connect those of all parents, which is too many.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

_RIDGE = 1e-10  # effects overlap, and any one solution gives the same residuals


class Term(NamedTuple):
    """One coefficient for each group, on `slope`. Both broadcast to the shape of the weights."""

    group: np.ndarray
    slope: np.ndarray | float = 1.0


class Absorber:
    """Put the terms with the most groups first: they are eliminated in order, and then the work
    grows only in proportion to the rows."""

    def __init__(self, terms: list[Term], root_weight: np.ndarray):
        first = np.cumsum([0, *(int(term.group.max()) + 1 for term in terms)])
        shape = root_weight.shape
        groups = [np.broadcast_to(t.group + n, shape) for t, n in zip(terms, first, strict=False)]
        column = np.stack(groups, axis=-1).ravel()
        value = np.stack([root_weight * term.slope for term in terms], axis=-1).ravel()
        length = np.sqrt(np.bincount(column, value**2))
        value /= np.where(length > 0, length, 1)[column]
        starts = np.arange(0, len(column) + 1, len(terms))
        self._dummies = sparse.csr_array((value, column, starts), (root_weight.size, first[-1]))
        system = self._dummies.T @ self._dummies + _RIDGE * sparse.eye_array(first[-1])
        self._factors = splu(
            system.tocsc(), "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )

    def project(self, values: np.ndarray) -> np.ndarray:
        """Residuals of `values[*rows, column]`, which are already times the root of the weight."""
        flat = values.reshape(self._dummies.shape[0], -1)
        fitted = self._dummies @ self._factors.solve(self._dummies.T @ flat)
        return np.subtract(flat, fitted, out=fitted).reshape(values.shape)
