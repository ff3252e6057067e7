"""Make one instrument of many features: the first stage's prediction of the channel."""

import numpy as np
import pandas as pd
from scipy.signal import detrend

from heatwave_econ.core.levels import Levels
from heatwave_econ.study.design import Design, partial_out

YEARS_TO_LEARN = 3
_MOST_FITS = 16
_PENALTIES = np.array([100, 10, 1, 0.1, 0.01])  # Ridge sees features with unit variance.


def first_stage_instrument(design: Design, levels: Levels) -> tuple[pd.DataFrame, str]:
    """Return the instrument by region and year, and the feature closest to the channel.

    The design's features are the channel, then the weather. A year's weights come from earlier
    years alone. Weights from later years too, as in cross-fitting, would tie the years' scores
    together when the weather predicts little, which is when the interval most needs them apart.
    """
    values = partial_out(design.columns(design.features), design.columns(design.controls))
    values[:, 1:] /= (spread := values[:, 1:].std(axis=0))
    features, years = design.features[1:], np.unique(design.year)
    weather = levels.take(features)
    closest = features[abs(values[:, 0] @ values[:, 1:]).argmax()]
    if len(features) == 1:  # Nothing is chosen, so every year serves.
        return _anomalies(weather[0], levels)[years], closest

    def moments(run: np.ndarray) -> np.ndarray:
        rows = values[np.isin(design.year, run)]
        return rows.T @ rows

    later = years[YEARS_TO_LEARN:]
    known, errors, parts = moments(years[:YEARS_TO_LEARN]), np.zeros(len(_PENALTIES)), []
    for run in np.array_split(later, min(_MOST_FITS, len(later))):
        weights, new = _ridge(known), moments(run)
        index = np.tensordot(weights[:, errors.argmin()] / spread, weather, 1)
        parts.append(_anomalies(index, levels)[run])
        errors += (weights * (new[1:, 1:] @ weights - 2 * new[1:, :1])).sum(axis=0)
        known += new
    return pd.concat(parts, axis=1), closest


def _ridge(moments: np.ndarray) -> np.ndarray:
    """Fit ridge weights `[feature, penalty]` from cross-products that have the channel first."""
    sizes, axes = np.linalg.eigh(moments[1:, 1:])
    return axes @ (axes.T @ moments[1:, :1] / (sizes[:, None] + _PENALTIES * sizes.mean()))


def _anomalies(index: np.ndarray, levels: Levels) -> pd.DataFrame:
    """Remove each region's mean and trend.

    It stays in levels even for a differenced outcome: last year's weather would bring in its later
    effects, and whatever the outcome's lags hold of it.
    """
    table = pd.DataFrame(index, levels.ids, levels.years)
    centred = table.sub(table.mean(axis=1), axis=0).fillna(0)
    return pd.DataFrame(detrend(centred), levels.ids, levels.years)
