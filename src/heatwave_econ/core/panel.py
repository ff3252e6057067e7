"""The rows that a model is fitted to, and the part that each column plays."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.sentences import capital


class Roles(Record):
    """Columns of `Panel.data`."""

    outcome: str
    lags: list[str] = []
    """Of the outcome, one year back first."""
    covariates: dict[str, str] = {}
    """The user's own variables that are forced into the model, each with its name in words."""
    controls: list[str] = []
    """Features that are forced into the model, and so are no candidates."""
    exposures: dict[str, str] = {}
    """What the effect may be in proportion to, fixed in time, each with its name in words.
    NaN for a region that lacks it."""
    weight: str | None = None

    @property
    def columns(self) -> list[str]:
        """All that are no features."""
        weight = [self.weight] if self.weight else []
        return [self.outcome, *self.lags, *weight, *self.covariates, *self.exposures]


class Loss(Record):
    """One step from the outcome's table to the panel, and what is left after it."""

    step: str
    rows_lost: int
    rows: int
    counties: int

    @classmethod
    def of(cls, step: str, rows_lost: int, left: pd.Series) -> Self:
        """`left` is the region of each row that is left."""
        step = capital(step)
        return cls(step=step, rows_lost=rows_lost, rows=len(left), counties=left.nunique())


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    data: pd.DataFrame
    """`region` and `year`, in that order; the columns in `roles`; and any features that do not
    follow from `levels`."""
    roles: Roles
    model: Model
    """The settings that `roles` follow, and the fixed effects."""
    catalogue: Catalogue
    regions: Regions
    outcome: Outcome
    levels: Levels | None = None
    """Unknown for a DataFrame whose features the user has differenced."""
    covariates: pd.DataFrame | None = None
    """All of the user's table, in the model or not: `region`, perhaps `year`, and its variables."""
    population: dict[str, float] = field(default_factory=dict)
    """Each region's mean, where the outcome's table has one."""
    attrition: tuple[Loss, ...] = ()

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        return (
            f"<Panel: {self.outcome.name} ({self.outcome.transform}), {len(self):,} rows, "
            f"{self.n_regions:,} {self.regions.naming.units}, {self.year.min()}-{self.year.max()}, "
            f"{len(self.candidates):,} candidate features>"
        )

    @cached_property
    def region(self) -> np.ndarray:
        """Each row's position in `regions`."""
        return self.regions.ids.get_indexer(self.data[REGION])

    @property
    def year(self) -> np.ndarray:
        return self.data[YEAR].to_numpy(np.int64)

    @property
    def n_regions(self) -> int:
        return len(np.unique(self.region))

    @property
    def candidates(self) -> list[str]:
        if self.model.feature:
            return [self.model.feature]
        return [name for name in self.catalogue.names if name not in self.roles.controls]

    def can_regress_on(self, feature: str) -> bool:
        return feature in self.catalogue.by_name and feature not in self.roles.controls

    def feature(self, name: str) -> Feature:
        return self.catalogue.by_name[name]

    def column(self, name: str) -> np.ndarray:
        """As it enters the model: a feature in first differences, if the outcome's transform is."""
        if self.levels is None or name in self.data:
            return self.data[name].to_numpy(float)
        levels = np.asarray(self.levels.map(name), float).ravel()
        if self.outcome.transform.is_differenced:
            return levels.take(self._cells) - levels.take(self._cells - 1)
        return levels.take(self._cells)

    def level(self, features: list[str], years_back: int = 0) -> np.ndarray:
        """`[row, feature]` in levels, so many years before each row's; NaN where not measured."""
        assert self.levels is not None
        is_measured = np.isin(self.year - years_back, self.levels.years)
        cells = np.where(is_measured, self._cells - years_back, 0)
        values = np.array([self.levels.map(name).take(cells) for name in features])
        values[:, ~is_measured] = np.nan
        return values.T

    def where(self, is_kept: np.ndarray) -> Self:
        return replace(self, data=self.data[is_kept].reset_index(drop=True))

    def with_candidates(self, columns: dict[str, np.ndarray]) -> Self:
        """The same model with other columns for its candidates, less rows that lack any."""
        known = self.catalogue.by_name
        features = [known.get(n) or Feature.own(n) for n in [*self.roles.controls, *columns]]
        added = pd.DataFrame(columns, self.data.index)
        others = self.data.drop(columns=list(filter(self.can_regress_on, known)), errors="ignore")
        panel = replace(
            self,
            data=pd.concat([others, added], axis=1),
            model=self.model.changed(feature=None),
            catalogue=Catalogue(features=features),
        )
        return panel.where(added.notna().all(axis=1).to_numpy())

    def tidy(self) -> pd.DataFrame:
        """The table that panel.parquet holds."""
        names = [name for name in self.catalogue.names if name not in self.data]
        entered = np.empty((len(names), len(self)))
        for column, name in zip(entered, names, strict=True):
            column[:] = self.column(name)
        keyed = self.data.rename(columns={REGION: self.regions.naming.id_column})
        return pd.concat([keyed, pd.DataFrame(entered.T, keyed.index, names, copy=False)], axis=1)

    @cached_property
    def _cells(self) -> np.ndarray:
        """Each row's position in a flattened map of `levels`."""
        assert self.levels is not None
        region = self.levels.ids.get_indexer(self.data[REGION])
        return region * len(self.levels.years) + self.year - self.levels.years[0]
