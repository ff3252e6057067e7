"""A panel as one map a year of changes in the outcome, which is how the verdict reads any panel.

An outcome in levels is differenced first. Its errors may then persist as they like, and an effect
that lasts needs no more lags than one that passes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.sphere import unit_vectors
from heatwave_econ.stats.absorb import Term

LAGS = 3
"""Of the outcome's changes. The weather, in levels, has one more."""
_ROUNDING = 1e-12  # of a sum of squares: what single precision leaves of a constant
_FEATURES_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Maps:
    """Arrays are `[region, year, ...]`, and zero where the panel has no row.

    A *step* is one of the years, or an earlier one that supplies only lags.
    """

    outcome: np.ndarray
    controls: np.ndarray
    """The outcome's lags, then the covariates and the forced features, each with its own lags."""
    weight: np.ndarray
    years: np.ndarray
    """Positions among the steps."""
    steps: int
    effects: list[Term]
    has_trends: bool
    """Whether each region's changes have a trend of their own."""
    exposures: dict[str, np.ndarray]
    """`[region]`, by name in words; NaN where unknown."""
    points: np.ndarray | None
    weather: Callable[[list[str]], np.ndarray]
    """`[feature, region, step]` anomalies in levels; zero where not measured."""

    def lagged(self, by_step: np.ndarray, lags: range) -> np.ndarray:
        return _lagged(by_step, self.years, lags)

    def combining(self, coefficients: np.ndarray) -> np.ndarray:
        """The `[year, step]` matrix that adds up this year's and earlier values with these."""
        return np.einsum(
            "stl,l->ts", self.lagged(np.eye(self.steps), range(LAGS + 2)), coefficients
        )


def in_batches(features: list[str]) -> list[list[str]]:
    return [features[i : i + _FEATURES_AT_ONCE] for i in range(0, len(features), _FEATURES_AT_ONCE)]


def as_maps(panel: Panel) -> Maps:
    roles, is_differenced = panel.roles, panel.outcome.transform.is_differenced
    regions, region = np.unique(panel.region, return_inverse=True)
    year = panel.year
    if is_differenced:
        steps = np.arange(year.min() - LAGS - 1, year.max() + 1)
    else:  # an outcome that is known every few years changes from one of them to the next
        steps = np.unique(np.unique(year)[:, None] - np.arange(len(roles.lags) + 1))
    step = np.searchsorted(steps, year)

    def spread(column: str, *lags: str) -> np.ndarray:
        by_step = np.full((len(regions), len(steps)), np.nan)
        for back, name in reversed(list(enumerate([column, *lags[: LAGS + 1]]))):
            by_step[region, step - back] = panel.data[name]
        return by_step

    def changes(column: str, *lags: str) -> np.ndarray:
        by_step = spread(column, *lags)
        return by_step if is_differenced else np.diff(by_step, prepend=np.nan)

    def weather_as_given(features: list[str]) -> np.ndarray:
        given = map(spread, features)
        return np.array([_anomalies(_added_up(x) if is_differenced else x) for x in given])

    ids = panel.regions.ids[regions]
    weather = weather_as_given if panel.levels is None else _reader(panel.levels, ids, steps)

    outcome, covariates = changes(roles.outcome, *roles.lags), [*map(changes, roles.covariates)]
    is_row = np.isfinite(sum([outcome, *covariates], spread(roles.outcome)))
    years = np.flatnonzero(is_row.any(axis=0))
    if len(years) < 2:
        raise InputError("The verdict needs changes in the outcome over two years or more.")
    is_row = is_row[:, years]
    weight = spread(roles.weight)[:, years] if roles.weight else 1.0

    controls = [_lagged(_anomalies(outcome), years, range(1, LAGS + 1))]
    controls += [_lagged(_anomalies(values), years, range(LAGS + 1)) for values in covariates]
    controls += [_lagged(weather([name])[0], years, range(LAGS + 2)) for name in roles.controls]

    # Differencing turns a trend in levels into a region's effect.
    trends = panel.model.trends if is_differenced else "none"
    parents = None if panel.regions.parents is None else panel.regions.parents[regions]
    return Maps(
        outcome=np.where(is_row, outcome[:, years], 0),
        controls=np.concatenate(controls, axis=-1) * is_row[..., None],
        weight=np.where(is_row, weight, 0),
        years=years,
        steps=len(steps),
        effects=_effects(len(regions), years, parents, panel.model.time_effects, trends),
        has_trends=trends == "region",
        exposures=_exposures(panel, region, is_row.any(axis=1)),
        points=_points(panel, regions),
        weather=weather,
    )


def _reader(cube: Levels, ids: pd.Index, steps: np.ndarray) -> Callable[[list[str]], np.ndarray]:
    measured = np.flatnonzero(np.isin(steps, cube.years))
    cells = cube.ids.get_indexer(ids)[:, None] * len(cube.years) + steps[measured] - cube.years[0]

    def weather(features: list[str]) -> np.ndarray:
        anomalies = np.zeros((len(features), len(ids), len(steps)), np.float32)
        for values, name in zip(anomalies, features, strict=True):
            values[:, measured[0] : measured[-1] + 1] = _anomalies(cube.map(name).take(cells))
        return anomalies

    return weather


def _effects(
    n_regions: int, years: np.ndarray, parents: np.ndarray | None, time_effects: str, trends: str
) -> list[Term]:
    region, year, time = np.arange(n_regions)[:, None], np.arange(len(years)), years - years.mean()
    terms = [Term(region), *[Term(region, time)] * (trends == "region")]
    if time_effects == "year" and trends != "parent":
        return [*terms, Term(year)]
    assert parents is not None
    parent = pd.factorize(parents, use_na_sentinel=False)[0][:, None]
    if time_effects == "year":
        return [*terms, Term(parent, time), Term(year)]
    return [*terms, Term(parent * len(years) + year)]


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


def _lagged(by_step: np.ndarray, years: np.ndarray, lags: range) -> np.ndarray:
    """`[region, year, lag]`. A lag before the first step is zero, the usual anomaly: this year's
    weather cannot be foretold from it, so the first years need not be dropped."""
    step = years[:, None] - np.array(lags)
    return np.where(step >= 0, by_step[:, step.clip(0)], 0).astype(float)


def _anomalies(values: np.ndarray) -> np.ndarray:
    """`[region, step]` less the means of regions and of steps; zero where missing."""
    is_known = np.isfinite(values)
    each_region, each_step = (np.ones(n, values.dtype) for n in values.shape)
    if is_known.all():
        left = values - (values @ each_step / len(each_step))[:, None]
        left -= each_region @ left / len(each_region)
    else:
        values = np.where(is_known, values, 0)
        left = is_known * (values - (values @ each_step / is_known.sum(axis=1).clip(1))[:, None])
        left -= is_known * (each_region @ left / is_known.sum(axis=0).clip(1))
    return left if np.vdot(left, left) > _ROUNDING * np.vdot(values, values) else 0 * left


def _added_up(changes: np.ndarray) -> np.ndarray:
    """Levels from `[region, step]` changes. Each unbroken run is centred on zero, since what
    happened in a gap is unknown."""
    run = np.cumsum(np.isnan(changes)) - 1
    levels, length = np.nancumsum(changes, axis=1).ravel(), np.bincount(run)
    levels -= (np.bincount(run, levels) / length)[run]
    return np.where(length[run] > 1, levels, np.nan).reshape(changes.shape)
