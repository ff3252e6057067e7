"""The outcome is the dependent variable, which the weather is meant to explain."""

from dataclasses import dataclass, field

import pandas as pd

from heatwave_econ.core.model import Transform
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time

PUBLISHED_OUTCOME = "per capita personal income"
WEIGHT = "weight"


class Outcome(Record):
    name: str = "the outcome"
    unit: str = ""
    """The values as given are in this unit, such as `kg per ha`. It is empty if unknown."""
    per_person: bool = False
    """If this is true, a value times the population is a total, in the same unit."""
    population_name: str = "population"
    """This says in words what the table's `population` counts, which may be acres."""
    publisher: str | None = None
    release: str | None = None
    rows_set_aside: int = 0
    """This counts totals, aggregates and other rows of the file that are no region's period."""
    marks_read_as_missing: dict[str, int] = {}
    """This counts the values that each mark removed, in the study's regions and years."""
    marks_read_as_zero: dict[str, int] = {}
    areas_without_values: list[str] = []
    base_year: int | None = None
    """A deflated outcome is in the prices of this year."""
    cpi_months_filled: list[str] = []
    trim_percentiles: tuple[float, float] | None = None
    transform: Transform = Transform.GROWTH
    cut_offs: tuple[float, float] | None = None
    """Trimming keeps the rows whose `History.anomalies` lie between these two."""

    @property
    def effect_unit(self) -> str:
        """Return the unit of effects on the outcome, such as “percent” or “deaths per 100,000”."""
        return "percent" if self.transform.is_logged else self.unit or "units"


@dataclass(frozen=True, eq=False)
class Observed:
    """This is an outcome as a reader found it."""

    outcome: Outcome
    table: pd.DataFrame
    """It has the keys of `time`, `value` (never missing) and `population`, for unknown ids too."""
    parents: dict[str, str] = field(default_factory=dict)
    """This gives the parent of each of those ids, where the id itself tells it."""
    time: Time = Time.YEAR
    weight_source: str | None = None
    """If this names a column of the user's table, its values are in the column `weight`."""


@dataclass(frozen=True, eq=False)
class History:
    """This is an outcome in the form that the model takes, with a row for every id and period."""

    outcome: Outcome
    table: pd.DataFrame
    """It has the keys of `time`, the real `level`, `population`, `parent`, the transform's column,
    its `lags`, and what trimming drops: `is_extreme` and `lag_is_extreme`."""
    lags: list[str]
    time: Time = Time.YEAR
    weight_source: str | None = None
    """This is as in `Observed`."""

    @property
    def values(self) -> pd.Series:
        return self.table[self.outcome.transform.column]

    @property
    def anomalies(self) -> pd.Series:
        """Return the values that trimming judges. In a yearly study they are `values`.

        Finer ones are net of the region's median for that month or quarter of the year, since
        trimming would otherwise drop the turns of the seasons.
        """
        if self.time is Time.YEAR:
            return self.values
        seasons = self.values.groupby([self.table[REGION], self.table[self.time.value]])
        return self.values - seasons.transform("median")

    @property
    def is_trimmed(self) -> pd.Series:
        return self.table["is_extreme"] | self.table["lag_is_extreme"]
