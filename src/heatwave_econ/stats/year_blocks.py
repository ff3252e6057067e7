"""Judge a panel regression's coefficients, allowing for any dependence within a year.

An estimate's error is the sum over rows of `influence * residual`. For least squares on projected
and root-weighted columns X, the influence is X (X'X)^-1, and that of R b is X (X'X)^-1 R'.

Years are the clusters. But they are not independent if errors persist, or drift as the weather
does. So each place's series is also split into a few polynomials in time and a remainder, whose
years are nearly independent, and the more cautious answer is taken. A *block* is one polynomial, or
one year of the remainder. docs/methods.md gives the equations.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from heatwave_econ.stats.effects import codes
from heatwave_econ.stats.linear import whitening
from heatwave_econ.stats.resampling import largest_sums, p_value, random_signs

_YEARS_A_DEGREE = 12
_FEWEST_FREE_YEARS = 2  # The polynomials leave at least so many degrees of freedom.
_WHOLE = 1e-9  # A block with a leverage this near to one leaves no residual of its own.
_NORMAL_DRAWS = 10_000


class _Blocks(NamedTuple):
    """Both arrays are `[block, column, place]`: each term's influence, and last the residual."""

    slow: np.ndarray
    years: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        """Return the `[block, term]` sums of influence times residual, the polynomials' first."""
        return np.concatenate([np.einsum("bkp,bp->bk", part[:, :-1], part[:, -1]) for part in self])

    @property
    def crossed(self) -> np.ndarray:
        """Return the years' covariance, from each one's influence on the others' residuals."""
        n_years, _, n_places = self.years.shape
        pairs = self.years.reshape(-1, n_places) @ self.years[:, -1].T
        others = pairs.reshape(n_years, -1, n_years).swapaxes(1, 2)[~np.eye(n_years, dtype=bool)]
        return others[:, :-1].T @ others[:, :-1] / max(n_years - 1, 1)


