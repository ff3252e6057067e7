"""Carry the verdict's effect over to warmer years."""

import math

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.regions import KEYS, REGION, YEAR
from heatwave_econ.io.parquet import read_about, read_table
from heatwave_econ.sections.warming.result import (
    GRID,
    SCENARIO,
    THRESHOLDS,
    AboutWarmed,
    ImpliedChange,
    Scenario,
    WarmingResult,
    uniform_scenarios,
)
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.study.load import Study
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.valuation import Valuation, effects_across


def estimate_warming(study: Study, warming: Warming) -> tuple[WarmingResult, pd.DataFrame]:
    """Return warming.json and the table by region. `study` needs the verdict and `warmed`."""
    about = read_about(AboutWarmed, study.paths["warmed"])
    feature, prices = study.verdict.feature, Valuation.of(study)
    if warming.add_up and study.outcome.per_person and prices.people is None:
        raise InputError(
            f"warming.add_up: {study.outcome.name} is per person, so its total needs every "
            f"{study.naming.unit}'s population. Give a population_column, or set add_up to false."
        )
    warmed = read_table(study.paths["warmed"])
    uniform = {name: degrees for name, degrees in about.degrees.items() if name != GRID}
    is_same = (about.feature, uniform) == (feature, uniform_scenarios(warming.degrees))
    if not (is_same and prices.ids.isin(warmed[REGION].unique()).all()):
        raise InputError(
            f"The package has warmer weather only for {about.feature} in its own study's regions, "
            f"at warming.degrees {list(uniform.values())}; the verdict is now on {feature}. "
            "More needs the daily weather. Restore the package's settings, or delete "
            f"warming.json and tables/warming.csv in {study.paths['inference'].parent} "
            "to go on without this section."
        )
    measured = read_table(study.paths["heatwaves"], [*KEYS, feature])
    usual = measured.pivot(index=REGION, columns=YEAR, values=feature)
    scenarios, by_region = warming_scenarios(
        study.verdict, prices, usual, warmed, about.degrees, add_up=warming.add_up
    )
    outlook = WarmingResult(
        feature=feature,
        significant=study.verdict.significant,
        usual=usual.loc[prices.ids, prices.years].mean(axis=1).mean(),
        regions=len(prices.ids),
        regions_left_out=study.attrition[-1].counties - len(prices.ids),
        scenarios=scenarios,
    )
    return outlook, by_region


def warming_scenarios(
    verdict: Verdict,
    prices: Valuation,
    usual: pd.DataFrame,
    warmed: pd.DataFrame,
    degrees: dict[str, float],
    *,
    add_up: bool,
) -> tuple[list[Scenario], pd.DataFrame]:
    """Give the scenarios, and each region's change under each: in percent for a logged outcome.

    `usual` is the verdict's feature with a row a region and a column a year. `warmed` is the table
    that `AboutWarmed` describes.
    """
    usual = usual.loc[prices.ids, prices.years]
    is_bounded = bool(np.isfinite(verdict.interval).all())
    allowed = effects_across(verdict.interval) if is_bounded else np.zeros(1)
    effects = np.append(verdict.effect if verdict.significant else math.nan, allowed)
    weight, has_total = prices.weight, add_up or prices.people is not None

    scenarios, by_region = [], []
    for (name, thresholds), rows in warmed.groupby([SCENARIO, THRESHOLDS], sort=False):
        values = rows.pivot(index=REGION, columns=YEAR, values="value").reindex_like(usual)
        shift = (values - usual).mean(axis=1)
        changes = np.array([prices.reached(effect, shift) for effect in effects]) - prices.level
        total, is_known = changes @ weight, is_bounded or not shift.any()
        is_new = values.gt(usual.max(axis=1), axis=0) | values.lt(usual.min(axis=1), axis=0)
        percent = 100 * total / (weight @ prices.level) if prices.is_logged else None
        scenarios.append(
            Scenario(
                name=name,
                degrees=degrees[name],
                thresholds=thresholds,
                feature_change=shift.mean(),
                beyond_record=is_new.sum(axis=None) / values.count().sum(),
                percent=None if percent is None else _implied(percent, is_known),
                mean=_implied(total / weight.sum(), is_known),
                total=_implied(total, is_known) if has_total else None,
            )
        )
        own = 100 * changes / prices.level if prices.is_logged else changes
        low, high = (own[1:].min(axis=0), own[1:].max(axis=0)) if is_known else (np.nan, np.nan)
        keys = {SCENARIO: name, THRESHOLDS: thresholds, REGION: prices.ids}
        found = {"feature_change": shift.to_numpy(), "change": own[0], "low": low, "high": high}
        by_region.append(pd.DataFrame(keys | found))
    return scenarios, pd.concat(by_region, ignore_index=True)


def _implied(values: np.ndarray, is_known: bool) -> ImpliedChange:
    """The first value is at the verdict's effect, and the others are across its interval."""
    ends = (values[1:].min(), values[1:].max()) if is_known else (-math.inf, math.inf)
    return ImpliedChange(estimate=values[0], interval=ends)
