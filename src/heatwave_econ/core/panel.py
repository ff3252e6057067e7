"""Hold the estimation sample: its rows, the part that each column plays, and its attrition."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.levels import Levels, TableNotes
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import History, Outcome
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION, YEAR, Regions, positions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time


class Roles(Record):
    """Roles name the columns of `Panel.data` by the part that they play."""

    outcome: str
    lags: list[str] = []
    """The outcome's lags run from one period back."""
    covariates: dict[str, str] = {}
    """These variables of the user's are forced into the model. Each has its name in words."""
    controls: list[str] = []
    """These features are forced into the model, and so are no candidates."""
    exposures: dict[str, str] = {}
    """The effect may be in proportion to these. Each has its name in words, is fixed in time, and
    is NaN for a region that lacks it."""
    weight: str | None = None
    """It is positive in every row, and may vary over time."""
    weight_name: str = "population"
    """This says in words what the weights are."""
    population: str | None = None
    """A count is in proportion to this, which is positive. It is Poisson regression's exposure."""
    labels: dict[str, str] = {}
    """Each of `Model.label_columns` has its column here. They hold text in every row."""

    @property
    def columns(self) -> list[str]:
        """List the columns that are no features."""
        sizes = [column for column in (self.weight, self.population) if column]
        variables = [*self.covariates, *self.exposures, *self.labels.values()]
        return [self.outcome, *self.lags, *sizes, *variables]


class Loss(Record):
    """A loss is one step from the outcome's table to the panel, with what is left after it."""

    step: str
    rows_lost: int
    rows: int
    counties: int

    @classmethod
    def of(cls, step: str, rows_lost: int, left: pd.Series) -> Self:
        """`left` is the region of each row that is left."""
        step = capital(step)
        return cls(step=step, rows_lost=rows_lost, rows=len(left), counties=left.nunique())


def free_name(name: str, taken: Container[str]) -> str:
    """Append underscores until the name is not taken, so that no column stands in for another.

    >>> free_name("weight", ["weight", "weight_"]), free_name("weight", [])
    ('weight__', 'weight')
    """
    while name in taken:
        name += "_"
    return name


def add_column(
    columns: dict[str, Any] | pd.DataFrame, name: str, values: Any, reserved: Iterable[str] = ()
) -> str:
    """Add a column under a name that is neither taken nor `reserved`, and return that name."""
    name = free_name(name, {*columns, *reserved})
    columns[name] = values
    return name


