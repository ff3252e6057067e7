"""Measure features again in warmer weather, by the code that measured the study."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.days import Days
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.core.quantities import stored_for
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.variables import TMAX, VARIABLES
from heatwave_econ.io.store import Store
from heatwave_econ.measures.aggregate import measure_warmer, share_matrix, weighted_mean
from heatwave_econ.measures.families import families
from heatwave_econ.measures.shares import places_of
from heatwave_econ.measures.warmings import Changes
from heatwave_econ.sections.warming.warmed import counted_years, departure

_VALUES_AT_ONCE = 30_000_000  # One pass over the weather measures at most about so many.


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
    _usual: np.ndarray | None = field(default=None, init=False)
    _expected: list[float] = field(default_factory=list, init=False)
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
        return weighted_mean(values, self._share_matrix[1])

    def measured(
        self, warmings: Sequence[Changes], regions: np.ndarray | None = None
    ) -> list[np.ndarray]:
        """Measure every day again under each warming, in all regions or at some positions."""
        if regions is not None:
            if self._usual is None:
                self.even(0)
            return self._departures(warmings, regions)
        new = [degrees for degrees in dict.fromkeys(self._expected) if degrees not in self._even]
        shape = (12, len(self.store.places))
        even = [dict.fromkeys(self.variables, np.broadcast_to(degrees, shape)) for degrees in new]
        found = self._departures([*even, *warmings], slice(None))
        self._even.update(zip(new, found, strict=False))
        return found[len(new) :]

    def even(self, degrees: float) -> np.ndarray:
        """Add the same to every day and place. Each such warming is measured only once."""
        if degrees not in self._even:
            self.expect([degrees])
            self.measured([])
        return self._even[degrees]

    def expect(self, even_degrees: Iterable[float]) -> None:
        """Have the next pass over all regions measure these even warmings too."""
        self._expected.extend(even_degrees)

    def _departures(self, warmings: Sequence[Changes], at: np.ndarray | slice) -> list[np.ndarray]:
        is_counted, found = self._is_counted[at], []
        size = len(self.catalogue.features) * is_counted.size * self.measures.time.per_year
        for batch in in_batches(list(warmings), max(_VALUES_AT_ONCE // size, 1)):
            if self._usual is None:  # The first pass measures the weather as it was, too.
                usual, *warmer = self._values([{}, *batch], self.ids)
                self._usual = usual.copy()
            else:
                warmer = list(self._values(batch, self.ids[at]))
            found += [departure(values, self._usual[:, at], is_counted) for values in warmer]
        return found

    @cached_property
    def _share_matrix(self) -> tuple[pd.Index, sparse.csr_array]:
        ids, matrix = share_matrix(self.temperature_shares, len(self.store.places))
        return ids, matrix.tocsr()

    @cached_property
    def _is_counted(self) -> np.ndarray:
        years = np.arange(self.measures.years.first, self.measures.years.last + 1)
        return counted_years(self.observed, self.ids, years)

    def _values(self, warmings: list[Changes], ids: pd.Index) -> np.ndarray:
        if "tmean" in self.store.variables:
            warmings = [_with_mean(changes) for changes in warmings]
        shares = self.shares[self.shares[REGION].isin(ids)]
        return measure_warmer(
            self.store,
            shares,
            self.measures,
            warmings,
            level=self.level,
            threads=self.threads,
            only=self.features,
        )


def _with_mean(changes: Changes) -> Changes:
    """Change a stored daily mean as the high and the low do."""
    if {"tmax", "tmin"} <= changes.keys():
        return {**changes, "tmean": (changes["tmax"] + changes["tmin"]) / 2}
    return changes
