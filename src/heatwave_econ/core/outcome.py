"""The outcome is the dependent variable, which the weather is meant to explain."""

from dataclasses import dataclass, field

import pandas as pd

from heatwave_econ.core.model import Transform
from heatwave_econ.core.records import Record

PUBLISHED_OUTCOME = "per capita personal income"


class Outcome(Record):
    name: str = "the outcome"
    unit: str = ""
    """The values as given are in this unit, such as `kg per ha`. It is empty if unknown."""
    per_person: bool = False
    """If this is true, a value times the population is a total, in the same unit."""
    publisher: str | None = None
    release: str | None = None
    rows_set_aside: int = 0
    """This counts totals, aggregates and other rows of the file that are no region's year."""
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
    """Trimming keeps the transformed values between these two."""

    @property
    def effect_unit(self) -> str:
        """Return the unit of effects on the outcome, such as “percent” or “deaths per 100,000”."""
        return "percent" if self.transform.is_logged else self.unit or "units"


@dataclass(frozen=True, eq=False)
class Observed:
    """This is an outcome as a reader found it."""

    outcome: Outcome
    table: pd.DataFrame
    """It has `region`, `year`, `value` (never missing) and `population`, for unknown ids too."""
    parents: dict[str, str] = field(default_factory=dict)
    """This gives the parent of each of those ids, where the id itself tells it."""


@dataclass(frozen=True, eq=False)
class History:
    """This is an outcome in the form that the model takes, with a row for every id and year."""

    outcome: Outcome
    table: pd.DataFrame
    """It has `region`, `year`, the real `level`, `population`, `parent`, the transform's column,
    its `lags`, and what trimming drops: `is_extreme` and `lag_is_extreme`."""
    lags: list[str]

    @property
    def values(self) -> pd.Series:
        return self.table[self.outcome.transform.column]

    @property
    def is_trimmed(self) -> pd.Series:
        return self.table["is_extreme"] | self.table["lag_is_extreme"]
