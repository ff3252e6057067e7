"""Follow the headline's effect through the periods after it: does it move the level, or growth?

The declared regression is written in changes, with a distributed lag of the weather. Its errors may
then persist as they like, and a lasting effect needs no more lags than a passing one. Lags go by
calendar periods even if the outcome skips some. Counts have no changes to take, and keep their
Poisson regression in levels. docs/methods.md gives the equations.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Panel, add_column
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.stats.effects import codes, crossed
from heatwave_econ.stats.resampling import sums_by
from heatwave_econ.stats.year_blocks import covariance_by_year, simultaneous_critical
from heatwave_econ.study.changes import absorbs_dates, effects_in_changes, elapsed_periods
from heatwave_econ.study.design import Effect, by_values
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.specification import (
    MIN_YEARS,
    Specification,
    require_room,
    specify,
)
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.dynamics import Dynamics, Persistence, Step
from heatwave_econ.study.results.estimate import MainEstimate

_FEWEST_LAGS = 3  # Shorter horizons still need the periods in which an effect is often made up.
_ERROR_LAGS = 3


def dynamics(panel: Panel, found: MainEstimate, rng: np.random.Generator) -> Dynamics:
    """Estimate the response of the outcome's level to the headline's change, in one period only.

    The same period's effect is the headline itself.
    """
    panel, headline = untrimmed(panel), found.headline
    declared = 0 if panel.model.weather_lags == "auto" else panel.model.weather_lags
    lags = min(max(panel.model.horizon, _FEWEST_LAGS, declared + 1), _most_lags(panel))
    horizon = min(panel.model.horizon, lags)
    fitted = fit(_distributed_lag(panel, found.names, lags))
    if panel.model.family == "linear":
        fitted = _cochrane_orcutt(fitted, panel.time)

    change = np.array([headline.change.get(name, 0.0) for name in found.names])
    effects, covariance = _combined(fitted, np.kron(np.eye(lags + 1)[: horizon + 1], change))
    errors = np.sqrt(np.diag(covariance))
    critical = simultaneous_critical(
        covariance, found.critical.degrees_of_freedom, found.critical.tail, rng
    )

    shown = [(headline.estimate, headline.std_error), *zip(effects[1:], errors[1:], strict=True)]
    steps = [
        Step(
            periods_later=later,
            effect=effect,
            std_error=error,
            interval=found.critical.size(effect, error).interval,
            band=_within(effect, critical * error),
        )
        for later, (effect, error) in enumerate(shown)
    ]
    persistence: Persistence = "unclear"
    judged_at = horizon
    if found.test_rejects is not False and headline.excludes_zero:
        persistence, judged_at = _persistence(steps, effects, covariance, critical)
    return Dynamics(
        feature=headline.feature,
        steps=steps,
        horizon_asked=panel.model.horizon,
        persistence=persistence,
        judged_at=judged_at,
        n_obs=fitted.n_obs,
        level=found.level,
        time=panel.time,
    )


def _combined(fitted: Fit, loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return these combinations of the terms and their covariance, with NaN if not identified."""
    terms = fitted.specification.terms
    slopes = fitted.coefficients[terms].to_numpy()
    is_known = ~loadings[:, np.isnan(slopes)].any(axis=1)
    covariance = np.full((len(loadings), len(loadings)), np.nan)
    if is_known.any() and len(fitted.years) >= MIN_YEARS:
        influence = fitted.influence(terms) @ loadings[is_known].T
        known = np.ix_(is_known, is_known)
        covariance[known] = covariance_by_year(influence, fitted.residual, *fitted.places)
    return np.where(is_known, loadings @ np.nan_to_num(slopes), np.nan), covariance


