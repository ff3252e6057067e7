"""Judge a panel regression's coefficients, allowing for any dependence within a year.

An estimate's error is the sum over rows of `influence * residual`. For least squares on projected
and root-weighted columns X, the influence is X (X'X)^-1, and that of R b is X (X'X)^-1 R'.

Years are not independent if errors persist, or drift as the weather does. So each place's series
is split into a few polynomials in time and a remainder. Each polynomial is then one block, and
each year of the remainder is another. docs/inference.md gives the equations.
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
    """Arrays are by block, with the polynomials before the years."""

    scores: np.ndarray
    """These `[block, term]` sums of influence times residual are scaled to be unbiased in size."""
    leverage: np.ndarray
    """This is `[block, term, term]`."""
    crossed: np.ndarray
    """This is the years' covariance, from each one's influence on the others' residuals."""
    n_slow: int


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

    It is clustered by block, with a leverage correction. A few hot years can make that far too
    small by chance, so in no direction is it less than the covariance that comes from setting
    each year's influence against the other years' residuals. That floor costs more the more terms
    there are, so give only those that will be used together.
    """
    to_unit = whitening(influence.T @ influence)
    blocks = _blocks(influence @ to_unit, residual, place, year)
    shares, axes = np.linalg.eigh(blocks.leverage)
    left = np.where(shares < 1 - _WHOLE, 1 - shares, np.inf)
    # A drift is one event, so its block takes the jackknife's full correction, and a year CR2's.
    left[blocks.n_slow :] **= 0.5
    scores = np.einsum("bij,bj,bkj,bk->bi", axes, 1 / left, axes, blocks.scores, optimize=True)
    slow, fast = np.split(scores, [blocks.n_slow])
    covariance = slow.T @ slow + _at_least(fast.T @ fast, blocks.crossed)
    back = influence.T @ influence @ to_unit
    return back @ covariance @ back.T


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
    blocks = _blocks(unit, residual + unit @ total, place, year)
    slow = blocks.scores[: blocks.n_slow]
    metric = whitening(blocks.crossed + slow.T @ slow)  # No flip changes this.
    flipped = random_signs(rng, flips, len(blocks.scores)) @ blocks.scores @ metric
    p = p_value(np.linalg.norm(total @ metric), np.linalg.norm(flipped, axis=1))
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


def _blocks(unit: np.ndarray, residual: np.ndarray, place: np.ndarray, year: np.ndarray) -> _Blocks:
    """Split the scores of orthonormal influences `unit[row, term]` into blocks."""
    years, date = np.unique(year, return_inverse=True)
    place = codes(place)
    n_years, n_places, n_terms = len(years), int(place.max()) + 1, unit.shape[1]
    if np.bincount(date * n_places + place).max() > 1:
        raise ValueError("Two rows share a place and a year.")
    maps = np.zeros((n_years, n_terms + 1, n_places))
    maps[date, :, place] = np.column_stack([unit, residual])

    basis = slow_basis(years)
    slow = np.tensordot(basis.T, maps, 1)
    maps -= np.tensordot(basis, slow, 1)
    # The polynomials take a share of each year's variance, as any regressors would.
    maps[:, -1] /= np.sqrt((1 - (basis**2).sum(axis=1)).clip(_WHOLE))[:, None]
    products = np.concatenate([part @ part.swapaxes(1, 2) for part in (slow, maps)])

    pairs = (maps.reshape(-1, n_places) @ maps[:, -1].T).reshape(n_years, -1, n_years)[:, :-1]
    others = pairs.swapaxes(1, 2)[~np.eye(n_years, dtype=bool)]
    crossed = others.T @ others / max(n_years - 1, 1)
    return _Blocks(products[:, -1, :-1], products[:, :-1, :-1], crossed, basis.shape[1])


def _at_least(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the larger of two covariances along each of the axes that diagonalise both."""
    to_unit = whitening(first + second)
    shares, axes = np.linalg.eigh(to_unit.T @ first @ to_unit)
    back = (first + second) @ to_unit @ axes
    return back * np.maximum(shares, 1 - shares) @ back.T
