"""Measure features again in warmer weather, by the code that measured the study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import TMAX, VARIABLES
from heatwave_econ.io.store import BLOCK, Store
from heatwave_econ.measures.aggregate import measure_regions, share_matrix, weighted_mean
from heatwave_econ.measures.families import families
from heatwave_econ.measures.shares import places_of
from heatwave_econ.sections.warming.warmed import counted_years, departure

Changes = Mapping[str, np.ndarray]
"""Each stored variable has its changes in °C as `[month, place]`, with the places of the store."""


class WarmerStore(Store):
    """This store is read with changes added."""

    def __init__(self, store: Store, changes: Changes) -> None:
        self.days, self.n_blocks = store.days, store.n_blocks
        self.variables, self.rain, self._store = store.variables, store.rain, store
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
            by_month = self._changes[variable][:, block * BLOCK : (block + 1) * BLOCK]
            values += by_month[days.month - 1]
        return values


@dataclass(eq=False)
class WarmerWeather:
    """This measures some features under any changes, with their thresholds held.

    Each result is a `departure`, in the order of `catalogue` and `ids`.
    """

    store: Store
    shares: pd.DataFrame
    """These are as `stored_shares` gives them."""
    measures: Measures
    features: list[str]
    observed: pd.DataFrame
    """A region's changes are averaged over its years among these `observed_rows`."""
    level: str
    """This is `aggregation.level`."""
    threads: int | None = None
    _even: dict[float, np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.measures.catalogue.only(self.features)

    @cached_property
    def quantities(self) -> set[str]:
        found = families(self.measures, Days(*self.measures.weather_years), self.catalogue.groups)
        return {quantity for family in found for quantity in family.quantities}

    @property
    def variables(self) -> list[str]:
        """List the temperatures to change. Rain needs none, but a scenario has its degrees."""
        return [v for v in stored_for(self.quantities) if VARIABLES[v].unit == "°C"] or [TMAX.name]

    @property
    def temperature_shares(self) -> pd.DataFrame:
        return places_of(TMAX.name, self.store, self.shares)[1]

    @property
    def ids(self) -> pd.Index:
        return self._share_matrix[0]

    def by_region(self, values: np.ndarray) -> np.ndarray:
        """Average the last axis, which goes by the store's places, over each region."""
        return weighted_mean(values, self._share_matrix[1].tocsr())

    def measured(self, changes: Changes, regions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Measure every day again, in all regions or in those at some positions."""
        usual, is_counted = self._usual[:, regions], self._is_counted[regions]
        if not any(change.any() for change in changes.values()):
            return departure(usual, usual, is_counted)
        has_baseline = any("baseline" in group.choices for group in self.catalogue.groups.values())
        warmer, reference = WarmerStore(self.store, changes), self.store if has_baseline else None
        return departure(self._values(warmer, self.ids[regions], reference), usual, is_counted)

    def even(self, degrees: float) -> np.ndarray:
        """Add the same to every day and place. Each such warming is measured only once."""
        if degrees not in self._even:
            change = np.full((12, len(self.store.places)), degrees)
            self._even[degrees] = self.measured(dict.fromkeys(self.variables, change))
        return self._even[degrees]

    @cached_property
    def _share_matrix(self) -> tuple[pd.Index, sparse.csc_array]:
        return share_matrix(self.temperature_shares, len(self.store.places))

    @cached_property
    def _is_counted(self) -> np.ndarray:
        years = np.arange(self.measures.years.first, self.measures.years.last + 1)
        return counted_years(self.observed, self.ids, years)

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._values(self.store, self.ids)

    def _values(self, weather: Store, ids: pd.Index, reference: Store | None = None) -> np.ndarray:
        levels, _ = measure_regions(
            weather,
            self.shares[self.shares[REGION].isin(ids)],
            self.measures,
            level=self.level,
            threads=self.threads,
            only=self.features,
            reference=reference,
        )
        return np.asarray(levels.values)