def slow_basis(years: np.ndarray, degree: int | None = None) -> np.ndarray:
    """Return orthonormal polynomials in calendar time, as `[year, degree]`, from the constant up.

    By default there is one degree for every twelve years, or part of them.
    """
    if degree is None:
        degree = -(-len(years) // _YEARS_A_DEGREE)
    degree = max(min(degree, len(years) - 1 - _FEWEST_FREE_YEARS), 0)
    time = (years - years.mean()) / max(np.ptp(years) / 2, 1)
    return np.linalg.qr(np.polynomial.legendre.legvander(time, degree))[0]


def covariance_by_year(
    influence: np.ndarray, residual: np.ndarray, place: np.ndarray, year: np.ndarray
) -> np.ndarray:
    """Return the covariance of the estimates whose `influence` is `[row, term]`.

    It is clustered by year, with a leverage correction (CR2). That is far too small if errors
    persist, or by chance if a few hot years hold the information. So it has a floor in every
    direction: the polynomials' covariance, plus that from setting each year's influence against the
    other years' residuals. The floor costs more the more terms there are, so give only those that
    will be used together.
    """
    gram = influence.T @ influence
    to_unit = whitening(gram)
    plain, detrended = _blocks(influence @ to_unit, residual, place, year)
    # A drift is one event, so its blocks take the jackknife's full correction.
    floor = _clustered(detrended.slow, 1.0) + detrended.crossed
    back = gram @ to_unit
    return back @ _at_least(_clustered(plain.years, 0.5), floor) @ back.T


def effective_degrees_of_freedom(
    influence: np.ndarray, residual: np.ndarray, year: np.ndarray
) -> int:
    """Count the years by their shares of the estimates' variance, and take one off.

    This is the effective number of clusters. The covariance's floor is steady however few years
    weigh most, so the count is at least a third of the plain one.
    """
    unit = influence @ whitening(influence.T @ influence)
    shares = np.bincount(codes(year), (unit**2).sum(axis=1) * residual**2)
    if not shares.any():
        return len(shares) - 1
    return round(max(shares.sum() ** 2 / (shares @ shares) - 1, (len(shares) - 1) / 3))


def joint_p(
    discrepancy: np.ndarray,
    influence: np.ndarray,
    residual: np.ndarray,
    place: np.ndarray,
    year: np.ndarray,
    flips: int,
    rng: np.random.Generator,
) -> float:
    """Test the linear restrictions R b = r together, by flipping the signs of blocks' scores.

    `discrepancy` is R b - r, and `influence` is that of R b, as `[row, restriction]`. `residual`
    is the unrestricted fit's, from which the restricted one follows. There may be more
    restrictions than years, and some may repeat others. If none can be tested, p is NaN.
    """
    to_unit = whitening(influence.T @ influence)
    if not to_unit.size:
        return np.nan
    unit, total = influence @ to_unit, discrepancy @ to_unit
    plain, detrended = _blocks(unit, residual + unit @ total, place, year)
    slow = detrended.scores[: len(detrended.slow)]
    metric = whitening(detrended.crossed + slow.T @ slow)  # No flip changes this.
    signs = random_signs(rng, flips, len(slow) + len(plain.years))
    flipped = [signs[:, -len(s) :] @ s @ metric for s in (plain.scores, detrended.scores)]
    p = max(p_value(np.linalg.norm(total @ metric), np.linalg.norm(f, axis=1)) for f in flipped)
    return max(float(p), 2.0 ** (1 - len(np.unique(year))))


def simultaneous_critical(
    covariance: np.ndarray, degrees_of_freedom: float, level: float, rng: np.random.Generator
) -> float:
    """Return how many standard errors wide a band must be to hold all of some estimates at once.

    This is the sup-t band. The quantile of the largest of correlated normals is carried over to
    Student's t, since the errors are themselves estimated.
    """
    varies = np.diag(covariance) > 0
    if not varies.any():
        return as_student(0.0, degrees_of_freedom, level)
    errors = np.sqrt(np.diag(covariance)[varies])
    sizes, axes = np.linalg.eigh(covariance[np.ix_(varies, varies)] / np.outer(errors, errors))
    spans = sizes > _WHOLE
    root = (axes[:, spans] * np.sqrt(sizes[spans])).T
    largest = largest_sums(rng.normal(size=(_NORMAL_DRAWS, len(root))), root)
    return as_student(float(np.quantile(largest, 1 - level)), degrees_of_freedom, level)


def as_student(normal_critical: float, degrees_of_freedom: float, level: float) -> float:
    """Return the quantile of Student's t with the same tail, and at least the pointwise one."""
    tail = min(ndtr(-normal_critical), level / 2)
    if tail == 0 or degrees_of_freedom < 1:
        return np.inf
    return float(-stdtrit(degrees_of_freedom, tail))


def _blocks(
    unit: np.ndarray, residual: np.ndarray, place: np.ndarray, year: np.ndarray
) -> tuple[_Blocks, _Blocks]:
    """Lay orthonormal influences `unit[row, term]` out by year, and by polynomial and year."""
    years, date = np.unique(year, return_inverse=True)
    place = codes(place)
    n_years, n_places, n_terms = len(years), int(place.max()) + 1, unit.shape[1]
    if np.bincount(date * n_places + place).max() > 1:
        raise ValueError("Two rows share a place and a year.")
    maps = np.zeros((n_years, n_terms + 1, n_places))
    maps[date, :, place] = np.column_stack([unit, residual])

    def split(basis: np.ndarray) -> _Blocks:
        slow = np.tensordot(basis.T, maps, 1)
        left = maps - np.tensordot(basis, slow, 1)
        # The polynomials take a share of each year's variance, as any regressors would.
        left[:, -1] /= np.sqrt((1 - (basis**2).sum(axis=1)).clip(_WHOLE))[:, None]
        return _Blocks(slow, left)

    return split(slow_basis(years, 0)), split(slow_basis(years))


def _clustered(blocks: np.ndarray, power: float) -> np.ndarray:
    """Add up the squares of the blocks' scores, each over this power of one less its leverage."""
    products = blocks @ blocks.swapaxes(1, 2)
    leverages, axes = np.linalg.eigh(products[:, :-1, :-1])
    left = np.where(leverages < 1 - _WHOLE, 1 - leverages, np.inf)
    along = np.einsum("bij,bi->bj", axes, products[:, -1, :-1]) / left**power
    scores = np.einsum("bij,bj->bi", axes, along)
    return scores.T @ scores


def _at_least(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the larger of two covariances along each of the axes that diagonalise both."""
    to_unit = whitening(first + second)
    shares, axes = np.linalg.eigh(to_unit.T @ first @ to_unit)
    back = (first + second) @ to_unit @ axes
    return back * np.maximum(shares, 1 - shares) @ back.T
