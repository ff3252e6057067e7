"""Lay a panel out as region-by-period arrays of changes in the outcome, as the verdict reads it.

An outcome in levels is differenced first. Its errors may then persist as they like, and a
persistent effect needs no more lags than a transitory one. Counts are first linearised around the
Poisson fit that has no effect of the weather.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.sphere import unit_vectors
from heatwave_econ.stats.effects import Term
from heatwave_econ.study.changes import absorbs_dates, effects_in_changes
from heatwave_econ.study.design import by_values, terms_of, working_response
from heatwave_econ.study.verdict.timeline import Timeline

LAGS = 3
"""The outcome's changes have this many lags."""
WEATHER_TERMS = LAGS + 2
"""The weather, in levels, enters in the same period and with one more lag than the outcome."""
FEATURES_AT_ONCE = 16

Reader = Callable[[list[str], np.ndarray], np.ndarray]
"""It gives `[feature, region, date]` anomalies in levels, with zero where not measured."""


class Part(NamedTuple):
    """An effect may come from a part of the weather: an earlier period's, or that of some rows."""

    lag: int = 0
    by_value: str | None = None
    """Only the rows with this value of `model.by` respond, unless it is None."""


WHOLE = Part()


@dataclass(frozen=True, eq=False)
class PanelArrays:
    """Arrays are `[region, period, ...]`, and zero where the panel has no row."""

    timeline: Timeline
    outcome: np.ndarray
    controls: np.ndarray
    """These are the outcome's lags, then covariates and forced features with lags and drifts."""
    weight: np.ndarray
    has_change: np.ndarray
    """This marks each `[region, date]` at which the outcome's change is known."""
    effects: list[Term]
    """The terms go by the cells of a flattened `[region, period]` array."""
    trends: np.ndarray
    """Each region's changes have a slope on these `[period, k]`. There may be none."""
    exposures: dict[str, np.ndarray]
    """Each has a value for each region, or NaN where unknown, under its name in words."""
    points: np.ndarray | None
    read: Reader
    weather_lags: int
    """The model declares that so many earlier periods' weather may act."""
    by_values: list[str]
    by: np.ndarray
    """This gives each `[region, period]` of the calendar its position in `by_values`."""

    @property
    def parts(self) -> list[Part]:
        """List the parts of the weather that the test looks at, from the whole."""
        lags = range(self.weather_lags + 1)
        return [Part(lag, value) for value in [None, *self.by_values] for lag in lags]

    def weather(
        self, features: list[str], part: Part = WHOLE, dates: np.ndarray | None = None
    ) -> np.ndarray:
        """Read `[feature, region, date]` anomalies in levels, with zero where not measured."""
        dates = self.timeline.dates if dates is None else dates
        anomalies = self.read(features, dates - part.lag)
        if part.by_value is not None:
            value = self.by[:, dates - self.timeline.dates[0]]
            anomalies *= value == self.by_values.index(part.by_value)
        return anomalies

    @cached_property
    def detrending(self) -> np.ndarray:
        """Return the `[period, period]` matrix that takes slow drift from a region's changes."""
        return np.eye(len(self.trends)) - self.timeline.onto_drifts

    @cached_property
    def centring(self) -> np.ndarray:
        """Return the matrix that takes a region's effects, and any trends, from its periods."""
        elapsed = self.timeline.elapsed[self.timeline.periods]
        own = np.column_stack([elapsed, self.trends])
        return np.eye(len(own)) - self.timeline.onto_seasons(own)

    def lagged_like_outcome(self, by_date: np.ndarray) -> np.ndarray:
        """Return what a part of the outcome's changes contributes to the outcome's lags."""
        known = np.where(self.has_change, by_date, np.nan)
        return self.timeline.lagged(self.timeline.change_anomalies(known), range(1, LAGS + 1))

    def aggregated_weather(self, feature: str, part: Part) -> np.ndarray:
        """Return a feature's calendar lags, summed between dates, as `[region, date, lag]`."""
        by_calendar = self.weather([feature], part, self.timeline.calendar)[0]
        return self.timeline.aggregated(by_calendar, range(WEATHER_TERMS))


