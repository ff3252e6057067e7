"""Test every feature in every view by a max-t sign-flip test, and find that test's power.

This is a wild cluster bootstrap of the scores by year, with Rademacher weights. If the weather has
no effect, a year's map of shocks is as likely as its negative, whatever the pattern within it. A
score is a sum over years, so a flip needs no refitting. The months or quarters of a year share its
sign. docs/methods.md gives the equations.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
from scipy.special import ndtri

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.stats.linear import whitening
from heatwave_econ.stats.resampling import critical_value, largest_sums, p_value, random_signs
from heatwave_econ.study.verdict.gls import GLS, KINDS, Contrast, contrasts, squares
from heatwave_econ.study.verdict.panel_arrays import FEATURES_AT_ONCE, PanelArrays

POWER = 0.8
_LARGEST_T, _HALVINGS = 100.0, 14
_VANISHED = 1e-10  # A score with this share of its gross variance is only rounding.
_COLLINEAR = 1e-9  # Single precision blurs a combination of scores with this share of variance.


@dataclass(frozen=True, eq=False)
class SignFlipTest:
    features: list[str]
    """These are the features that vary net of the fixed effects and controls."""
    t: np.ndarray
    """This is the absolute statistic, as `[view, contrast, feature]`."""
    statistic: np.ndarray
    """This is `[view, contrast]`: the largest t of any feature or, in a joint test, of any
    combination of them."""
    flipped: np.ndarray
    """This is the largest statistic under each flip."""
    normal: np.ndarray
    """These are draws of the largest of standard normals that are correlated as the scores are.
    Unlike `flipped`, they do not grow with a true effect."""
    signs: np.ndarray
    """These are the Rademacher weights, as `[flip, year]`."""

    @property
    def smallest_p(self) -> float:
        """Return the floor on p, given that the real signs and their opposite always tie."""
        flips, years = self.signs.shape
        return max(2.0 ** (1 - years), 1 / (flips + 1))

    def critical(self, draws: np.ndarray, level: float) -> float:
        return critical_value(draws, level) if self.smallest_p <= level else np.inf

    @cached_property
    def p(self) -> np.ndarray:
        """Return the familywise p-values, in the shape of `statistic`."""
        return np.maximum(p_value(self.statistic, self.flipped), self.smallest_p)

    @cached_property
    def feature_p(self) -> np.ndarray:
        """Return the familywise p-values, in the shape of `t`."""
        return np.maximum(p_value(self.t, self.flipped), self.smallest_p)


def sign_flip_test(
    fits: list[GLS],
    features: list[str],
    flips: int,
    rng: np.random.Generator,
    *,
    jointly: bool = False,
) -> SignFlipTest:
    """Search the features for an effect or, `jointly`, test them all as one hypothesis."""
    arrays = fits[0].arrays
    years, by_batch, kept = len(arrays.timeline.years), [], []
    autocovariances = np.zeros((2, len(fits), len(contrasts(arrays)), years, years))
    at_once = len(features) if jointly else FEATURES_AT_ONCE
    for products, expected in _products(fits, features, at_once):
        own = np.einsum("...tt->...t", products).copy()
        # Other years' weather on a year's shocks shows how large a score can be by chance. That is
        # steadier than the scores' own squares, holds next to none of an effect, and ignores signs.
        products *= 1 - np.eye(years)
        variance = np.einsum("...st,...st->...", products, products) / (years - 1)
        varies = variance > _VANISHED * expected
        spread = np.sqrt(np.where(varies, variance, np.inf))
        by_batch.append(own / spread[..., None])
        kept.append(varies.any(axis=(0, 1)))
        products /= spread[..., None, None]
        for pooled, by_year in zip(
            autocovariances, (products, products.swapaxes(-2, -1)), strict=True
        ):
            flat = by_year.reshape(*pooled.shape[:2], -1, years)
            pooled += flat.swapaxes(-2, -1) @ flat
    if not (is_kept := np.concatenate(kept)).any():
        raise InputError(
            f"The fixed effects and controls leave nothing of {some(features)}. The test needs "
            "weather that differs between years in the same place. Check model.effects."
        )
    scores = np.concatenate(by_batch, axis=2)[:, :, is_kept]
    inflation = _serial_dependence_adjustment(autocovariances, arrays)

    t = abs(scores.sum(axis=-1)) / inflation[..., None]
    signs = random_signs(rng, flips, years)
    normals = rng.normal(size=signs.shape)
    if jointly:
        sums, flipped, normal = _jointly(scores, products[:, :, is_kept], signs, normals)
        statistic = sums / inflation
    else:
        columns = scores.reshape(-1, years).T
        lengths = np.linalg.norm(columns, axis=0)
        statistic, flipped = t.max(axis=-1), largest_sums(signs, columns)
        normal = largest_sums(normals, columns[:, lengths > 0] / lengths[lengths > 0])
    return SignFlipTest(list(compress(features, is_kept)), t, statistic, flipped, normal, signs)


def _jointly(
    scores: np.ndarray, crossed: np.ndarray, signs: np.ndarray, normals: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the root of each Wald statistic, and the largest under the signs and the normals.

    `scores` is `[view, contrast, feature, year]`. Their covariance comes from `crossed`, the
    products between different years, so it has full rank even with more features than years.
    """
    sums, flipped, normal = np.zeros(scores.shape[:2]), [], []
    for at in np.ndindex(sums.shape):
        flat = crossed[at].reshape(len(scores[at]), -1)
        whitened = scores[at].T @ whitening(flat @ flat.T / (signs.shape[1] - 1), _COLLINEAR)
        sums[at] = np.linalg.norm(whitened.sum(axis=0))
        flipped.append(np.linalg.norm(signs @ whitened, axis=1))
        unit = whitened @ whitening(whitened.T @ whitened, _COLLINEAR)
        normal.append(np.linalg.norm(normals @ unit, axis=1))
    return sums, np.max(flipped, axis=0), np.max(normal, axis=0)


