"""Run invariant causal prediction (ICP) on rows that are pairs of places in years."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.special import stdtr

_KNOTS = (0.2, 0.6)  # These quantiles are low, since dependence changes fastest at short range.


@dataclass(frozen=True, eq=False)
class PairedYears:
    """This holds a response `[pair, year]`, each pair's two places, and the environments.

    A covariate is `[pair]`, and enters as a cubic spline, or `[pair, year]`, and enters as a line.
    """

    response: np.ndarray
    through_margins: np.ndarray
    """This is what each year adds to the pair's responses in other years."""
    first: np.ndarray
    second: np.ndarray
    covariates: Mapping[str, np.ndarray]
    pair_environment: np.ndarray
    """Environments are numbered from zero, here and below."""
    year_environment: np.ndarray

    def p_values(self) -> dict[tuple[str, ...], float]:
        """Test for every set of covariates that its residuals have one mean in all environments."""
        names = list(self.covariates)
        sets = (s for size in range(len(names) + 1) for s in combinations(names, size))
        return {given: self._p_invariant(given) for given in sets}

    def _p_invariant(self, given: tuple[str, ...]) -> float:
        """Take the smallest p of each environment's t test, by Bonferroni's rule."""
        n_pairs, n_years = self.response.shape
        bases = [self._bases[name] for name in given if name in self._bases]
        fixed = np.hstack([np.ones((n_pairs, 1)), *bases])
        yearly = np.array([self.covariates[name] for name in given if name not in self._bases])
        yearly = yearly.reshape(-1, n_pairs, n_years)

        def by_pair(weight: np.ndarray) -> np.ndarray:
            varying = np.einsum("pt,kpt->pk", weight, yearly)
            return np.hstack([weight.sum(axis=1)[:, None] * fixed, varying])

        def by_year(weight: np.ndarray) -> np.ndarray:
            return np.hstack([weight.T @ fixed, np.einsum("pt,kpt->tk", weight, yearly)])

        ones = by_pair(np.ones_like(self.response))
        gram = np.vstack([fixed.T @ ones, *(by_pair(column).sum(axis=0) for column in yearly)])
        inverse = np.linalg.pinv(gram, 1e-10, hermitian=True)
        on_fixed, on_yearly = np.split(inverse @ by_year(self.response).sum(0), [fixed.shape[1]])
        residual = self.response - (fixed @ on_fixed)[:, None] - np.tensordot(on_yearly, yearly, 1)

        found: list[float] = []
        for pairs, years, freedom in self._environments:
            sizes = pairs.sum(axis=0) * years.sum(axis=0)
            sums = (pairs * (residual @ years)).sum(axis=0)
            left = residual - (pairs * sums / sizes) @ years.T
            # Regress each environment's indicator on the covariates, to find what the fit took.
            crossed = [(fixed.T @ pairs) * years.sum(axis=0)]
            crossed += [(pairs * (column @ years)).sum(axis=0) for column in yearly]
            taken = inverse @ np.vstack(crossed)
            of_years = years * (left.T @ pairs) - by_year(left) @ taken
            of_years += (
                self.through_margins.T @ (pairs * years.sum(axis=0) - ones @ taken) / n_years
            )
            of_pairs = pairs * (left @ years) - by_pair(left) @ taken
            # Rows may be related if they share a year or a place.
            of_places = ((self._ends @ of_pairs) ** 2).sum(axis=0) - (of_pairs**2).sum(axis=0)
            variance = (of_years**2).sum(axis=0) * (1 + 1 / freedom) + of_places
            is_open = sizes - (np.vstack(crossed) * taken).sum(axis=0) > 1e-8 * sizes
            t = np.where(is_open, abs(sums), 0) / np.sqrt(variance.clip(1e-300))
            found += list(2 * stdtr(freedom, -t))
        return min(1.0, min(found) * len(found))

    @cached_property
    def _bases(self) -> dict[str, np.ndarray]:
        return {name: _spline(x) for name, x in self.covariates.items() if x.ndim == 1}

    @cached_property
    def _ends(self) -> sparse.csr_array:
        """Build the incidence matrix `[place, pair]`."""
        pair = np.tile(np.arange(len(self.first)), 2)
        return sparse.csr_array((np.ones(len(pair)), (np.append(self.first, self.second), pair)))

    @cached_property
    def _environments(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """List each division as `[pair, environment]`, `[year, environment]` and its freedom."""

        def divisions() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            n_pairs, n_years = self.response.shape
            if (n := self.pair_environment.max() + 1) > 1:
                yield np.eye(n)[self.pair_environment], np.ones((n_years, n))
            n = self.year_environment.max() + 1
            yield np.ones((n_pairs, n)), np.eye(n)[self.year_environment]

        return [
            (pairs, years, np.minimum((self._ends @ pairs > 0).sum(axis=0), years.sum(axis=0)) - 1)
            for pairs, years in divisions()
        ]


def _spline(x: np.ndarray) -> np.ndarray:
    low, high = x.min(), x.max()
    inner = [knot for knot in np.unique(np.quantile(x, _KNOTS)) if low < knot < high]
    return BSpline.design_matrix(x, [*[low] * 4, *inner, *[high] * 4], 3).toarray()[:, 1:]