def regions_lost_in_words(lost: Mapping[str, int], n_kept: int, units: str) -> str:
    """Say how many regions were lost, and why, with the commonest reason first.

    >>> regions_lost_in_words({"Growth missing": 1, "State excluded": 4}, 31, "counties")
    '5 of 36 counties: state excluded (4); growth missing (1)'
    """
    total, reasons = sum(lost.values()), sorted(lost, key=lambda reason: -lost[reason])
    counts = "; ".join(f"{why[0].lower()}{why[1:]} ({lost[why]:,})" for why in reasons)
    return f"{total:,} of {total + n_kept:,} {units}: {counts}"


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    data: pd.DataFrame
    """It holds the `keys`, by which it is sorted; the columns in `roles`; and any features that
    do not follow from `levels`."""
    roles: Roles
    model: Model
    """The roles follow these settings, which also give the fixed effects."""
    catalogue: Catalogue
    regions: Regions
    outcome: Outcome
    levels: Levels | None = None
    """A panel that came as a DataFrame has them only if it had rows without an outcome."""
    covariates: pd.DataFrame | None = None
    """This is the user's whole table of numbers and text, used or not. It is by `region`, and
    perhaps by periods as long as the panel's or longer."""
    population: dict[str, float] = field(default_factory=dict)
    """It gives each region's mean, where the outcome's table has one."""
    attrition: tuple[Loss, ...] = ()
    regions_without_outcome: int = 0
    """So many regions of the parents studied are not in the outcome's table at all."""
    history: History | None = None
    """The rows come from this and `scope`, so that another model can take them afresh."""
    scope: Scope | None = None
    time: Time = Time.YEAR

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        units, years = self.regions.naming.units, f"{self.year.min()}-{self.year.max()}"
        if self.time is not Time.YEAR:
            years += f" by {self.time}"
        text = (
            f"{self.outcome.name} ({self.outcome.transform}), {len(self):,} rows, "
            f"{self.n_regions:,} {units}, {years}, "
            f"{len(self.candidates):,} candidate features"
        )
        if lost := self.regions_lost:
            text += f". It leaves out {regions_lost_in_words(lost, self.n_regions, units)}"
        return f"<Panel: {text}>"

    @property
    def regions_lost(self) -> dict[str, int]:
        """Count the regions that have no row, by the step at which each lost its last."""
        lost = {"Not in the outcome's table": self.regions_without_outcome}
        for before, after in pairwise(self.attrition):
            lost[after.step] = lost.get(after.step, 0) + before.counties - after.counties
        return {reason: count for reason, count in lost.items() if count}

    @cached_property
    def region(self) -> np.ndarray:
        """Return each row's position in `regions`."""
        return positions(self.data[REGION], self.regions.ids)

    @property
    def keys(self) -> list[str]:
        return self.time.keys

    @cached_property
    def period(self) -> np.ndarray:
        """Return each row's period, as `Time` counts them."""
        return self.time.periods_of(self.data)

    @property
    def year(self) -> np.ndarray:
        return self.data[YEAR].to_numpy(np.int64)

    @property
    def has_outcome(self) -> np.ndarray:
        """Mark the rows with an outcome. A DataFrame may have others, for their weather's lags."""
        return self.data[self.roles.outcome].notna().to_numpy()

    @property
    def knows_levels(self) -> bool:
        """Tell whether the weather's level is known. Changes give it only within each of `runs`."""
        return self.levels is not None or not self.outcome.transform.is_differenced

    @property
    def n_regions(self) -> int:
        return len(np.unique(self.region))

    @property
    def candidates(self) -> list[str]:
        if self.model.feature:
            return [self.model.feature]
        if self.model.response:
            return self.catalogue.named(self.model.response)
        return [name for name in self.catalogue.names if name not in self.roles.controls]

    def can_regress_on(self, feature: str) -> bool:
        return feature in self.catalogue.by_name and feature not in self.roles.controls

    def feature(self, name: str) -> Feature:
        return self.catalogue.by_name[name]

    def column(self, name: str) -> np.ndarray:
        """Return a column as it enters the model. Features are differenced if the outcome is."""
        if self.levels is None or name in self.data:
            return self.data[name].to_numpy(float)
        levels = np.asarray(self.levels.map(name), float).ravel()
        if self.outcome.transform.is_differenced:
            return levels.take(self._cells) - levels.take(self._cells - 1)
        return levels.take(self._cells)

    def level(self, features: list[str], back: int = 0) -> np.ndarray:
        """Return `[row, feature]` in levels, so many periods earlier, or NaN if not measured."""
        if not features:
            return np.empty((len(self), 0))
        if self.levels is None:
            return self._level_from_rows(features, back)
        is_measured = np.isin(self.period - back, self.levels.periods)
        cells = np.where(is_measured, self._cells - back, 0)
        values = np.array([self.levels.map(name).take(cells) for name in features])
        values[:, ~is_measured] = np.nan
        return values.T

    def where(self, is_kept: np.ndarray) -> Self:
        """Keep some rows. The others are gone for good, so the result has no `history`."""
        return replace(self, data=self.data[is_kept].reset_index(drop=True), history=None)

    def with_candidates(self, columns: dict[str, np.ndarray]) -> Self:
        """Put other columns in place of the candidates, and drop the rows that lack any."""
        known = self.catalogue.by_name
        # A forced feature that shares its name with a new column stays, under another name.
        controls = {
            n: free_name(n, {*columns, *known}) if n in columns else n for n in self.roles.controls
        }
        renamed = {new: self.column(old) for old, new in controls.items() if new != old}
        features = [known.get(n) or Feature.own(n) for n in [*controls.values(), *columns]]
        added = pd.DataFrame(renamed | columns, self.data.index)
        replaced = [name for name in known if self.can_regress_on(name) or name in columns]
        panel = replace(
            self,
            data=pd.concat([self.data.drop(columns=replaced, errors="ignore"), added], axis=1),
            roles=self.roles.changed(controls=list(controls.values())),
            model=self.model.changed(feature=None, response=None),
            catalogue=Catalogue(features=features),
        )
        return panel.where(added.notna().all(axis=1).to_numpy())

    def tidy(self) -> pd.DataFrame:
        """Return the table that panel.parquet holds, with its `TableNotes`."""
        names = [name for name in self.catalogue.names if name not in self.data]
        entered = np.empty((len(names), len(self)))
        for column, name in zip(entered, names, strict=True):
            column[:] = self.column(name)
        keyed = self.data.rename(columns={REGION: self.regions.naming.id_column})
        table = pd.concat([keyed, pd.DataFrame(entered.T, keyed.index, names, copy=False)], axis=1)
        notes = TableNotes.of(self.catalogue, self.outcome.transform.is_differenced, self.time)
        return notes.attach(table)

    def _level_from_rows(self, features: list[str], back: int) -> np.ndarray:
        """Look earlier periods up among the rows. Changes add up within each of the `runs`."""
        keys = pd.MultiIndex.from_arrays([self.region, self.period])
        given = self.data[features].astype(float).set_axis(keys)

        def earlier(lag: int) -> np.ndarray:
            wanted = pd.MultiIndex.from_arrays([self.region, self.period - lag]) if lag else keys
            return given.reindex(wanted).to_numpy()

        if not self.outcome.transform.is_differenced:
            return earlier(back)
        runs = pd.Series(self.runs, keys)
        levels = given.sort_index().groupby(runs).cumsum().reindex(keys).to_numpy()
        later = sum(map(earlier, range(back, 0)))
        return levels - sum(map(earlier, range(back))) + later

    @cached_property
    def runs(self) -> np.ndarray:
        """Number each row's unbroken run of one region's periods. A missing outcome breaks one."""
        order = np.lexsort((self.period, self.region))
        is_new = (np.diff(self.region[order]) != 0) | (np.diff(self.period[order]) != 1)
        is_new |= ~self.has_outcome[order[1:]]
        runs = np.zeros(len(self), int)
        runs[order[1:]] = np.cumsum(is_new)
        return runs

    @cached_property
    def _cells(self) -> np.ndarray:
        """Return each row's position in a flattened map of `levels`."""
        assert self.levels is not None
        region, periods = positions(self.data[REGION], self.levels.ids), self.levels.periods
        return region * len(periods) + self.period - periods[0]