def _products(
    fits: list[GLS], features: list[str], at_once: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the products of one year's regressor with another's shocks, for a few features at once.

    They are `[view, contrast, feature, year, year]`, and each sums over the seasons. With them
    comes the variance that the scores would have if regions were independent and uncontrolled.

    The weights are applied to the shocks, so the features are never whitened.
    """
    arrays, timeline = fits[0].arrays, fits[0].arrays.timeline
    filters = np.array([[arrays.centring @ v.filter(kind) for kind in KINDS] for v in fits])
    shocks = [v.whiten_transposed(v.residual[..., None] / v.residual.std())[..., 0] for v in fits]
    exposed = np.stack([s * v.scale for s, v in zip(shocks, fits, strict=True)], axis=1)
    exposed = exposed.astype(np.float32)
    energy = np.einsum("rvt,rvt->v", exposed, exposed, dtype=float)
    duals, of_controls = _controls_part(fits, filters, shocks)

    # A season's regressors need only the dates that their lags reach.
    seasons = []
    for own in timeline.seasons:
        reached = np.flatnonzero(filters[:, :, own].any(axis=(0, 1, 2)))
        of_season = exposed[..., own].reshape(len(exposed), -1)
        seasons.append((timeline.block[own], reached, filters[:, :, own][..., reached], of_season))

    def of_part(weather: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_date = np.ascontiguousarray(weather.transpose(0, 2, 1), np.float32)
        slopes = by_date.reshape(len(by_date), -1) @ duals
        slopes = slopes.reshape(len(by_date), len(fits), len(KINDS), -1).transpose(1, 2, 0, 3)
        products = -np.array(
            [np.tensordot(*pair, 1) for pair in zip(slopes, of_controls, strict=True)]
        )
        for years, reached, own_filters, own_shocks in seasons:
            by_view = by_date.take(reached, axis=1) @ own_shocks
            by_view = np.moveaxis(by_view.reshape(*by_view.shape[:2], len(fits), -1), 2, 0)
            # A slice spares a slow scatter, wherever a season has rows in every year.
            pairs = (
                np.s_[...]
                if len(years) == products.shape[-1]
                else np.s_[..., years[:, None], years]
            )
            products[pairs] += own_filters[:, :, None] @ by_view[:, None]
        sizes = np.einsum("ksr,ksr->k", by_date, by_date) / by_date[0].size
        return products, np.broadcast_to(energy[:, None, None] * sizes, products.shape[:3])

    for batch in in_batches(features, at_once):
        parts = [of_part(arrays.weather(batch, part)) for part in arrays.parts]
        products, expected = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
        yield products, expected


def _controls_part(
    fits: list[GLS], filters: np.ndarray, shocks: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return what it takes to partial the controls out of the products.

    A flattened `[date, region]` of weather, times the first array, gives each regressor's slopes on
    the controls, by view, kind and control. The second array holds the controls' own products with
    the shocks, as `[view, control, year, year]`.
    """
    arrays, timeline = fits[0].arrays, fits[0].arrays.timeline
    n_regions, _, n_controls = arrays.controls.shape
    n_years = len(timeline.years)
    duals = np.empty((len(timeline.dates), n_regions, *filters.shape[:2], n_controls), np.float32)
    of_controls = np.zeros((len(fits), n_controls, n_years, n_years))
    for view, gls in enumerate(fits):
        dual = gls.whiten_transposed(gls.controls @ gls.controls_inverse) * gls.scale[..., None]
        # Columns of length one keep their digits in single precision, whatever the units.
        length = np.sqrt(squares(dual))
        dual = np.divide(dual.swapaxes(0, 1), np.where(length > 0, length, 1), order="C")
        for kind, matrix in enumerate(filters[view]):
            duals[:, :, view, kind] = np.tensordot(matrix.T, dual, 1)
        for own in timeline.seasons:
            years = timeline.block[own]
            crossed = np.tensordot(arrays.controls[:, own], shocks[view][:, own], (0, 0))
            centred = arrays.centring[np.ix_(own, own)] @ crossed.swapaxes(0, 1)
            of_controls[view][:, years[:, None], years] += centred * length[:, None, None]
    return duals.reshape(len(timeline.dates) * n_regions, -1), of_controls


def _serial_dependence_adjustment(autocovariances: np.ndarray, arrays: PanelArrays) -> np.ndarray:
    """Return how much wider a sum of scores is than flips make it, as `[view, contrast]`.

    Flips treat years as independent. They are not quite: fixed effects tie them together, and the
    lags may leave some persistence. That matters as far as the regressors are tied in the same way.
    `autocovariances` has the shocks' products between years, and then the regressors'.
    """
    apart = arrays.timeline.years_apart
    is_apart = np.equal.outer(apart, np.unique(apart))
    # Pairs of years are pooled by lag. Pair by pair, a large effect would pass for dependence,
    # since it makes the shocks alike in just those years in which the weather is.
    joint = np.tensordot(autocovariances, is_apart, 2).prod(axis=0) / is_apart.sum(axis=(0, 1))
    ratio = joint.sum(axis=-1) / np.where(joint[..., 0] > 0, joint[..., 0], 1)
    return np.sqrt(ratio.clip(0)).clip(degrees_of_freedom_floor(arrays))


def degrees_of_freedom_floor(arrays: PanelArrays) -> float:
    """Return the least adjustment, for the degrees of freedom that a region's effects use up."""
    years = len(arrays.timeline.years)
    return float(np.sqrt(years / max(years - 1 - arrays.trends.shape[1], 1)))


def detectable(
    test: SignFlipTest, gls: GLS, feature: str, noise: np.ndarray, level: float
) -> float:
    """Return the minimum detectable effect of `feature` in this view.

    That is the size of a transitory effect that the test finds with probability `POWER`.
    `noise` is the whitened residual, net of any effect that there is.

    An effect moves the feature's t, but it also widens that t under flips, the more so the fewer
    years hold the information. The size is infinite if no effect outruns that.
    """
    regressor = gls.regressors([feature], Contrast("passing"))[..., 0]
    by_year = np.bincount(gls.arrays.timeline.block, (regressor**2).sum(axis=0))
    if not by_year.any():
        return np.inf
    shares = by_year / by_year.sum()
    of_effect = test.signs @ shares
    of_chance = np.roll(test.signs, 1, axis=0) @ np.sqrt(shares)
    of_others = test.normal if test.p.min() <= level else test.flipped

    def is_detected(t: float) -> bool:
        flipped = np.maximum(of_others, abs(t * of_effect + of_chance))
        return t - test.critical(flipped, level) >= ndtri(POWER)

    low, high = 0.0, _LARGEST_T
    if not is_detected(high):
        return np.inf
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if is_detected(middle) else (middle, high)
    error = gls.error(regressor, noise) / by_year.sum()
    return float(high * degrees_of_freedom_floor(gls.arrays) * error)
