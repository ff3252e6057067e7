"""Choose the changes in the weather that the paper values, and print amounts in their unit."""

import math
from typing import NamedTuple

import pandas as pd

from heatwave_econ.core.features import Feature
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import words
from heatwave_econ.report.results import Results
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.results.estimate import MainEstimate, Size, Values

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
    peak_year: int
    cases: dict[str, Amount]
    """The keys are `one_more` and `excess`, with `usual` and `peak` if a year can have none."""


def is_heat(feature: Feature) -> bool:
    """Tell whether more of it means hotter weather."""
    kind, is_temperature = feature.group.kind, feature.group.variable != "rain"
    is_top = feature.span is not None and feature.span[1] == math.inf
    return is_temperature and (kind in ("heatwave", "days_above") or is_top)


def peak_word(feature: Feature) -> str:
    is_warmth = feature.group.kind in _SMOOTH and feature.group.variable != "rain"
    return "hottest" if is_heat(feature) or is_warmth else "peak"


def in_money(results: Results, value: float) -> str:
    """Print an amount, with a symbol only for dollars. The caller states any other unit."""
    times, unit = _undivided(results.outcome.unit)
    return words.amount(times * value, "$" if unit == "dollars" else "")


def amount_unit(results: Results) -> str:
    """Return what follows `in_money` in a sentence."""
    unit = _undivided(results.outcome.unit)[1]
    return "" if unit == "dollars" else unit or "units"


def amount_heading(results: Results) -> str:
    return capital(_undivided(results.outcome.unit)[1]) or "Its own units"


def _undivided(unit: str) -> tuple[float, str]:
    """Split a multiple from its unit.

    >>> _undivided("thousands of dollars"), _undivided("kg per ha")
    ((1000.0, 'dollars'), (1, 'kg per ha'))
    """
    multiple, _, rest = unit.partition(" of ")
    return (_MULTIPLES[multiple], rest) if multiple in _MULTIPLES else (1, unit)


def amounts(results: Results) -> Amounts | None:
    """Value the headline, a usual year and the peak year, unless the interval has no bounds."""
    found, headline = results.estimate, results.estimate.headline
    if not words.is_bounded(headline.interval):
        return None
    valuation, feature = Valuation.of(results), results.feature(headline.feature)
    weather = results.measured(found.names)
    weather = weather[weather[YEAR].isin(valuation.years)].set_index([YEAR, REGION])
    weather = weather[weather.index.isin(valuation.ids, level=REGION)]
    usual = weather.groupby(REGION).mean()
    # A region whose weather is unknown in a year is taken to have had its usual weather.
    anomalies = weather.sub(usual, level=REGION).fillna(0)
    peak_year = int(anomalies[feature.name].groupby(YEAR).sum().idxmax())
    excess = anomalies.loc[peak_year].reindex(valuation.ids, fill_value=0)

    def case(label: str, change: Values, against: Values) -> Amount:
        more = pd.Series(change.get(feature.name, 0) - against.get(feature.name, 0)).mean()
        value = valuation.value(change, against)
        return Amount(label, float(more), value.percent, value.mean, value.total)

    peak = f"The {peak_word(feature)} year ({peak_year})"
    cases = {"one_more": case(capital(headline.words), headline.change, {})}
    if absent := _absent_with(feature, found):
        cases["usual"] = case("A usual year, against none", {}, -usual[absent])
        cases["peak"] = case(f"{peak}, against none", excess, -usual[absent])
    cases["excess"] = case(f"{peak}, against a usual one", excess, {})
    return Amounts(peak_year, cases)


def _absent_with(feature: Feature, found: MainEstimate) -> list[str]:
    """List the features that are zero in a year with none of this one, if there can be such."""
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
