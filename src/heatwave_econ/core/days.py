"""The calendar of a study's days, and unbroken runs of them."""

from calendar import isleap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from heatwave_econ.core.seasons import Season
from heatwave_econ.core.time import Time


@dataclass(frozen=True)
class Days:
    """This covers every day from 1 January of `first_year` to the end of `last_year`."""

    first_year: int
    last_year: int
    calendar: str = "standard"

    @cached_property
    def dates(self) -> np.ndarray:
        return np.concatenate(
            [
                year * 10000 + month * 100 + np.arange(1, length + 1)
                for year in range(self.first_year, self.last_year + 1)
                for month, length in enumerate(self._month_lengths(year), start=1)
            ]
        )

    @property
    def year(self) -> np.ndarray:
        return self.dates // 10000

    @property
    def month(self) -> np.ndarray:
        return self.dates // 100 % 100

    @property
    def is_leap_day(self) -> np.ndarray:
        return (self.dates % 10000 == 229) & (self.calendar != "360_day")

    @cached_property
    def month_starts(self) -> np.ndarray:
        """Return the index of each month's first day, and then the number of days."""
        return np.flatnonzero(np.diff(self.month, prepend=0, append=0))

    def of_years(self, first: int, last: int) -> slice:
        start, stop = (12 * (year - self.first_year) for year in (first, last + 1))
        return slice(int(self.month_starts[start]), int(self.month_starts[stop]))

    def spans(self, season: Season, first: int, last: int, time: Time = Time.YEAR) -> np.ndarray:
        """Return the first day that each period of the years measures, and the day after those."""
        months = time.month_spans(season, last - first + 1)
        return self.month_starts[12 * (first - self.first_year) + months]

    def __len__(self) -> int:
        return len(self.dates)

    def position(self, dates: np.ndarray) -> np.ndarray:
        """Return the index of each date, or -1 for one outside these years."""
        index = np.searchsorted(self.dates, dates).clip(max=len(self) - 1)
        return np.where(self.dates[index] == dates, index, -1)

    def _month_lengths(self, year: int) -> list[int]:
        if self.calendar == "360_day":
            return [30] * 12
        leap = {"noleap": False, "all_leap": True, "julian": year % 4 == 0}
        february = 28 + leap.get(self.calendar, isleap(year))
        return [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]


def calendar_of(times: Any) -> str:
    """Return the calendar of a pandas or cftime index."""
    name = getattr(times, "calendar", "standard")
    return "standard" if name in ("gregorian", "proleptic_gregorian") else name


def dates_of(times: Any) -> np.ndarray:
    """Return the dates of a pandas or cftime index."""
    return np.asarray(times.year, np.int64) * 10000 + np.asarray(times.month * 100 + times.day)


def iso(date: int) -> str:
    return f"{date // 10000:04d}-{date // 100 % 100:02d}-{date % 100:02d}"


def runs_of(marks: np.ndarray) -> list[slice]:
    """List the runs of true values.

    >>> runs_of(np.array([True, True, False, True]))
    [slice(0, 2, None), slice(3, 4, None)]
    """
    ends = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(map(slice, ends[::2], ends[1::2], strict=True))


def longest_run(marks: np.ndarray) -> tuple[int, int]:
    """Return the start and the length of the longest run."""
    run = max(runs_of(marks), key=lambda run: run.stop - run.start, default=slice(0, 0))
    return run.start, run.stop - run.start
