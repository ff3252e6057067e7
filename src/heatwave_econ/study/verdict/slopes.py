"""Estimate the slope of the same period's weather in one view, as evidence beside its statistic."""

from dataclasses import dataclass

import numpy as np

from heatwave_econ.study.verdict.gls import GLS, as_rows, inverse_gram, least_squares_slopes
from heatwave_econ.study.verdict.panel_arrays import LAGS, WEATHER_TERMS, WHOLE, Part


@dataclass(frozen=True)
class Slope:
    value: float
    error: float
    residual: np.ndarray
    """This is `[region, period]`, and whitened."""

    def interval(self, critical: float) -> tuple[float, float]:
        if not np.isfinite(reach := critical * self.error):
            return -np.inf, np.inf
        return self.value - reach, self.value + reach


def view_slope(gls: GLS, feature: str, part: Part = WHOLE) -> Slope:
    """Regress the outcome's change on the weather in levels and on the lags of both.

    That is an autoregressive distributed lag (ADL) model. The outcome's lags hold earlier weather's
    effects. Without that weather beside them, or with the weather's change in its place, this
    period's coefficient would be biased.
    """
    arrays = gls.arrays
    if arrays.timeline.skips_periods:
        outcome, columns = _cochrane_orcutt(gls, feature, part)
    else:
        exposed = arrays.weather([feature], part)[0] * gls.scale
        weather = arrays.timeline.lagged(exposed, range(WEATHER_TERMS))
        outcome, columns = gls.outcome, np.dstack([gls.whiten(weather), gls.controls])
    inverse = inverse_gram(columns)
    slopes = inverse @ (outcome.ravel() @ as_rows(columns))
    residual = outcome - columns @ slopes
    return Slope(slopes[0], gls.error(columns @ inverse[0], residual), residual)


def _cochrane_orcutt(gls: GLS, feature: str, part: Part) -> tuple[np.ndarray, np.ndarray]:
    """Return the whitened outcome and regressors for an outcome that skips periods.

    A change over several periods is the sum of each one's, so each calendar lag of the weather is
    summed likewise. The outcome's lags are not a period apart, and serve only to filter the serial
    correlation out of both sides.
    """
    arrays = gls.arrays
    summed = arrays.aggregated_weather(feature, part) * gls.scale[..., None]
    weather = gls.whiten(summed[:, arrays.timeline.periods])
    by_term = [gls.whiten(arrays.lagged_like_outcome(x)) for x in np.moveaxis(summed, -1, 0)]
    weather_lags = np.stack(by_term, axis=-1)
    outcome_lags, controls = np.split(gls.controls, [LAGS], axis=-1)

    first = least_squares_slopes(np.dstack([weather, controls]), gls.outcome)[:WEATHER_TERMS]
    error_lags = outcome_lags - weather_lags @ first
    rho = least_squares_slopes(np.dstack([error_lags, weather, controls]), gls.outcome)[:LAGS]
    return gls.outcome - outcome_lags @ rho, np.dstack([weather - rho @ weather_lags, controls])
