"""Value each climate model's change, and join the estimate's uncertainty with the climate's."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from heatwave_econ.sections.warming.result import ImpliedChange
from heatwave_econ.study.estimate.valuation import Valuation

ByModel = Mapping[str, pd.DataFrame]
"""Each climate model has its changes, with a row for each region and a column for each feature."""

_HALVINGS = 40
_UNBOUNDED = (-math.inf, math.inf)


def implied_change(prices: Valuation, changes: ByModel, weights: np.ndarray) -> ImpliedChange:
    """Add up the regions' changes in the outcome's own unit, each times its weight."""
    sizes = [prices.amount(change, weights) for change in changes.values()]
    values, lows, highs = np.array([(size.estimate, *size.interval) for size in sizes]).T
    level = prices.estimate.critical.level
    between = values.var()
    within = np.mean(((highs - lows) / (2 * ndtri(1 - level / 2))) ** 2)
    low, high = mixture_interval(values, lows, highs, level)
    return ImpliedChange(
        estimate=values.mean(),
        interval=(float(low), float(high)),
        estimate_interval=(lows.mean(), highs.mean()),
        climate_range=(values.min(), values.max()) if np.isfinite(values).all() else _UNBOUNDED,
        climate_share=between / (between + within) if between else 0,
        by_model={model: value for model, value in zip(changes, values, strict=True) if model},
    )


def region_sums(prices: Valuation, values: np.ndarray) -> np.ndarray:
    """Give each of the `ids` the sum of its region's values over the seasons."""
    return np.bincount(prices.owners, values)[prices.owners]


def _regional_moments(prices: Valuation, change: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Give each region's effect over its whole year, and the error of that.

    A percentage counts each season by its share of the outcome.
    """
    shares, loadings = prices.season_shares, prices.loadings(change)
    values, errors = prices.estimate.moments(shares @ loadings)
    if prices.is_logged:
        values = 100 * np.log1p(shares @ np.expm1(prices.estimate.moments(loadings)[0] / 100))
    return values, errors


def regional_changes(prices: Valuation, changes: ByModel) -> pd.DataFrame:
    """Give each region's `change` with its `low` and `high` ends, in percent if it is logged."""
    estimate = prices.estimate
    moments = [_regional_moments(prices, change) for change in changes.values()]
    values, errors = np.swapaxes(moments, 0, 1)
    reach = np.multiply(
        errors, estimate.critical.value, where=errors != 0, out=np.zeros_like(errors)
    )
    ends = np.array(
        mixture_interval(values, values - reach, values + reach, estimate.critical.level)
    )
    ends[:, ~np.isfinite(ends).all(axis=0)] = np.nan
    if prices.is_logged:
        values, ends = 100 * np.expm1(values / 100), 100 * np.expm1(ends / 100)
    return pd.DataFrame(
        {"change": values.mean(axis=0), "low": ends[0], "high": ends[1]}, prices.ids.unique(0)
    )


def mixture_interval(
    values: np.ndarray, lows: np.ndarray, highs: np.ndarray, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the interval for a model drawn at random. Models go along the first axis.

    Each model's distribution is normal to either side of its value, with the width that gives its
    own interval. The ends are the quantiles of an equal mixture of those.

    >>> [float(end) for end in mixture_interval(*np.array([[-2.0], [-5], [0]]), 0.05)]
    [-5.0, 0.0]
    """
    is_bounded = (np.isfinite(lows) & np.isfinite(highs)).all(axis=0)
    values, lows, highs = (np.where(is_bounded, v, 0) for v in (values, lows, highs))
    low = _lower_quantile(values, lows, highs, level / 2)
    high = -_lower_quantile(-values, -highs, -lows, level / 2)
    return np.where(is_bounded, low, -np.inf), np.where(is_bounded, high + 0.0, np.inf)


def _lower_quantile(
    values: np.ndarray, lows: np.ndarray, highs: np.ndarray, tail: float
) -> np.ndarray:
    """Bisect between the least and the greatest of the models' own quantiles, `lows`."""
    below, above = lows.min(axis=0), lows.max(axis=0)
    for _ in range(_HALVINGS):
        middle = (below + above) / 2
        reach = np.where(middle < values, values - lows, highs - values)
        # A model without uncertainty is a step, which the division makes of it.
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.nan_to_num(ndtr(-ndtri(tail) * (middle - values) / reach), nan=1)
        is_past = shares.mean(axis=0) >= tail
        below, above = np.where(is_past, below, middle), np.where(is_past, middle, above)
    return below
