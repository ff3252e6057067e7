"""Fit each view by GLS. There are three weightings, each for one effect and for each exposure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from heatwave_econ.core.errors import InputError
from heatwave_econ.stats.effects import FixedEffects, Term
from heatwave_econ.stats.linear import gram_pseudo_inverse
from heatwave_econ.stats.neighbours import spatial_whitener
from heatwave_econ.stats.variance import error_by_year
from heatwave_econ.study.results.verdict import Weights
from heatwave_econ.study.verdict.panel_arrays import LAGS, WHOLE, PanelArrays, Part

Kind = Literal["passing", "same_year"]
KINDS: tuple[Kind, ...] = ("passing", "same_year")

_PRIOR_YEARS = 4  # So many years at the median variance are added to each region's own.
_PRIOR_REGIONS = 50  # So many regions at the mean variance are added to each period's.
_VANISHED = 1e-16  # Projection leaves at most this share of a constant's sum of squares.
_NEAR_ZERO = 0.1  # An exposure's mean is about zero within this many standard deviations.


class Contrast(NamedTuple):
    """A contrast makes a regressor of a part of the weather."""

    kind: Kind
    part: Part = WHOLE


def contrasts(arrays: PanelArrays) -> list[Contrast]:
    return [Contrast(kind, part) for part in arrays.parts for kind in KINDS]


@dataclass(frozen=True, eq=False)
class GLS:
    """This is one view's generalised least squares. Arrays are `[region, period, column]`."""

    arrays: PanelArrays
    weights: Weights
    weight: np.ndarray
    whitener: sparse.csr_array | None = None
    exposure: str | None = None

    @cached_property
    def exposure_mean(self) -> float | None:
        if self.exposure is None:
            return None
        return self._mean_over_rows(self.arrays.exposures[self.exposure])

    @property
    def exposure_changes_sign(self) -> bool:
        if self.exposure is None:
            return False
        values = self.arrays.exposures[self.exposure]
        return bool(np.nanmin(values) < 0 < np.nanmax(values))

    @cached_property
    def exposure_at(self) -> float | None:
        """Return the exposure at which effects are stated, which is its mean.

        At a mean of about zero any effect is about zero, so one standard deviation is then added.
        """
        mean = self.exposure_mean
        if self.exposure is None or mean is None or not self.exposure_changes_sign:
            return mean
        deviation = self._mean_over_rows((self.arrays.exposures[self.exposure] - mean) ** 2) ** 0.5
        return mean + deviation if abs(mean) < _NEAR_ZERO * deviation else mean

    @cached_property
    def scale(self) -> np.ndarray:
        """Return each region's effect as a multiple of the stated one, as `[region, 1]`."""
        if self.exposure is None:
            return np.ones((len(self.weight), 1))
        return np.nan_to_num(self.arrays.exposures[self.exposure])[:, None] / self.exposure_at

    def whiten(self, columns: np.ndarray) -> np.ndarray:
        """Project out the fixed effects, and weight so that plain least squares is this view's."""
        gross = self._effects.root_weight**2 @ as_rows(columns) ** 2
        values = self._effects.project(as_rows(columns)).reshape(columns.shape)
        values[..., squares(values) <= _VANISHED * gross] = 0
        return values if self.whitener is None else self._in_space(self.whitener, values)

    def whiten_transposed(self, whitened: np.ndarray) -> np.ndarray:
        """Apply the transpose of `whiten`, so that products with the result need no whitening."""
        if self.whitener is not None:
            whitened = self._in_space(self.whitener.T, whitened)
        return self._effects.project_transposed(as_rows(whitened)).reshape(whitened.shape)

    @cached_property
    def outcome(self) -> np.ndarray:
        """Return the whitened outcome, as `[region, period]`."""
        return self.whiten(self.arrays.outcome[..., None])[..., 0]

    @cached_property
    def controls(self) -> np.ndarray:
        return self.whiten(self.arrays.controls)

    @cached_property
    def controls_inverse(self) -> np.ndarray:
        return inverse_gram(self.controls)

    @cached_property
    def residual(self) -> np.ndarray:
        """Return the whitened residuals under the null of no effect, as `[region, period]`."""
        return self.outcome - self.controls @ self._slopes

    def filter(self, kind: Kind) -> np.ndarray:
        """Return the `[period, date]` matrix that makes a regressor of the weather.

        `passing` is what a transitory effect leaves in the residual: the weather's change, less
        what the outcome's lags account for. `same_year` is this period's weather alone, less the
        region's slow change of climate, with which its growth may drift for other reasons. The
        change from one season to the next may drift too.
        """
        timeline, detrending = self.arrays.timeline, self.arrays.detrending
        if kind == "same_year":
            return detrending @ timeline.lag_polynomial(np.ones(1))
        passing = timeline.lag_polynomial(np.convolve([1, -1], [1, *-self._slopes[:LAGS]]))
        return passing if timeline.time.per_year == 1 else detrending @ passing

    def regressors(self, features: list[str], contrast: Contrast) -> np.ndarray:
        """Return the features' contrasts, whitened and with the controls partialled out."""
        weather = self.arrays.weather(features, contrast.part)
        combined = weather @ self.filter(contrast.kind).T.astype(np.float32)
        values = self.whiten(
            np.multiply(combined.transpose(1, 2, 0), self.scale[..., None], order="C")
        )
        flat, controls = as_rows(values), as_rows(self.controls)
        flat -= controls @ (self.controls_inverse @ (controls.T @ flat))
        return values

    def error(self, influence: np.ndarray, residual: np.ndarray) -> float:
        """Return the standard error, by whole years, of the sum of `influence * residual`."""
        by_year = self.arrays.timeline.by_year
        return error_by_year(by_year(influence), by_year(residual))

    @cached_property
    def _slopes(self) -> np.ndarray:
        return self.controls_inverse @ (self.outcome.ravel() @ as_rows(self.controls))

    @cached_property
    def _effects(self) -> FixedEffects:
        terms = self.arrays.effects
        if self.exposure is not None:
            # Without these slopes, a national boom for the exposed would pass for an effect.
            region, period = np.indices(self.weight.shape).reshape(2, -1)
            terms = [*terms, Term(period, self.scale[region, 0] - self.scale.mean())]
        return FixedEffects(terms, self.weight.ravel())

    def _mean_over_rows(self, by_region: np.ndarray) -> float:
        weight = np.where(self.weight > 0, self.arrays.weight, 0).sum(axis=1)
        return float(np.nansum(by_region * weight) / weight.sum())

    def _in_space(self, matrix: sparse.sparray, values: np.ndarray) -> np.ndarray:
        mixed = (matrix @ values.reshape(len(values), -1)).reshape(values.shape)
        mixed[self.weight == 0] = 0
        return mixed


