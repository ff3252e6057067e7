"""Carry the estimate over to warmer years."""

import operator
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import RAIN
from heatwave_econ.sections.warming.result import (
    FEATURE,
    MODEL,
    SCENARIO,
    ImpliedChange,
    Scenario,
    WarmingResult,
    even_climates,
)
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.sections.warming.uncertainty import (
    ByModel,
    implied_change,
    region_sums,
    regional_changes,
)
from heatwave_econ.sections.warming.warmed import (
    BEYOND_RECORD,
    CHANGE,
    SEASON,
    AboutWarmed,
    counted_years,
    observed_rows,
    read_warmed,
)
from heatwave_econ.study.estimate.valuation import Valuation
from heatwave_econ.study.load import Study


def estimate_warming(study: Study, warming: Warming) -> tuple[WarmingResult, pd.DataFrame]:
    """Return warming.json and the table by region. `study` needs the estimate and `warmed`."""
    estimate, feature = study.estimate, study.estimate.headline.feature
    prices = Valuation.of(study)
    prices = replace(prices, estimate=estimate.with_forced or estimate)
    ids, add_up = prices.ids.unique(0), warming.add_up or estimate.model.family == "poisson"
    if warming.add_up and study.outcome.per_person and prices.people is None:
        raise InputError(
            f"warming.add_up: {study.outcome.name} is per person, so its total needs every "
            f"{study.naming.unit}'s population. Give a population_column, or set add_up to false."
        )
    warmed, about = read_warmed(study)
    _require_enough(study, prices, warming, about, warmed)
    names, cases = prices.estimate.names, warmed.groupby([SCENARIO, MODEL], observed=True).indices
    keys = warmed.set_index([REGION, SEASON] if SEASON in warmed else REGION).index
    row, column = prices.ids.get_indexer(keys), pd.Index(names).get_indexer(warmed[FEATURE])
    is_needed = (row >= 0) & (column >= 0)

    def wide(case: tuple[str, str], values: str) -> pd.DataFrame:
        own = cases[case][is_needed[cases[case]]]
        table = np.full((len(prices.ids), len(names)), np.nan)
        # Only a feature of rain can be absent, and warming leaves that alone.
        table[:, ~np.isin(names, about.features)] = 0
        table[row[own], column[own]] = warmed[values].to_numpy()[own]
        return pd.DataFrame(table, prices.ids, names)

    scenarios, by_region = [], []
    for climate in about.climates:
        changes = {model: wide((name, model), CHANGE) for name, model in climate.cases}
        beyond = [wide(case, BEYOND_RECORD)[feature].mean() for case in climate.cases]
        shift = reduce(operator.add, changes.values()) / len(changes)
        amounts: dict[str, Any] = warming_amounts(prices, changes, add_up=add_up)
        scenarios.append(
            Scenario(
                **climate,
                feature_change=shift[feature].mean(),
                feature_changes=shift.mean().to_dict(),
                beyond_record=np.mean(beyond),
                **amounts,
            )
        )
        moved = shift[feature].groupby(level=0, sort=False).mean()
        table = pd.DataFrame({SCENARIO: climate.name, REGION: ids, "feature_change": moved})
        by_region.append(table.join(regional_changes(prices, changes)))
    is_counted = counted_years(observed_rows(study), ids, study.levels.years)
    usual = study.levels.of(feature).loc[ids].where(is_counted.repeat(estimate.time.per_year, 1))
    outlook = WarmingResult(
        feature=feature,
        features=names,
        significant=bool(estimate.test_rejects),
        usual=usual.mean(axis=1).mean(),
        regions=len(ids),
        regions_left_out=study.attrition[-1].counties - len(ids),
        scenarios=scenarios,
    )
    return outlook, pd.concat(by_region, ignore_index=True)


def warming_amounts(
    prices: Valuation, changes: ByModel, *, add_up: bool = False
) -> dict[str, ImpliedChange | None]:
    """Value one scenario, and give the amounts by the names that `Scenario` has for them."""
    weight, level = prices.weight, prices.level
    of_region = region_sums(prices, level)
    # A region whose count is always zero has no change in percent.
    each = np.divide(100, of_region, where=of_region > 0, out=np.zeros(len(level)))
    n_regions = len(prices.ids[of_region > 0].unique(0))
    n_seasons = len(prices.ids) / len(prices.ids.unique(0))
    weights = {
        "percent": 100 * weight / (weight @ level) if prices.is_logged else None,
        "region_percent": each / n_regions if prices.is_logged else None,
        "mean": weight / weight.sum(),
        "total": weight / n_seasons if add_up or prices.people is not None else None,
    }
    return {
        name: None if own is None else implied_change(prices, changes, own)
        for name, own in weights.items()
    }


def _require_enough(
    study: Study, prices: Valuation, warming: Warming, about: AboutWarmed, warmed: pd.DataFrame
) -> None:
    """Refuse a replication package's table if it lacks anything that the estimate now needs."""
    needed = [f.name for f in prices.estimate.features if f.group.variable != RAIN.name]
    even = [climate for climate in about.climates if not climate.local_degrees]
    if lacking := [name for name in needed if name not in about.features]:
        fault = f"only for {some(about.features)}, and the estimate needs {some(lacking)}"
    elif even != even_climates(warming.degrees):
        fault = f"only at warming.degrees {[climate.degrees for climate in even]}"
    elif not prices.ids.unique(0).isin(warmed[REGION].unique()).all():
        fault = f"only for its own study's {study.naming.units}"
    else:
        return
    raise InputError(
        f"The package has warmer weather {fault}. More needs the daily weather. To go on without "
        "this section, leave out its target, and delete any warming.json and tables/warming.csv "
        f"in {study.paths['warmed'].parent}."
    )