def _persistence(
    steps: list[Step], effects: np.ndarray, covariance: np.ndarray, critical: float
) -> tuple[Persistence, int]:
    """Name the persistence that the band bears out, and the period that shows it.

    An effect remains in a period whose band lies on its side of zero. Some of it is made up in one
    whose band falls short of it, if that period's difference from the first is significant too.
    """
    first, horizon = steps[0].effect, len(steps) - 1
    ends = np.sign(first) * np.array([step.band for step in steps])
    gaps = np.sqrt((np.diag(covariance) + covariance[0, 0] - 2 * covariance[0]).clip(0))
    has_fallen = np.sign(first) * (effects[0] - effects) > critical * gaps
    remains, is_made_up = ends.min(axis=1) > 0, has_fallen & (ends.max(axis=1) < abs(first))
    if horizon and remains[-1]:
        return "fades" if is_made_up[-1] else "lasts", horizon
    for later in range(1, horizon + 1):
        if is_made_up[later] and not remains[later:].any():
            return "passes", later
    return "unclear", horizon


def _within(effect: float, reach: float) -> tuple[float, float]:
    return (effect - reach, effect + reach) if np.isfinite(effect + reach) else (-np.inf, np.inf)


def _most_lags(panel: Panel) -> int:
    """Count the lags of the weather that are known for at least `MIN_YEARS` years."""
    first = panel.period.min() if panel.levels is None else panel.levels.periods[0]
    return max(int(panel.period.max() - first) + 1 - MIN_YEARS * panel.time.per_year, 1)


def _distributed_lag(panel: Panel, features: list[str], lags: int) -> Specification:
    """Lay out the outcome's changes, with a term for each feature at each lag, by lag.

    A term's coefficient is the effect on the level that many periods later. That of the last lag is
    taken to stay, so its regressor sums the weather over the periods that a change spans. Counts
    stay in levels, and each term is then the lag itself.
    """
    is_count = panel.model.family == "poisson"
    by_labels, position = by_values(panel) if panel.model.by else ([], np.zeros(0, int))
    n_slopes = max(len(by_labels), 1) + len(panel.roles.exposures)
    require_room(len(panel), (len(features) * n_slopes + len(panel.roles.controls)) * (lags + 1))
    declared = specify(replace(panel, model=panel.model.changed(by=None)), features, weather_lags=0)
    data, effects, elapsed = declared.data, declared.effects, np.ones(len(panel), int)
    columns = dict(data.items())
    add = partial(add_column, columns)

    if not (panel.outcome.transform.is_differenced or is_count):
        dates, date = np.unique(panel.period, return_inverse=True)
        elapsed, before = elapsed_periods(dates)[date], _earlier_rows(data, panel.time, 1)
        for name in [declared.outcome, *panel.roles.covariates]:
            values = data[name].to_numpy(float)
            columns[name] = np.where(before >= 0, values - values[before], np.nan)
        changed, labels = effects_in_changes(panel, elapsed)
        used = dict.fromkeys(name for by, slope in changed for name in (*by, slope) if name)
        named = {name: add(name, labels[name]) for name in used}
        exposed = [effect for effect in effects if effect.slope in panel.roles.exposures]
        effects = [
            Effect(tuple(named[n] for n in by), slope and named[slope]) for by, slope in changed
        ]
        effects += exposed

    def by_lag(names: list[str]) -> list[np.ndarray]:
        weather = _anomalies(panel, names)
        if is_count:
            return list(np.hstack([weather(lag) for lag in range(lags + 1)]).T)
        spans = [(span, (elapsed == span)[:, None]) for span in np.unique(elapsed)]
        changes = [
            weather(lag) - np.select([at for _, at in spans], [weather(lag + n) for n, _ in spans])
            for lag in range(lags)
        ]
        last = [weather(lags + back) * (back < elapsed)[:, None] for back in range(elapsed.max())]
        return list(np.hstack([*changes, np.sum(last, axis=0)]).T)

    terms = [add(f"term{k}", values) for k, values in enumerate(by_lag(features))]
    controls = list(panel.roles.covariates)
    if forced := [name for name in panel.roles.controls if name not in features]:
        controls += [add(f"forced{k}", values) for k, values in enumerate(by_lag(forced))]
    for exposure in declared.exposures.values():
        scale = data[exposure.column].to_numpy()
        controls += [add(f"{term}:{exposure.column}", columns[term] * scale) for term in terms]
    if panel.model.by:
        for term in terms:
            controls += [add(f"{term}:by", c) for c in _departures(columns[term], position)]
    data = pd.DataFrame(columns, copy=False)
    return replace(declared, data=data, terms=terms, controls=controls, effects=effects)


