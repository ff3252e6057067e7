"""Read a file's times as minutes since 1970, in its own calendar and on its own clock."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import cftime
import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.sources.weather.containers import Array, Container

DAY = 1440
_EPOCH = "minutes since 1970-01-01"
_MINUTES_IN = {
    **{"day": DAY, "d": DAY, "hour": 60, "hr": 60, "h": 60, "minute": 1, "min": 1},
    **{"second": 1 / 60, "sec": 1 / 60, "millisecond": 1 / 6e4, "microsecond": 1 / 6e7},
    **{"nanosecond": 1 / 6e10},
}
_ZONE = re.compile(r"(?<=:\d\d)(?:\.\d*)? *(?:UTC)?([-+])(\d\d?):?(\d\d)?\s*$")
_CALENDARS = {
    **{"gregorian": "standard", "proleptic_gregorian": "standard"},
    **{"365_day": "noleap", "366_day": "all_leap"},
}


class Stamps(NamedTuple):
    minutes: np.ndarray
    """These mark the middle of each step's interval, where the file gives its bounds."""
    span: int
    """This is the usual length of those intervals, or 0 without them."""
    calendar: str
    zone: int
    """The file's clock is this many minutes ahead of UTC."""


def read_stamps(container: Container, time: Array) -> Stamps:
    calendar = time.label("calendar").lower() or "standard"
    minutes, span = _minutes(time, time.label("units"), calendar), 0
    names = (time.label("bounds"), f"{time.name}_bnds", f"{time.name}_bounds")
    bounds = next((container.arrays[name] for name in names if name in container.arrays), None)
    if bounds is not None and bounds.shape == (len(minutes), 2) and len(minutes):
        # Bounds that were never written, or left behind when the times moved, say nothing.
        with suppress(InputError):
            start, end = _minutes(bounds, bounds.label("units") or time.label("units"), calendar).T
            if ((start < end) & (start <= minutes) & (minutes <= end)).all():
                minutes, span = (start + end) // 2, int(np.sort(end - start)[len(start) // 2])
    zone = 0
    if ahead := _ZONE.search(time.label("units")):
        zone = int(ahead[1] + "1") * (60 * int(ahead[2]) + int(ahead[3] or 0))
    return Stamps(minutes, span, _CALENDARS.get(calendar, calendar), zone)


@cache
def day_number(year: int, calendar: str) -> int:
    """Return 1 January of the year, in days since 1970."""
    return int(cftime.date2num(cftime.datetime(year, 1, 1, calendar=calendar), _EPOCH)) // DAY


def date_of(day: int, calendar: str) -> int:
    """Convert days since 1970 to a YYYYMMDD integer."""
    date = cftime.num2date(int(day) * DAY, _EPOCH, calendar)
    return date.year * 10000 + date.month * 100 + date.day


def _minutes(array: Array, units: str, calendar: str) -> np.ndarray:
    raw = array.raw()
    if raw.dtype.kind == "M" and not np.isnat(raw).any():
        return raw.astype("M8[m]").astype(np.int64)
    if raw.dtype.kind not in "fiu" or not (scale := _scale(units, calendar)):
        is_monthly = units.lower().startswith(("month", "year"))
        raise InputError(
            f"{array.path}: {array.name} counts in {units!r}. Use daily or hourly data."
            if is_monthly
            else f"{array.path}: {array.name} is not dates (its units are {units!r}). "
            "Give it units such as 'days since 1950-01-01'."
        )
    minutes = scale[0] + scale[1] * array.unpack(raw).astype(float)
    if not (np.abs(minutes) < 1e9).all():
        raise InputError(f"{array.path}: some of {array.name} is missing. Replace the file.")
    return minutes.round().astype(np.int64)


@lru_cache(maxsize=8)
def _scale(units: str, calendar: str) -> tuple[float, float] | None:
    """Return the minute at which the count starts, and the minutes that 1 stands for."""
    match = re.fullmatch(r"\s*([a-z]+?)s?\s+since\s+(.+)", units, re.IGNORECASE)
    if not match or match[1].lower() not in _MINUTES_IN:
        return None
    try:
        epoch = cftime.datetime(1970, 1, 1, calendar=calendar)
        elapsed = cftime.date2num(epoch, f"minutes since {_ZONE.sub('', match[2])}", calendar)
    except ValueError, TypeError:
        return None
    return -float(elapsed), _MINUTES_IN[match[1].lower()]
