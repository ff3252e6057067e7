"""Follow the headline's effect through the years after it: does it move the level, or growth?

The declared regression is written in changes, with a distributed lag of the weather. Its errors may
then persist as they like, and a lasting effect needs no more lags than a passing one. Lags go by
calendar years even if the outcome skips some. docs/inference.md gives the equations.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.stats.effects import codes
from heatwave_econ.stats.year_blocks import covariance_by_year, simultaneous_critical
from heatwave_econ.study.design import Effect
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.specification import MIN_YEARS, Specification, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.dynamics import Dynamics, Persistence, Step
from heatwave_econ.study.results.estimate import MainEstimate

_FEWEST_LAGS = 3  # Shorter horizons still need the years in which an effect is usually made up.
_ERROR_LAGS = 3


def dynamics(panel: Panel, found: MainEstimate, rng: np.random.Generator) -> Dynamics:
    """Estimate the response of the outcome's level to the headline's change, in one year only.

    The same year's effect is the headline itself.
    """
    panel, headline = untrimmed(panel), found.headline
    lags = min(max(panel.model.horizon, _FEWEST_LAGS), _most_lags(panel))
    horizon = min(panel.model.horizon, lags)
    fitted = _cochrane_orcutt(fit(_distributed_lag(panel, found.names, lags)))

    change = np.array([headline.change.get(name, 0.0) for name in found.names])
    effects, covariance = _combined(fitted, np.kron(np.eye(lags + 1)[: horizon + 1], change))
    errors = np.sqrt(np.diag(covariance))
    critical = simultaneous_critical(
        covariance, found.critical.degrees_of_freedom, found.critical.tail, rng
    )

    shown = [(headline.estimate, headline.std_error), *zip(effects[1:], errors[1:], strict=True)]
    steps = [
        Step(
            years_later=later,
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
    """Name the persistence that the band bears out, and the year that shows it.

    An effect remains in a year whose band lies on its side of zero. Some of it is made up in a year
    whose band falls short of it, if that year's difference from the first is significant too.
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
    first = panel.year.min() if panel.levels is None else panel.levels.years[0]
    return max(int(panel.year.max() - first) + 1 - MIN_YEARS, 1)


def _distributed_lag(panel: Panel, features: list[str], lags: int) -> Specification:
    """Lay out the outcome's changes, with a term for each feature at each lag, by lag.

    A term's coefficient is the effect on the level that many years later. That of the last lag is
    taken to stay, so its regressor sums the weather over the years that a change spans.
    """
    is_differenced = panel.outcome.transform.is_differenced
    model = panel.model if is_differenced else panel.model.changed(trends="none")
    declared = specify(replace(panel, model=model), features, weather_lags=0)
    data, effects = declared.data, declared.effects
    unit, elapsed = codes(data[effects[0].by[0]].to_numpy()), np.ones(len(data), int)
    columns = dict(data.items())

    def add(name: str, values: np.ndarray) -> str:
        name = free_name(name, columns)
        columns[name] = values
        return name

    if not is_differenced:
        dates, date = np.unique(panel.year, return_inverse=True)
        elapsed, before = np.diff(dates, prepend=dates[0] - 1)[date], _earlier_rows(data, 1)
        for name in [declared.outcome, *panel.roles.covariates]:
            values = data[name].to_numpy(float)
            columns[name] = np.where(before >= 0, values - values[before], np.nan)
        # A trend in a region's level is a drift in its changes, once for each year elapsed.
        effects = [Effect((REGION,), add("elapsed", elapsed)), *effects[1:]]

    def by_lag(names: list[str]) -> list[np.ndarray]:
        weather = _anomalies(panel, names, unit)
        spans = [(span, (elapsed == span)[:, None]) for span in np.unique(elapsed)]
        changes = [
            weather(lag) - np.select([at for _, at in spans], [weather(lag + n) for n, _ in spans])
            for lag in range(lags)
        ]
        years = [weather(lags + back) * (back < elapsed)[:, None] for back in range(elapsed.max())]
        return list(np.hstack([*changes, np.sum(years, axis=0)]).T)

    terms = [add(f"term{k}", values) for k, values in enumerate(by_lag(features))]
    controls = list(panel.roles.covariates)
    if forced := [name for name in panel.roles.controls if name not in features]:
        controls += [add(f"forced{k}", values) for k, values in enumerate(by_lag(forced))]
    for exposure in declared.exposures.values():
        scale = data[exposure.column].to_numpy()
        controls += [add(f"{term}:{exposure.column}", columns[term] * scale) for term in terms]
    return replace(
        declared, data=pd.DataFrame(columns), terms=terms, controls=controls, effects=effects
    )


def _anomalies(panel: Panel, features: list[str], unit: np.ndarray) -> Callable[[int], np.ndarray]:
    """Return a reader of `[row, feature]` so many years back, less its unit's and year's means.

    Weather that was not measured is taken to be usual. It does not predict the other years', so
    that biases no coefficient, and the first years need not be dropped.
    """
    usual = pd.DataFrame(panel.level(features)).groupby(unit).transform("mean")

    @cache
    def weather(years_back: int) -> np.ndarray:
        left = panel.level(features, years_back) - usual
        return (left - left.groupby(panel.year).transform("mean")).fillna(0).to_numpy()

    return weather


def _cochrane_orcutt(first: Fit) -> Fit:
    """Fit again with the errors' serial correlation filtered out of both sides.

    A lag that is not a row counts as zero on both sides, which costs precision and adds no bias.
    """
    if first.columns.empty:
        return first
    specification, names = first.specification, list(first.columns)
    earlier = [_earlier_rows(first.rows, back) for back in range(1, _ERROR_LAGS + 1)]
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


def _earlier_rows(rows: pd.DataFrame, dates_back: int) -> np.ndarray:
    """Find each row's region so many dates earlier, or give -1. A date is a year with any row."""
    region, date = (codes(rows[key].to_numpy()).astype(int) for key in (REGION, YEAR))
    position = np.full((region.max() + 1, date.max() + 1 + dates_back), -1)
    position[region, date + dates_back] = np.arange(len(rows))
    return position[region, date]
