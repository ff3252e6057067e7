"""Lay a panel out as region-by-year arrays of changes in the outcome, as the verdict reads it.

An outcome in levels is differenced first. Its errors may then persist as they like, and a
persistent effect needs no more lags than a transitory one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.sphere import unit_vectors
from heatwave_econ.stats.effects import Term
from heatwave_econ.stats.year_blocks import slow_basis
from heatwave_econ.study.design import effect_terms

LAGS = 3
"""The outcome's changes have this many lags."""
WEATHER_TERMS = LAGS + 2
"""The weather, in levels, enters in the same year and with one more lag than the outcome."""
FEATURES_AT_ONCE = 16
_ROUNDING = 1e-12  # Single precision leaves this share of a constant's sum of squares.

Weather = Callable[[list[str]], np.ndarray]


@dataclass(frozen=True, eq=False)
class PanelArrays:
    """Arrays are `[region, year, ...]`, and zero where the panel has no row.

    A *date* is one of the years, or another that supplies only lags. Dates are consecutive, unless
    an outcome in levels skips some years in all regions. It then changes from date to date.
    """

    outcome: np.ndarray
    controls: np.ndarray
    """These are the outcome's lags, then covariates and forced features with lags and drifts."""
    weight: np.ndarray
    dates: np.ndarray
    """These are calendar years."""
    years: np.ndarray
    """These are positions among the dates."""
    has_change: np.ndarray
    """This marks each `[region, date]` at which the outcome's change is known."""
    effects: list[Term]
    """The terms go by the cells of a flattened `[region, year]` array."""
    has_trends: bool
    """It is true if each region's changes have a trend of their own."""
    exposures: dict[str, np.ndarray]
    """Each has a value for each region, or NaN where unknown, under its name in words."""
    points: np.ndarray | None
    weather: Weather
    """This reads `[feature, region, date]` anomalies in levels, with zero where not measured."""
    annual_weather: Weather
    """This reads the same for every calendar year from the first date to the last."""

    @property
    def elapsed(self) -> np.ndarray:
        return _elapsed(self.dates)

    @property
    def is_annual(self) -> bool:
        return bool((self.elapsed == 1).all())

    @cached_property
    def detrending(self) -> np.ndarray:
        """Return the `[year, year]` matrix that takes any slow drift from a region's changes."""
        return np.eye(len(self.years)) - _onto_drifts(self.dates, self.years)

    def lagged(self, by_date: np.ndarray, lags: range) -> np.ndarray:
        return _lagged(by_date, self.years, lags)

    def lag_polynomial(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the `[year, date]` matrix that adds up current and lagged values with these."""
        lags = self.lagged(np.eye(len(self.dates)), range(WEATHER_TERMS))
        return np.einsum("stl,l->ts", lags, coefficients)

    def lagged_like_outcome(self, by_date: np.ndarray) -> np.ndarray:
        """Return what a part of the outcome's changes contributes to the outcome's lags."""
        known = np.where(self.has_change, by_date, np.nan)
        return self.lagged(_change_anomalies(known, self.dates), range(1, LAGS + 1))

    def aggregated_weather(self, feature: str) -> np.ndarray:
        """Return a feature's calendar lags, summed between dates, as `[region, date, lag]`."""
        return _aggregated(self.annual_weather([feature])[0], self.dates)


def panel_arrays(panel: Panel) -> PanelArrays:
    roles, is_differenced = panel.roles, panel.outcome.transform.is_differenced
    regions, region = np.unique(panel.region, return_inverse=True)
    year = panel.year
    if is_differenced:
        dates = np.arange(year.min() - LAGS - 1, year.max() + 1)
    else:
        dates = np.unique(np.unique(year)[:, None] - np.arange(len(roles.lags) + 1))
    date, calendar = np.searchsorted(dates, year), np.arange(dates[0], dates[-1] + 1)

    def spread(column: str, *lags: str) -> np.ndarray:
        by_date = np.full((len(regions), len(dates)), np.nan)
        for back, name in reversed(list(enumerate([column, *lags[: LAGS + 1]]))):
            by_date[region, date - back] = panel.data[name]
        return by_date

    def changes(column: str, *lags: str) -> np.ndarray:
        by_date = spread(column, *lags)
        return by_date if is_differenced else np.diff(by_date, prepend=np.nan)

    def reader(wanted: np.ndarray) -> Weather:
        def from_columns(features: list[str]) -> np.ndarray:
            anomalies = np.zeros((len(features), len(regions), len(wanted)))
            for values, given in zip(anomalies, map(spread, features), strict=True):
                levels = _cumulated(given) if is_differenced else given
                values[:, np.isin(wanted, dates)] = _anomalies(levels)
            return anomalies

        if panel.levels is None:
            return from_columns
        return _levels_reader(panel.levels, panel.regions.ids[regions], wanted)

    weather, annual_weather = reader(dates), reader(calendar)
    outcome, covariates = changes(roles.outcome, *roles.lags), [*map(changes, roles.covariates)]
    is_row = np.isfinite(sum([outcome, *covariates], spread(roles.outcome)))
    years = np.flatnonzero(is_row.any(axis=0))
    if len(years) < 2:
        raise InputError("The verdict needs changes in the outcome over two years or more.")
    is_row = is_row[:, years]
    weight = spread(roles.weight)[:, years] if roles.weight else 1.0

    controls = [_lagged(_change_anomalies(outcome, dates), years, range(1, LAGS + 1))]
    # A control's drift stands apart from it, or partialling it out would undo the detrending.
    onto_drifts = _onto_drifts(dates, years)
    for covariate in covariates:
        lags = _lagged(_change_anomalies(covariate, dates), years, range(LAGS + 1))
        controls += [lags, onto_drifts @ lags[..., :1]]
    for name in roles.controls:
        lags = _lagged(weather([name])[0], years, range(WEATHER_TERMS))
        controls += [lags, onto_drifts @ lags[..., :1]]
        if len(dates) < len(calendar):
            controls.append(_aggregated(annual_weather([name])[0], dates)[:, years])

    # Differencing turns a trend in levels into a region's effect on each year that has elapsed.
    model = panel.model if is_differenced else panel.model.changed(trends="none")
    in_region, in_year = np.indices(is_row.shape).reshape(2, -1)
    cells = regions[in_region], dates[years][in_year], _elapsed(dates)[years][in_year]
    return PanelArrays(
        outcome=np.where(is_row, outcome[:, years], 0),
        controls=np.concatenate(controls, axis=-1) * is_row[..., None],
        weight=np.where(is_row, weight, 0),
        dates=dates,
        years=years,
        has_change=np.isfinite(outcome),
        effects=effect_terms(model, panel.regions, *cells),
        has_trends=model.trends == "region",
        exposures=_exposures(panel, region, is_row.any(axis=1)),
        points=_points(panel, regions),
        weather=weather,
        annual_weather=annual_weather,
    )


def _levels_reader(levels: Levels, ids: pd.Index, dates: np.ndarray) -> Weather:
    measured = np.flatnonzero(np.isin(dates, levels.years))
    starts = levels.ids.get_indexer(ids)[:, None] * len(levels.years)
    cells = starts + dates[measured] - levels.years[0]

    def weather(features: list[str]) -> np.ndarray:
        anomalies = np.zeros((len(features), len(ids), len(dates)), np.float32)
        for values, name in zip(anomalies, features, strict=True):
            values[:, measured[0] : measured[-1] + 1] = _anomalies(levels.map(name).take(cells))
        return anomalies

    return weather


def _exposures(panel: Panel, region: np.ndarray, has_rows: np.ndarray) -> dict[str, np.ndarray]:
    columns = panel.data[list(panel.roles.exposures)].astype(float).groupby(region).mean()
    columns = columns.where(np.isfinite(columns) & has_rows[:, None])
    is_flat = ~(columns.std() > 1e-9 * columns.abs().mean())
    if flat := [words for name, words in panel.roles.exposures.items() if is_flat[name]]:
        raise InputError(
            f"model.exposures: {some(flat)} does not differ between {panel.regions.naming.units}."
        )
    return {words: columns[name].to_numpy() for name, words in panel.roles.exposures.items()}


def _points(panel: Panel, regions: np.ndarray) -> np.ndarray | None:
    latitude, longitude = panel.regions.latitude, panel.regions.longitude
    if latitude is None or longitude is None:
        return None
    points = unit_vectors(latitude[regions].astype(float), longitude[regions].astype(float))
    return points if np.isfinite(points).all() else None


def _elapsed(dates: np.ndarray) -> np.ndarray:
    """Count the calendar years that each date's change spans."""
    return np.diff(dates, prepend=dates[0] - 1)


def _onto_drifts(dates: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Return the `[year, year]` projection on changes whose annual rate drifts slowly."""
    drifts = slow_basis(dates[years]) * _elapsed(dates)[years, None]
    return drifts @ np.linalg.pinv(drifts)


def _lagged(by_date: np.ndarray, years: np.ndarray, lags: range) -> np.ndarray:
    """Return `[region, year, lag]`, with zero, the usual anomaly, before the first date.

    Such a lag does not predict this year's weather, so the first years need not be dropped.
    """
    date = years[:, None] - np.array(lags)
    return np.where(date >= 0, by_date[:, date.clip(0)], 0).astype(float)


def _aggregated(annual: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Sum each calendar lag over the years that a change spans, as `[region, date, lag]`."""
    lags = _lagged(annual, np.arange(annual.shape[1]), range(WEATHER_TERMS))
    return np.add.reduceat(lags, np.append(0, dates[:-1] - dates[0] + 1), axis=1)


def _anomalies(values: np.ndarray) -> np.ndarray:
    """Take the means of regions and of dates from `[region, date]`, and put zero where missing."""
    is_known = np.isfinite(values)
    each_region, each_date = (np.ones(n, values.dtype) for n in values.shape)
    if is_known.all():
        left = values - (values @ each_date / len(each_date))[:, None]
        left -= each_region @ left / len(each_region)
    else:
        values = np.where(is_known, values, 0)
        left = is_known * (values - (values @ each_date / is_known.sum(axis=1).clip(1))[:, None])
        left -= is_known * (each_region @ left / is_known.sum(axis=0).clip(1))
    return left if np.vdot(left, left) > _ROUNDING * np.vdot(values, values) else 0 * left


def _change_anomalies(changes: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Take anomalies of changes, in which a region's drift grows with the years elapsed."""
    elapsed = _elapsed(dates)
    if (elapsed > 1).any():
        drift = np.nansum(changes, axis=1) / (np.isfinite(changes) @ elapsed).clip(1)
        changes = changes - np.outer(drift, elapsed)
    return _anomalies(changes)


def _cumulated(changes: np.ndarray) -> np.ndarray:
    """Add `[region, date]` changes up to levels.

    Each unbroken run is centred on zero, since what happened in a gap is unknown.
    """
    run = np.cumsum(np.isnan(changes)) - 1
    levels, length = np.nancumsum(changes, axis=1).ravel(), np.bincount(run)
    levels -= (np.bincount(run, levels) / length)[run]
    return np.where(length[run] > 1, levels, np.nan).reshape(changes.shape)