def every_view(arrays: PanelArrays) -> list[GLS]:
    """Build the views. No weight depends on the sign of a year's residuals, so flips keep them."""
    equal = GLS(arrays, "equal", arrays.weight)
    if not (equal.residual**2).sum() > _VANISHED * (equal.outcome**2).sum():
        raise InputError(
            "The fixed effects and controls leave nothing of the outcome to explain. "
            "Add years or regions."
        )
    # Where scales differ widely, equal weights pass the largest regions' shocks to all the others.
    weight = _inverse_variance(GLS(arrays, "efficient", _inverse_variance(equal)))
    shocks = GLS(arrays, "efficient", weight).residual
    points, is_row = arrays.points, weight > 0
    whitener = None if points is None else spatial_whitener(points, shocks, is_row)
    weight = weight / _period_variance(shocks if whitener is None else whitener @ shocks, is_row)
    # Efficient weights all but ignore volatile regions, which may be the only ones affected.
    local = [] if whitener is None else [GLS(arrays, "local", arrays.weight, whitener)]
    fits = [equal, *local, GLS(arrays, "efficient", weight, whitener)]
    return fits + [
        GLS(arrays, gls.weights, gls.weight * ~np.isnan(values)[:, None], gls.whitener, name)
        for name, values in arrays.exposures.items()
        for gls in fits
    ]


def _inverse_variance(gls: GLS) -> np.ndarray:
    """Return inverse-variance weights, from each region's variance in the *other* years.

    With its own residual in its weight, a row that shows an effect would count for less, and the
    estimate would shrink.
    """
    timeline, is_row = gls.arrays.timeline, gls.weight > 0
    square = np.divide(gls.residual**2, gls.weight, np.zeros(is_row.shape), where=is_row)
    total, count = square.sum(axis=1, keepdims=True), is_row.sum(axis=1, keepdims=True)
    variance = total / count.clip(1)
    usual = np.median(variance[variance > _VANISHED * variance.mean()])
    prior = _PRIOR_YEARS * len(timeline.seasons)
    others = count - timeline.year_totals(is_row.astype(int))
    return (
        is_row * (others + prior) * usual / (total - timeline.year_totals(square) + prior * usual)
    )


def _period_variance(shocks: np.ndarray, is_row: np.ndarray) -> np.ndarray:
    total, count = (shocks**2 * is_row).sum(axis=0), is_row.sum(axis=0)
    return (total * count.sum() / total.sum() + _PRIOR_REGIONS) / (count + _PRIOR_REGIONS)


def as_rows(columns: np.ndarray) -> np.ndarray:
    return columns.reshape(-1, columns.shape[-1])


def squares(columns: np.ndarray) -> np.ndarray:
    return np.einsum("rtc,rtc->c", columns, columns)


def inverse_gram(columns: np.ndarray) -> np.ndarray:
    return gram_pseudo_inverse(as_rows(columns).T @ as_rows(columns))


def least_squares_slopes(columns: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    return inverse_gram(columns) @ (outcome.ravel() @ as_rows(columns))