def _departures(term: np.ndarray, position: np.ndarray) -> list[np.ndarray]:
    """Let each value of `model.by` depart from the term's slope, which is then the rows' mean.

    A value whose weather never varies has no slope, and so no share in that mean.
    """
    rows = np.bincount(position) * (np.bincount(position, term != 0) > 0)
    varying = np.flatnonzero(rows)
    return [term * ((position == value) - rows[value] / rows.sum()) for value in varying[1:]]


def _anomalies(panel: Panel, features: list[str]) -> Callable[[int], np.ndarray]:
    """Return a reader of `[row, feature]` so many periods back, less what is usual there and then.

    That is the region's mean in that season, and the date's mean if it has one effect on all rows,
    which the model takes out.
    Weather that was not measured is taken to be usual. It does not predict the other years', so
    that biases no coefficient, and the first periods need not be dropped.
    """
    time = panel.time
    # Weather that is given as changes has a level that is known only within a run of periods.
    series = panel.region if panel.knows_levels else panel.runs
    place = crossed(series, time.within_year(panel.period))
    date, is_shared = codes(panel.period), absorbs_dates(panel) and not panel.model.by

    def means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
        is_known, ones = ~np.isnan(values), np.ones(len(group))
        sums, counts = (sums_by(group, ones, x) for x in (np.where(is_known, values, 0), is_known))
        return (sums / counts.clip(1))[group]

    @cache
    def level(back: int) -> np.ndarray:
        return panel.level(features, back)

    @cache
    def weather(back: int) -> np.ndarray:
        left = level(back) - means(level(back % time.per_year), place)
        return np.nan_to_num(left - means(left, date) if is_shared else left)

    return weather


def _cochrane_orcutt(first: Fit, time: Time) -> Fit:
    """Fit again with the errors' serial correlation filtered out of both sides.

    A lag that is not a row counts as zero on both sides, which costs precision and adds no bias.
    """
    if first.columns.empty:
        return first
    specification, names = first.specification, list(first.columns)
    earlier = [_earlier_rows(first.rows, time, back) for back in range(1, _ERROR_LAGS + 1)]
    errors = np.column_stack([np.where(rows >= 0, first.residual[rows], 0) for rows in earlier])
    slopes = np.linalg.lstsq(errors, first.residual)[0]

    regressors = first.columns.to_numpy()
    outcome = regressors @ first.coefficients[names].to_numpy() + first.residual
    values = np.column_stack([outcome, regressors])
    values = values - sum(
        np.where(rows >= 0, slope, 0)[:, None] * values[rows]
        for rows, slope in zip(earlier, slopes, strict=True)
    )
    if specification.weight:
        values /= np.sqrt(first.rows[[specification.weight]].to_numpy(float))
    filtered = dict.fromkeys([*specification.terms, *specification.controls], np.zeros(len(values)))
    filtered |= zip([specification.outcome, *names], values.T, strict=True)
    return fit(replace(specification, data=pd.DataFrame(dict(first.rows.items()) | filtered)))


def _earlier_rows(rows: pd.DataFrame, time: Time, dates_back: int) -> np.ndarray:
    """Find each row's region so many dates earlier, or give -1. A date is a period with rows."""
    region, date = (codes(x).astype(int) for x in (rows[REGION].to_numpy(), time.periods_of(rows)))
    position = np.full((region.max() + 1, date.max() + 1 + dates_back), -1)
    position[region, date + dates_back] = np.arange(len(rows))
    return position[region, date]
