"""A study's `time` says what a row is: a year, a quarter or a month.

A period is an integer that counts periods from the start of year 0, so the period before `p` is
`p - 1`, and a yearly period is its year. Tables spell a period out as `year`, with `quarter` or
`month` beside it. Settings use this module, so it imports NumPy and pandas only on demand.
"""

from enum import StrEnum
from typing import TYPE_CHECKING

from heatwave_econ.core.seasons import WHOLE_YEAR, Season

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Time(StrEnum):
    """Each value is the word for one period, and the name of its column."""

    YEAR = "year"
    QUARTER = "quarter"
    MONTH = "month"

    @property
    def per_year(self) -> int:
        return {Time.YEAR: 1, Time.QUARTER: 4, Time.MONTH: 12}[self]

    @property
    def n_months(self) -> int:
        return 12 // self.per_year

    @property
    def plural(self) -> str:
        return f"{self}s"

    @property
    def adjective(self) -> str:
        return f"{self}ly"

    @property
    def columns(self) -> list[str]:
        """Name the columns that spell out a period."""
        return [self.value] if self is Time.YEAR else [Time.YEAR.value, self.value]

    @property
    def keys(self) -> list[str]:
        """Name the columns that tell a table's rows apart."""
        from heatwave_econ.core.regions import REGION

        return [REGION, *self.columns]

    @property
    def seasons(self) -> list[Season]:
        """List the months of each period of the year."""
        return [Season(first, first + self.n_months - 1) for first in range(1, 13, self.n_months)]

    def suffix(self, season: Season = WHOLE_YEAR) -> str:
        """Give the words with which a phrase ends to say when something is measured.

        >>> Time.YEAR.suffix(), Time.MONTH.suffix(), Time.MONTH.suffix(Season(6, 8))
        ('', ' in the month', ' in the month, if in June–August')
        """
        if self is Time.YEAR:
            return season.suffix
        return f" in the {self}, if{season.suffix}" if season.suffix else f" in the {self}"

    def month_spans(self, season: Season, n_years: int) -> np.ndarray:
        """Return the first month that each period measures, and the month after its last.

        Months count from the first January. A year measures the season that ends in it. A shorter
        period measures itself if it lies in the season, and otherwise nothing.

        >>> Time.YEAR.month_spans(Season(10, 3), 2).tolist()
        [[-3, 3], [9, 15]]
        >>> Time.QUARTER.month_spans(Season(10, 3), 1).tolist()
        [[0, 3], [3, 3], [6, 6], [9, 12]]
        """
        import numpy as np

        starts = np.arange(0, 12 * n_years, self.n_months)
        if self is Time.YEAR:
            return starts[:, None] + [season.offset, season.last]
        is_inside = (starts - season.offset) % 12 < season.n_months
        return np.column_stack([starts, np.where(is_inside, starts + self.n_months, starts)])

    def periods(self, first_year: int, last_year: int) -> np.ndarray:
        """List every period of these years.

        >>> Time.YEAR.periods(2000, 2001).tolist(), Time.QUARTER.periods(2000, 2000).tolist()
        ([2000, 2001], [8000, 8001, 8002, 8003])
        """
        import numpy as np

        return np.arange(first_year * self.per_year, (last_year + 1) * self.per_year)

    def period_at[Number: (int, np.ndarray)](self, year: Number, month: Number) -> Number:
        """Return the period that holds a month, from 1 to 12, of a year."""
        return year * self.per_year + (month - 1) // self.n_months

    def year_of[Number: (int, np.ndarray)](self, period: Number) -> Number:
        return period // self.per_year

    def within_year[Number: (int, np.ndarray)](self, period: Number) -> Number:
        """Return a period's place in its year, from 1."""
        return period % self.per_year + 1

    def periods_of(self, table: pd.DataFrame) -> np.ndarray:
        """Return the period of each row of a table that has `columns`."""
        years = table[Time.YEAR.value].to_numpy("int64")
        if self is Time.YEAR:
            return years
        return years * self.per_year + table[self.value].to_numpy("int64") - 1

    def spelt_out(self, periods: np.ndarray) -> dict[str, np.ndarray]:
        """Return the `columns` of these periods."""
        parts = (self.year_of(periods), self.within_year(periods))
        return dict(zip(self.columns, parts, strict=False))

    def key_table(self, ids: pd.Index, periods: np.ndarray) -> pd.DataFrame:
        """Return the `keys` of every region in every period, sorted by both."""
        import numpy as np
        import pandas as pd

        from heatwave_econ.core.regions import REGION

        columns = self.spelt_out(np.tile(periods, len(ids)))
        return pd.DataFrame({REGION: ids.repeat(len(periods)), **columns})

    def label(self, period: int) -> str:
        """Write a period as pandas does.

        >>> [time.label(time.period_at(1999, 7)) for time in Time]
        ['1999', '1999Q3', '1999-07']
        """
        year, within = self.year_of(period), self.within_year(period)
        if self is Time.YEAR:
            return str(year)
        return f"{year}Q{within}" if self is Time.QUARTER else f"{year}-{within:02d}"


def quarter_of[Months: (int, np.ndarray, pd.Series)](month: Months) -> Months:
    return (month + 2) // 3