def panel_arrays(panel: Panel) -> PanelArrays:
    is_count = panel.model.family == "poisson"
    if is_count:
        panel = _linearised_without_weather(panel)
    roles, time, is_differenced = panel.roles, panel.time, panel.outcome.transform.is_differenced
    regions, region = np.unique(panel.region, return_inverse=True)
    if is_differenced:
        dates = np.arange(panel.period.min() - LAGS - 1, panel.period.max() + 1)
    else:
        dates = np.unique(np.unique(panel.period)[:, None] - np.arange(len(roles.lags) + 1))
    date = np.searchsorted(dates, panel.period)

    def spread(values: np.ndarray, *lags: np.ndarray) -> np.ndarray:
        by_date = np.full((len(regions), len(dates)), np.nan)
        for back, column in reversed(list(enumerate([values, *lags[: LAGS + 1]]))):
            by_date[region, date - back] = column
        return by_date

    def changes(*names: str) -> np.ndarray:
        by_date = spread(*map(panel.column, names))
        return by_date if is_differenced else np.diff(by_date, prepend=np.nan)

    outcome, covariates = changes(roles.outcome, *roles.lags), [*map(changes, roles.covariates)]
    is_row = np.isfinite(sum([outcome, *covariates], spread(panel.column(roles.outcome))))
    periods = np.flatnonzero(is_row.any(axis=0))
    timeline = Timeline(time, dates, periods, absorbs_dates(panel))
    _check_years(timeline)
    is_row = is_row[:, periods]
    weight = spread(panel.column(roles.weight)) if roles.weight else np.ones(outcome.shape)
    if is_count:
        # The variance of a count's working response is the inverse of its weight.
        weight = 1 / (1 / weight + 1 / np.roll(weight, 1, axis=1))

    if panel.levels is None:
        read = _columns_reader(panel, timeline, spread)
    else:
        read = _levels_reader(panel, timeline, panel.regions.ids[regions])
    weather_lags = 0 if panel.model.weather_lags == "auto" else panel.model.weather_lags
    controls = [timeline.lagged(timeline.change_anomalies(outcome), range(1, LAGS + 1))]
    for covariate in covariates:
        controls += _with_drift(timeline, timeline.change_anomalies(covariate), range(LAGS + 1))
    forced_lags = range(max(WEATHER_TERMS, weather_lags + 2))
    for name in roles.controls:
        controls += _with_drift(timeline, read([name], dates)[0], forced_lags)
        if timeline.skips_periods:
            summed = timeline.aggregated(read([name], timeline.calendar)[0], forced_lags)
            controls.append(summed[:, periods])

    row = np.nan_to_num(spread(np.arange(len(panel)))[:, periods]).astype(int)
    effects, trends = _effects(panel, timeline.elapsed[date], np.where(is_row, row, -1))
    by_values, by = _by(panel, region, timeline)
    return PanelArrays(
        timeline=timeline,
        outcome=np.where(is_row, outcome[:, periods], 0),
        controls=np.concatenate(controls, axis=-1) * is_row[..., None],
        weight=np.where(is_row, weight[:, periods], 0),
        has_change=np.isfinite(outcome),
        effects=effects,
        trends=trends,
        exposures=_exposures(panel, region, is_row.any(axis=1)),
        points=_points(panel, regions),
        read=read,
        weather_lags=weather_lags,
        by_values=by_values,
        by=by,
    )


def _linearised_without_weather(panel: Panel) -> Panel:
    """Linearise counts around a fit that has the model's effects, and each region's seasons."""
    model, place = panel.model, "*".join([REGION, *panel.time.columns[1:]])
    declared = [str(effect) for effect in model.fixed_effects(panel.time) if not effect.power]
    model = model.changed(effects=list(dict.fromkeys([place, *declared])))
    roles, name = panel.roles.changed(lags=[]), free_name("mean", panel.data)
    values, weight = working_response(replace(panel, model=model, roles=roles), [])
    if not weight.any():
        raise InputError("model.family: the effects predict every count exactly. Use fewer.")
    data = panel.data.assign(**{roles.outcome: values, name: weight})
    return replace(panel, data=data, roles=roles.changed(weight=name)).where(weight > 0)


