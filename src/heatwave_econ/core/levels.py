"""Hold every feature in every region and period as measured, neither differenced nor lagged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.histograms import Histogram, PackedHistogram
from heatwave_econ.core.origin import Planted, WeatherOrigin
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time

_HELD_VALUES = 20_000_000
_ATTRS_KEY = "heatwave_econ"


class TableNotes(Record):
    """A table of features carries these notes in `DataFrame.attrs`, since no name can tell them."""

    groups: dict[str, list[str]] = {}
    """Each group lists its features."""
    differenced: bool = False
    """The outcome and these features are changes from the period before."""
    histograms: list[PackedHistogram] = []
    time: Time = Time.YEAR

    @classmethod
    def of(cls, catalogue: Catalogue, differenced: bool = False, time: Time = Time.YEAR) -> Self:
        groups: dict[str, list[str]] = {}
        for feature in catalogue.features:
            groups.setdefault(feature.group.name, []).append(feature.name)
        return cls(groups=groups, differenced=differenced, time=time)

    @classmethod
    def read(cls, table: pd.DataFrame) -> Self:
        return cls.model_validate_json(table.attrs.get(_ATTRS_KEY, "{}"))

    def attach(self, table: pd.DataFrame) -> pd.DataFrame:
        # Text is cheap for pandas, which copies `attrs` in depth at every operation.
        table.attrs = {_ATTRS_KEY: self.model_dump_json()}
        return table


class OnDemand:
    """This stands for an array by its first axis. It makes each item when asked, and keeps few."""

    def __init__(self, shape: tuple[int, int, int], make: Callable[[int], np.ndarray]) -> None:
        self.shape = shape
        self._make = lru_cache(_HELD_VALUES // max(1, shape[1] * shape[2]))(make)

    def __getitem__(self, position: int) -> np.ndarray:
        return self._make(int(position))


@dataclass(frozen=True, eq=False, repr=False)
class Levels:
    catalogue: Catalogue
    ids: pd.Index
    """The regions' ids ascend."""
    years: np.ndarray
    """The years are consecutive, and each has all its periods."""
    values: np.ndarray | OnDemand
    """It is `[feature, region, period]`, with NaN where missing. Read it by `map` or `take`."""
    weather: WeatherOrigin = field(default_factory=WeatherOrigin)
    planted: Planted | None = None
    histograms: Mapping[str, Histogram] = field(default_factory=dict)
    """These give the days beneath each group's curve, where they were counted."""
    time: Time = Time.YEAR

    def __repr__(self) -> str:
        n_features, n_regions, _ = self.values.shape
        years = f"{self.years[0]}-{self.years[-1]}"
        if self.time is not Time.YEAR:
            years += f" by {self.time}"
        return f"<Levels: {n_features:,} features in {n_regions:,} regions, {years}>"

    @property
    def periods(self) -> np.ndarray:
        return self.time.periods(self.years[0], self.years[-1])

    def map(self, feature: str) -> np.ndarray:
        """Return one feature as `[region, period]`. Do not write to it."""
        return self.values[self._positions[feature]]

    def take(self, features: list[str]) -> np.ndarray:
        """Copy some features into a new `[feature, region, period]`."""
        taken = np.empty((len(features), *self.values.shape[1:]))
        for maps, name in zip(taken, features, strict=True):
            maps[:] = self.map(name)
        return taken

    def of(self, feature: str) -> pd.DataFrame:
        """Return one feature, with a row a region and a column a period."""
        return pd.DataFrame(self.map(feature), self.ids, self.periods)

    def tidy(self, id_column: str = REGION) -> pd.DataFrame:
        """Return a table with a row for each region and period, and a column for each feature."""
        keys = self.time.key_table(self.ids, self.periods).rename(columns={REGION: id_column})
        is_held = isinstance(self.values, np.ndarray)
        values = np.asarray(self.values) if is_held else self.take(self.catalogue.names)
        columns = values.reshape(len(values), len(keys)).T
        body = pd.DataFrame(columns, columns=self.catalogue.names, copy=False)
        table = pd.concat([keys, body], axis=1)
        return TableNotes.of(self.catalogue, time=self.time).attach(table)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.catalogue.names)}


def as_maps(
    keys: pd.DataFrame, values: pd.DataFrame, years: np.ndarray, time: Time
) -> tuple[pd.Index, np.ndarray]:
    """Return a long table's ids, and its values as `[column, id, period]` with NaN for no row."""
    region, ids = pd.factorize(keys[REGION], sort=True)
    periods = time.periods(years[0], years[-1])
    maps = np.full((values.shape[1], len(ids), len(periods)), np.nan)
    maps[:, region, time.periods_of(keys) - periods[0]] = values.to_numpy(float).T
    return ids, maps
