"""Choose the changes in the weather that the paper values, and print amounts in their unit."""

import calendar
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Feature
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.report import words
from heatwave_econ.report.results import Results
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.results.estimate import MainEstimate, Values
from heatwave_econ.study.results.sizes import Size

_MULTIPLES = {"thousands": 1e3, "millions": 1e6, "billions": 1e9}
_SMOOTH = ("mean", "polynomial", "spline")


class Amount(NamedTuple):
    """An amount is what one state of the weather does, against another."""

    label: str
    weather: float
    """It has this much more of the headline's feature, on average over the regions."""
    percent: Size | None
    """This is None unless the outcome is logged."""
    mean: Size
    """This is in the outcome's unit. It is a mean over people if there is a total."""
    total: Size | None


class Amounts(NamedTuple):
    peak_period: int
    cases: dict[str, Amount]
    """The keys are `one_more` and `excess`, with `usual` and `peak` if a period can have none."""


def is_heat(feature: Feature) -> bool:
    """Tell whether more of it means hotter weather."""
    kind, is_temperature = feature.group.kind, feature.group.variable != "rain"
    is_top = feature.span is not None and feature.span[1] == math.inf
    return is_temperature and (kind in ("heatwave", "days_above") or is_top)


def peak_word(feature: Feature) -> str:
    is_warmth = feature.group.kind in _SMOOTH and feature.group.variable != "rain"
    return "hottest" if is_heat(feature) or is_warmth else "peak"


def peak_phrase(feature: Feature, time: Time) -> str:
    return f"{peak_word(feature)} {time}{'' if time is Time.YEAR else ' for its season'}"


def period_in_words(period: int, time: Time) -> str:
    """Name a period as prose does.

    >>> [period_in_words(time.period_at(2012, 7), time) for time in Time]
    ['2012', '2012Q3', 'July 2012']
    """
    if time is not Time.MONTH:
        return time.label(period)
    return f"{calendar.month_name[time.within_year(period)]} {time.year_of(period)}"


def in_money(results: Results, value: float) -> str:
    """Print an amount, with a symbol only for dollars. The caller states any other unit."""
    times, unit = undivided(results.outcome.unit)
    return words.amount(times * value, "$" if unit == "dollars" else "")


def amount_unit(results: Results) -> str:
    """Return what follows `in_money` in a sentence, with its space."""
    unit = undivided(results.outcome.unit)[1]
    return "" if unit == "dollars" else words.after_number(words.unit_of_change(unit) or "units")


def amount_heading(results: Results) -> str:
    return capital(words.unit_of_change(undivided(results.outcome.unit)[1])) or "Its own units"


def undivided(unit: str) -> tuple[float, str]:
    """Split a multiple from its unit.

    >>> undivided("thousands of dollars"), undivided("kg per ha")
    ((1000.0, 'dollars'), (1, 'kg per ha'))
    """
    multiple, _, rest = unit.partition(" of ")
    return (_MULTIPLES[multiple], rest) if multiple in _MULTIPLES else (1, unit)


def amounts(results: Results) -> Amounts | None:
    """Value the headline, a usual period and the peak one, unless the interval has no bounds.

    The peak is furthest above what is usual for its time of year.
    """
    found, headline = results.estimate, results.estimate.headline
    if not words.is_bounded(headline.interval):
        return None
    valuation, feature = Valuation.of(results), results.feature(headline.feature)
    time, levels = results.time, results.levels
    periods = np.unique(time.periods_of(results.panel_rows))
    season = pd.Series(time.within_year(periods), periods)
    weather = {name: levels.of(name).loc[valuation.regions, periods].T for name in found.names}
    normals = {name: values.groupby(season).mean() for name, values in weather.items()}
    anomalies = weather[feature.name] - normals[feature.name].loc[season].to_numpy()
    peak_period = int(anomalies.sum(axis=1).idxmax())
    usual = pd.DataFrame({name: values.T.stack() for name, values in normals.items()})
    usual = usual.droplevel(1) if time is Time.YEAR else usual

    # Each season has its own level and slopes. A total is that of one period, and not of a year.
    in_peak, on_average = valuation.in_season(season[peak_period]), valuation
    if valuation.people is not None:
        on_average = replace(valuation, people=valuation.people / season.nunique())
    in_season = pd.DataFrame({n: values.loc[season[peak_period]] for n, values in normals.items()})
    at_peak = pd.DataFrame({name: values.loc[peak_period] for name, values in weather.items()})
    usual, in_season = usual.loc[valuation.ids], in_season.loc[in_peak.ids]
    # A region whose weather is unknown in that period is taken to have had its usual weather.
    excess = (at_peak.loc[in_peak.ids] - in_season).fillna(0)

    def case(label: str, prices: Valuation, change: Values, against: Values) -> Amount:
        more = pd.Series(change.get(feature.name, 0) - against.get(feature.name, 0)).mean()
        value = prices.value(change, against)
        return Amount(label, float(more), value.percent, value.mean, value.total)

    peak = f"The {peak_phrase(feature, time)} ({period_in_words(peak_period, time)})"
    cases = {"one_more": case(capital(headline.words), on_average, headline.change, {})}
    if absent := absent_with(feature, found):
        cases["usual"] = case(f"An average {time}, against none", on_average, {}, -usual[absent])
        cases["peak"] = case(f"{peak}, against none", in_peak, excess, -in_season[absent])
    cases["excess"] = case(f"{peak}, against an average one", in_peak, excess, {})
    return Amounts(peak_period, cases)


def absent_with(feature: Feature, found: MainEstimate) -> list[str]:
    """List the features that are zero in a period with none of this one, if there can be such."""
    if feature.group.choices:
        return found.names
    if feature.threshold is None:
        return [feature.name] if is_heat(feature) else []
    side = 1 if feature.group.kind == "days_above" else -1
    return [
        other.name
        for other in found.features
        if other.threshold is not None and side * (other.threshold - feature.threshold) >= 0
    ]
