"""State the verdict's effect in the outcome's own units, for a usual year and for the worst."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Feature
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.core.sentences import capital
from heatwave_econ.report import words
from heatwave_econ.report.results import Results
from heatwave_econ.study.valuation import Valuation, effects_across

_MULTIPLES = {"thousands": 1e3, "millions": 1e6, "billions": 1e9}
_COUNTED_FROM_NONE = ("heatwave", "cold_spell", "days_above", "days_below")


class Bounded(NamedTuple):
    estimate: float
    interval: tuple[float, float]


class Amount(NamedTuple):
    """An amount is what one state of the weather does, against another."""

    label: str
    weather: float
    """It has this much more of the feature, on average over the regions."""
    percent: Bounded | None
    """This is None unless the outcome is logged."""
    mean: Bounded
    """This is in the outcome's unit. It is a mean over people if there is a total."""
    total: Bounded | None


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
    return "hottest" if is_heat(feature) else "peak"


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
    """Return None if the interval has no bounds, or the feature is a power of another.

    Every case is priced at each region's mean level and population over the study.
    """
    verdict, outcome = results.verdict, results.outcome
    feature = results.feature(verdict.feature)
    if not words.is_bounded(verdict.interval) or feature.power > 1:
        return None
    prices = Valuation.of(results)
    weather = results.measured([feature.name]).pivot(
        index=REGION, columns=YEAR, values=feature.name
    )
    weather = weather.loc[prices.ids, prices.years]
    usual = weather.mean(axis=1)
    anomaly = weather.sub(usual, axis=0).fillna(0)
    peak_year = int(anomaly.mean().idxmax())
    weight, has_total = prices.weight, prices.people is not None

    def case(label: str, this: pd.Series | float, that: pd.Series | float) -> Amount:
        effects = (verdict.effect, *effects_across(verdict.interval))
        after, before = (
            np.array([weight @ prices.reached(b, side) for b in effects]) for side in (this, that)
        )
        change = after - before
        return Amount(
            label,
            float(np.mean(this - that)),
            _bounded(100 * change / before) if logged else None,
            _bounded(change / weight.sum()),
            _bounded(change) if has_total else None,
        )

    logged, peak = outcome.transform.is_logged, f"The {peak_word(feature)} year ({peak_year})"
    cases = {"one_more": case(f"One more {feature.unit}", 1.0, 0.0)}
    if feature.group.kind in _COUNTED_FROM_NONE or is_heat(feature):
        cases["usual"] = case("A usual year, against none", 0.0, -usual)
        cases["peak"] = case(f"{peak}, against none", anomaly[peak_year], -usual)
    cases["excess"] = case(f"{peak}, against a usual one", anomaly[peak_year], 0.0)
    return Amounts(peak_year, cases)


def _bounded(values: np.ndarray) -> Bounded:
    return Bounded(float(values[0]), (float(values.min()), float(values.max())))
