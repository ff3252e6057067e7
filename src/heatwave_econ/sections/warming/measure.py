"""One feature measured again in warmer weather."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.features import Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.families import families
from heatwave_econ.sections.warming.scenarios import SCENARIO, THRESHOLDS, Thresholds

Changes = Mapping[str, np.ndarray]
"""By stored variable, in °C: `[month, place]`, with the places of the store."""


class WarmerStore(Store):
    """A store as it is read with changes added, from one year on."""

    def __init__(self, store: Store, changes: Changes, first_year: int = 0) -> None:
        self.days, self.n_blocks = store.days, store.n_blocks
        self._store, self._first_year = store, first_year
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


def temperatures_of(feature: Feature, measures: Measures) -> list[str]:
    """The stored variables that it is made from, and that warming changes."""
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
    """The table that `AboutWarmed` describes."""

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
    """Over variables, months and regions."""
    by_place = np.mean([change.mean(axis=0) for change in changes.values()], axis=0)
    return float(by_place[shares["column"]] @ shares["share"] / shares[REGION].nunique())
