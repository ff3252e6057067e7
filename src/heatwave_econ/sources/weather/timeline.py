"""Work out which day each step of a variable's files belongs to, and how steps make a day."""

from dataclasses import dataclass

import numpy as np

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.days import iso
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.variables import DEW_POINT, RAIN, TMEAN, Variable
from heatwave_econ.sources.weather.headers import FileVariable
from heatwave_econ.sources.weather.stamps import DAY, date_of


@dataclass(frozen=True)
class Timeline:
    per_day: int
    days: dict[FileVariable, np.ndarray]
    """This gives the day of each step, in days since 1970."""
    whole: np.ndarray
    """These days have all their steps."""
    ends_at_stamp: bool


def timeline_of(parts: list[FileVariable], variable: Variable, options: FileWeather) -> Timeline:
    source = some((part.path for part in parts), most=1)
    minutes = np.concatenate([part.stamps.minutes for part in parts])
    if not len(minutes):
        raise InputError(f"{source} has no time steps. Replace it.")
    days, counts = np.unique(np.unique(minutes) // DAY, return_counts=True)
    per_day = int(np.median(counts))
    keys, repeats = np.unique(minutes // DAY if per_day == 1 else minutes, return_counts=True)
    if (repeats > 1).any():
        day = keys[repeats > 1][0] // (1 if per_day == 1 else DAY)
        holders = some(part.path for part in parts if day in part.stamps.minutes // DAY)
        date = iso(date_of(day, parts[0].stamps.calendar))
        raise InputError(f"{holders}: {variable.name} has duplicate steps on {date}. Keep one.")
    if len(days) > 1 and np.median(np.diff(days)) > 1:
        raise _too_few(source, "monthly or other sparse steps", variable)

    if per_day == 1:
        is_stated = bool(getattr(options, variable.name))
        if unsure := [part for part in parts if not (part.is_named or is_stated)]:
            raise unknown_statistic(source, unsure[0].name)
        if any(0 < part.stamps.span < DAY / 2 for part in parts):
            raise _too_few(source, "one value a day, for only a part of it", variable)
        back = _days_back(parts, source, options) if variable == RAIN else 0
        own = {part: part.stamps.minutes // DAY - back for part in parts}
        return Timeline(1, own, days - back, ends_at_stamp=bool(back))

    fills_the_day = all(part.is_named and part.stamps.span * per_day == DAY for part in parts)
    if per_day < (4 if variable.from_hours == "mean" else 24) and not fills_the_day:
        raise _too_few(source, f"{per_day} values a day", variable)
    ends = {part: part.ends_at_stamp and not part.stamps.span for part in parts}
    offset = 60 * options.utc_offset_hours
    local = {
        part: (part.stamps.minutes - part.stamps.zone + offset - ends[part]) // DAY
        for part in parts
    }
    days, counts = np.unique(np.concatenate(list(local.values())), return_counts=True)
    if (counts > per_day).any() and variable.from_hours in ("sum", "mean"):
        raise InputError(f"{source}: the steps of {variable.name} vary in length. Give one length.")
    return Timeline(per_day, local, days[counts >= per_day], any(ends.values()))


def _days_back(parts: list[FileVariable], source: str, options: FileWeather) -> int:
    """Return 1 if daily rain is dated by the day on which its period ends, and else 0."""
    has_bounds = any(part.stamps.span for part in parts)
    if options.rain_stamped_at and has_bounds:
        raise InputError(
            f"weather.rain_stamped_at: the bounds in {source} date it. Drop the setting."
        )
    if not (options.rain_stamped_at or has_bounds) and any(
        part.may_end_at_midnight and not (part.stamps.minutes % DAY).any() for part in parts
    ):
        raise InputError(
            f"{source} has ERA5-Land's rain at 00:00, which is the total of the day before. Set "
            "weather.rain_stamped_at: end, or start if you have moved its dates back already. "
            "It must be that one value: the sum of a day's running totals is many times too much."
        )
    return int(options.rain_stamped_at == "end")


def unknown_statistic(source: object, name: str) -> InputError:
    return InputError(
        f"{source}: {name} does not say whether it is a maximum or a minimum, or a mean. Give "
        "the files as weather.tmax and weather.tmin, or as weather.tmean, not weather.path."
    )


def _too_few(source: str, rate: str, variable: Variable) -> InputError:
    if variable == RAIN:
        gives, remedy = "totals", "totals, or hourly rain"
    elif variable in (DEW_POINT, TMEAN):
        gives, remedy = "means", "means, or four or more values a day"
    else:
        gives = "extremes"
        remedy = "maxima and minima or hourly temperature, or give the files as weather.tmean"
    return InputError(f"{source} has {rate}, which give no daily {gives}. Use daily {remedy}.")
