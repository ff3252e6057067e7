"""Measure one feature again in warmer weather."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.features import Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.families import families
from heatwave_econ.measures.shares import stored_shares
from heatwave_econ.sections.warming.monthly_changes import read_changes
from heatwave_econ.sections.warming.result import (
    GRID,
    SCENARIO,
    THRESHOLDS,
    AboutWarmed,
    Thresholds,
    uniform_scenarios,
)
from heatwave_econ.study.load import Study

Changes = Mapping[str, np.ndarray]
"""Each stored variable has its changes in °C as `[month, place]`, with the places of the store."""


class WarmerStore(Store):
    """This store is read with changes added, from one year on."""

    def __init__(self, store: Store, changes: Changes, first_year: int = 0) -> None:
        self.days, self.n_blocks = store.days, store.n_blocks
        self.variables, self.rain = store.variables, store.rain
        self._store, self._first_year = store, first_year
        if "tmean" in store.variables and {"tmax", "tmin"} <= changes.keys():
            changes = {**changes, "tmean": (changes["tmax"] + changes["tmin"]) / 2}
        padding = [(0, 0), (0, store.n_blocks * BLOCK - len(store.places))]
        self._changes = {name: np.pad(c, padding).astype(np.float32) for name, c in changes.items()}

    @property
    def origin(self) -> WeatherOrigin:
        return self._store.origin

    def read_block(self, variable: str, block: int, days: Days) -> np.ndarray:
        values = self._store.read_block(variable, block, days)
        if variable in self._changes:
            start = np.searchsorted(days.year, self._first_year)
            by_month = self._changes[variable][:, block * BLOCK : (block + 1) * BLOCK]
            values[start:] += by_month[days.month[start:] - 1]
        return values


def measure_warming(
    study: Study,
    store: Store,
    weights: Overlaps,
    grid_path: Path | None,
    measures: Measures,
    *,
    level: str,
    degrees: list[float],
    scope: Scope,
    threads: int | None = None,
) -> tuple[pd.DataFrame, AboutWarmed]:
    """Measure the verdict's feature under every scenario, for warmed.parquet.

    `grid_path` names the dataset's grid of monthly changes, and `level` is `aggregation.level`.
    """
    feature = measures.catalogue.by_name[study.verdict.feature]
    # A feature of rain ignores them, but a scenario still has its degrees.
    variables = temperatures_of(feature, measures) or ["tmax"]
    shares = stored_shares(weights, store)
    shares = shares[shares[REGION].isin(scope.within(study.regions).ids)]
    shape, about = (12, len(store.places)), uniform_scenarios(degrees)
    scenarios = {n: dict.fromkeys(variables, np.full(shape, d)) for n, d in about.items()}
    if grid_path:
        of_temperature = shares[~shares["is_rain"]]
        used = of_temperature.drop_duplicates("column")
        read = read_changes(grid_path, variables, *_positions(used, weights, study.regions))
        scenarios[GRID] = {variable: np.zeros(shape) for variable in variables}
        for variable, changes in read.items():
            scenarios[GRID][variable][:, used["column"]] = changes
        about[GRID] = mean_change(scenarios[GRID], of_temperature)
    warmed = measure_warmer(
        store, shares, measures, feature, scenarios, level=level, threads=threads
    )
    return warmed, AboutWarmed(feature=feature.name, degrees=about)


def temperatures_of(feature: Feature, measures: Measures) -> list[str]:
    """List the stored variables that it is made from, and that warming changes."""
    found = families(measures, Days(*measures.weather_years), [feature.group.name])
    stored = stored_for(quantity for family in found for quantity in family.quantities)
    return [name for name in stored if VARIABLES[name].unit == "°C"]


def measure_warmer(
    store: Store,
    shares: pd.DataFrame,
    measures: Measures,
    feature: Feature,
    scenarios: Mapping[str, Changes],
    *,
    level: str,
    threads: int | None = None,
) -> pd.DataFrame:
    """Make the table that `AboutWarmed` describes."""

    def measured(weather: Store, reference: Store | None = None) -> Levels:
        only = [feature.name]
        return measure_regions(
            weather, shares, measures, level=level, threads=threads, only=only, reference=reference
        )[0]

    def cases(changes: Changes) -> Iterator[tuple[Thresholds, Levels]]:
        baseline = feature.group.choices.get("baseline")
        yield "held", measured(WarmerStore(store, changes), store if baseline else None)
        if baseline and baseline.value == "moving":
            first_year = measures.years.first - measures.lead_years
            yield "trailing", measured(WarmerStore(store, changes, first_year))
        # To raise every threshold by a place's mean change is to take that change from its weather.
        # Percentiles then follow what is left, since their baselines are changed too.
        left = {name: c - c[0] - (c - c[0]).mean(axis=0) for name, c in changes.items()}
        is_left = any(c.any() for c in left.values())
        yield "moved", measured(WarmerStore(store, left)) if is_left else unchanged

    unchanged = measured(store)
    tables = (
        levels.tidy()
        .rename(columns={feature.name: "value"})
        .assign(**{SCENARIO: scenario, THRESHOLDS: thresholds})
        for scenario, changes in scenarios.items()
        for thresholds, levels in cases(changes)
    )
    return pd.concat(tables, ignore_index=True)


def mean_change(changes: Changes, shares: pd.DataFrame) -> float:
    """Average the changes over variables, months and regions."""
    by_place = np.mean([change.mean(axis=0) for change in changes.values()], axis=0)
    return float(by_place[shares["column"]] @ shares["share"] / shares[REGION].nunique())


def _positions(
    used: pd.DataFrame, weights: Overlaps, regions: Regions
) -> tuple[np.ndarray, np.ndarray]:
    """Locate each cell's centre or, for weather by region, that of the region."""
    if weights.grid is not None:
        return weights.grid.centres(weights.places[used["column"]])
    assert regions.latitude is not None
    assert regions.longitude is not None
    rows = regions.ids.get_indexer(used[REGION])
    return regions.latitude[rows], regions.longitude[rows]
