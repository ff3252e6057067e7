"""Estimate what one year's weather does to the outcome, in that year and later."""

from dataclasses import dataclass

import numpy as np

from heatwave_econ.stats.variance import error_by_year
from heatwave_econ.study.verdict.gls import (
    GLS,
    as_rows,
    inverse_gram,
    least_squares_slopes,
    squares,
)
from heatwave_econ.study.verdict.panel_arrays import LAGS, WEATHER_TERMS

HORIZON_YEARS = 2


@dataclass(frozen=True)
class Effect:
    value: float
    error: float

    def interval(self, critical: float) -> tuple[float, float]:
        if not np.isfinite(reach := critical * self.error):
            return -np.inf, np.inf
        return self.value - reach, self.value + reach

    def exceeds(self, critical: float, sign: float) -> bool:
        return self.value * sign > critical * self.error


@dataclass(frozen=True)
class ImpulseResponse:
    same_year: Effect
    remaining: Effect
    """This is the effect on the outcome's level after `HORIZON_YEARS`, or NaN if unidentified."""
    recovered: Effect
    """This is `same_year` less `remaining`."""
    residual: np.ndarray
    """This is `[region, year]`, and whitened."""


def impulse_response(gls: GLS, feature: str) -> ImpulseResponse:
    """Regress the outcome's change on the weather in levels and on the lags of both.

    That is an autoregressive distributed lag (ADL) model. The outcome's lags hold earlier weather's
    effects. Without that weather beside them, or with the weather's change in its place, this
    year's coefficient would be biased.
    """
    arrays = gls.arrays
    if arrays.is_annual:
        weather = arrays.lagged(arrays.weather([feature])[0] * gls.scale, range(WEATHER_TERMS))
        outcome, columns = gls.outcome, np.dstack([gls.whiten(weather), gls.controls])
    else:
        outcome, columns = _cochrane_orcutt(gls, feature)
    inverse = inverse_gram(columns)
    slopes = inverse @ (outcome.ravel() @ as_rows(columns))
    residual = outcome - columns @ slopes

    # Find each year's change, and its gradient in the slopes, as the outcome's lags pass it on.
    unit = np.eye(len(slopes))
    changes: list[float] = []
    gradients: list[np.ndarray] = []
    for later in range(HORIZON_YEARS + 1):
        change, gradient = slopes[later], unit[later].copy()
        for back in range(1, later + 1) if arrays.is_annual else ():
            lag = WEATHER_TERMS + back - 1
            change += slopes[lag] * changes[later - back]
            gradient += slopes[lag] * gradients[later - back] + changes[later - back] * unit[lag]
        changes.append(change)
        gradients.append(gradient)

    def total(years: slice, sign: int = 1) -> Effect:
        influence = columns @ (inverse @ np.sum(gradients[years], axis=0))
        return Effect(sign * sum(changes[years]), error_by_year(influence, residual))

    if not _is_estimable(np.sum(gradients, axis=0), columns, inverse):
        unknown = Effect(np.nan, np.inf)
        return ImpulseResponse(total(slice(1)), unknown, unknown, residual)
    return ImpulseResponse(total(slice(1)), total(slice(None)), total(slice(1, None), -1), residual)


def _cochrane_orcutt(gls: GLS, feature: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the whitened outcome and regressors for an outcome that skips years.

    A change over several years is the sum of the annual ones, so each calendar lag of the weather
    is summed likewise. The outcome's lags are not a year apart, and serve only to filter the serial
    correlation out of both sides.
    """
    arrays = gls.arrays
    summed = arrays.aggregated_weather(feature) * gls.scale[..., None]
    weather = gls.whiten(summed[:, arrays.years])
    by_term = [gls.whiten(arrays.lagged_like_outcome(x)) for x in np.moveaxis(summed, -1, 0)]
    weather_lags = np.stack(by_term, axis=-1)
    outcome_lags, controls = np.split(gls.controls, [LAGS], axis=-1)

    first = least_squares_slopes(np.dstack([weather, controls]), gls.outcome)[:WEATHER_TERMS]
    error_lags = outcome_lags - weather_lags @ first
    rho = least_squares_slopes(np.dstack([error_lags, weather, controls]), gls.outcome)[:LAGS]
    return gls.outcome - outcome_lags @ rho, np.dstack([weather - rho @ weather_lags, controls])


def _is_estimable(combination: np.ndarray, columns: np.ndarray, inverse: np.ndarray) -> bool:
    """Tell whether all least-squares solutions agree on this combination of the slopes."""
    lengths = np.sqrt(squares(columns))
    varies = lengths > 0
    if combination[~varies].any():
        return False
    reached = as_rows(columns) @ (inverse @ combination) @ as_rows(columns)
    missed, whole = (x[varies] / lengths[varies] for x in (reached - combination, combination))
    return bool(np.linalg.norm(missed) < 1e-3 * np.linalg.norm(whole))