def _check_years(timeline: Timeline) -> None:
    if max(map(len, timeline.seasons), default=0) < 2:
        same = "" if timeline.time.per_year == 1 else f"the same {timeline.time} of "
        raise InputError(
            f"The verdict needs changes in the outcome in {same}two years or more, and can reject "
            "only with six, since it flips whole years. Add years."
        )


def _with_drift(timeline: Timeline, anomalies: np.ndarray, lags: range) -> list[np.ndarray]:
    """A control's drift stands apart from it, or partialling it out would undo the detrending."""
    lagged = timeline.lagged(anomalies, lags)
    return [lagged, (lagged[..., 0] @ timeline.onto_drifts.T)[..., None]]


def _effects(panel: Panel, elapsed: np.ndarray, row: np.ndarray) -> tuple[list[Term], np.ndarray]:
    """Return the effects by cell, and the regions' trends as `[period, k]`.

    `row` gives each `[region, period]` its row of the panel, or -1. Such a cell has no weight, so
    it may take any row's labels.
    """
    effects, columns = effects_in_changes(panel, elapsed)
    any_row = row.max(axis=0)
    row = np.where(row >= 0, row, any_row).ravel()
    used = {name for effect in effects for name in (*effect.by, effect.slope) if name}
    trends = [columns[slope][any_row] for by, slope in effects[1:] if slope and by == (REGION,)]
    terms = terms_of(effects, {name: columns[name][row] for name in used})
    return terms, np.reshape(trends, (len(trends), len(any_row))).T


def _by(panel: Panel, region: np.ndarray, timeline: Timeline) -> tuple[list[str], np.ndarray]:
    """Return the values of `model.by`, and each cell's. One without a row takes the next row's."""
    if panel.model.by is None:
        return [], np.zeros((0, 0), int)
    values, value = by_values(panel)
    by = np.full((region.max() + 1, len(timeline.calendar)), np.nan)
    by[region, panel.period - timeline.dates[0]] = value
    return values, pd.DataFrame(by).bfill(axis=1).ffill(axis=1).to_numpy(int)


def _levels_reader(panel: Panel, timeline: Timeline, ids: pd.Index) -> Reader:
    levels = panel.levels
    assert levels is not None
    starts = levels.ids.get_indexer(ids)[:, None] * len(levels.periods)

    def read(features: list[str], dates: np.ndarray) -> np.ndarray:
        anomalies = np.zeros((len(features), len(ids), len(dates)), np.float32)
        if len(measured := np.flatnonzero(np.isin(dates, levels.periods))):
            cells = starts + dates[measured] - levels.periods[0]
            for values, name in zip(anomalies, features, strict=True):
                found = timeline.anomalies(levels.map(name).take(cells), dates[measured])
                values[:, measured[0] : measured[-1] + 1] = found
        return anomalies

    return read


def _columns_reader(
    panel: Panel, timeline: Timeline, spread: Callable[[np.ndarray], np.ndarray]
) -> Reader:
    """Read the weather from the rows themselves, for a panel that came as a DataFrame."""

    def read(features: list[str], dates: np.ndarray) -> np.ndarray:
        anomalies = np.zeros((len(features), panel.n_regions, len(dates)))
        for values, name in zip(anomalies, features, strict=True):
            given = spread(panel.column(name))
            levels = _cumulated(given) if panel.outcome.transform.is_differenced else given
            found = timeline.anomalies(levels, timeline.dates)
            values[:, np.isin(dates, timeline.dates)] = found[:, np.isin(timeline.dates, dates)]
        return anomalies

    return read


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


def _cumulated(changes: np.ndarray) -> np.ndarray:
    """Add `[region, date]` changes up to levels.

    Each unbroken run is centred on zero, since what happened in a gap is unknown.
    """
    run = np.cumsum(np.isnan(changes)) - 1
    levels, length = np.nancumsum(changes, axis=1).ravel(), np.bincount(run)
    levels -= (np.bincount(run, levels) / length)[run]
    return np.where(length[run] > 1, levels, np.nan).reshape(changes.shape)
