"""All daily weather comes in this way: its variables are found, given a unit and checked here.

The workflow's files and a Dataset in Python differ only in how they are read, and in the
`Remedies` that messages name.
"""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from heatwave_econ.core.climatology import (
    RainClimate,
    TemperatureClimate,
    doubt_about_rain,
    places_in_another_unit,
    places_without_rain,
)
from heatwave_econ.core.days import Days, iso
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.plausibility import Fault, Remedies, Spans, faults_in, varies
from heatwave_econ.core.units import guess_rain_unit, guess_temperature_unit, unit_named
from heatwave_econ.core.variables import RAIN, TMAX, TMEAN, TMIN, VARIABLES, Variable

Attributes = Mapping[str, Any]

IN_SETTINGS = Remedies(
    units="weather.units",
    rain_units="weather.rain_units",
    annual_rain="weather.annual_rain_mm",
    names="weather.tmax, {other} and names",
    max_missing_days="heatwaves.max_missing_days",
)
IN_PYTHON = Remedies(
    units="its `units` attribute",
    rain_units="its `units` attribute",
    annual_rain="the keyword annual_rain_mm",
    names="its names",
    max_missing_days="max_missing_days",
)

# These names of temperature do not say which statistic of the day they hold.
GENERIC_NAMES = (
    *("t2m", "tas", "2t", "2m_temperature", "temperature_2m", "air_temperature", "temperature"),
    *("temp", "air", "var_2t"),
)
_MEAN_OF_HOURS = re.compile(r"time: *mean *\(interval: *1 *h", re.IGNORECASE)
_MOST_MISSING_DAYS = 180

log = logging.getLogger(__name__)


class Found(NamedTuple):
    name: str
    is_named: bool
    """This is true if the name, attributes or settings say which statistic of the day it is."""


def find_variable(
    held: Mapping[str, Attributes], variable: Variable, own_name: str | None = None
) -> Found | None:
    """Find `variable` among arrays that are given by name, each with its attributes."""
    names = {name.lower(): name for name in held}
    generic = {names[n]: _statistic_of(held[names[n]]) for n in GENERIC_NAMES if n in names}
    others = {name for name, said in generic.items() if said not in (None, TMEAN, variable)}
    for wanted in [own_name.lower()] if own_name else variable.usual_names:
        if wanted in names and names[wanted] not in others:
            return Found(names[wanted], True)
    usable = [name for name in generic if name not in others]
    if own_name or variable not in (TMAX, TMIN, TMEAN) or not usable:
        return None
    return Found(usable[0], generic[usable[0]] == variable)


def unit_in(attrs: Attributes, variable: Variable) -> str | None:
    """Return the unit that an array's attributes state, if `variable` can be in it."""
    unit = unit_named(str(attrs.get("units", "")), variable)
    is_amount = variable == RAIN and unit is not None and "/" not in unit
    # A bare "time: mean" proves nothing, since E-OBS puts it on daily totals.
    if is_amount and _MEAN_OF_HOURS.search(str(attrs.get("cell_methods", ""))):
        return f"{unit}/h"
    return unit


def refuse_unknown_unit(
    attrs: Attributes, variable: Variable, source: str, remedies: Remedies
) -> None:
    if (label := str(attrs.get("units", "")).strip()) and not unit_in(attrs, variable):
        raise InputError(f"{source} is in {label!r}. {remedies.set_unit(variable)}")


def may_end_at_midnight(attrs: Attributes) -> bool:
    """Tell whether rain is ERA5-Land's, whose value at 00:00 is the total of the day before."""
    step = attrs.get("GRIB_iDirectionIncrementInDegrees")
    return attrs.get("GRIB_stepType") == "accum" and str(step) == "0.1"


@dataclass
class Intake:
    """This checks one study's weather: its dates, then blocks of places, then all together."""

    days: Days
    sources: Mapping[str, str]
    """This names each variable's data in messages."""
    describe: Callable[[int], str]
    """This names a place by its position."""
    remedies: Remedies
    max_missing_days: int = 0
    annual_rain_mm: float | None = None
    trusts_rain: bool = False
    """This is true for a download, whose rain was summed by this package."""
    guessed_units: dict[str, str] = field(default_factory=dict, init=False)
    _is_real: bool = field(default=False, init=False)
    _faults_if_real: dict[int, InputError] = field(default_factory=dict, init=False)
    _climates: dict[str, dict[int, np.ndarray]] = field(init=False)

    def __post_init__(self) -> None:
        self._climates = {variable: {} for variable in self.sources}

    def require_days(
        self, variable: str, present: np.ndarray, ends: Sequence[int], lacks: str, hint: str = ""
    ) -> None:
        """Refuse more absent dates in a year than are allowed.

        `present` marks the study's days, and `ends` are the first and last date of the data. The
        message says that the source "has no `lacks`" those dates, and adds `hint`.
        """
        source, allowed = self.sources[variable], self.max_missing_days
        absent = self.days.dates[~present]
        years, counts = np.unique(absent // 10000, return_counts=True)
        if not (counts > allowed).any():
            return
        span = f"{self.days.first_year}-{self.days.last_year}"
        if not ends:
            raise InputError(f"{source} holds no whole day of {span}.")
        first, last = ends
        if ((absent < first) | (absent > last)).sum() > max(allowed, 2):
            raise InputError(
                f"{source} runs from {iso(first)} to {iso(last)}, but the study and its "
                f"baseline need all of {span}. Change years.first, years.last or "
                "heatwaves.baseline_years, or add the weather that is absent."
            )
        absent = absent[np.isin(absent // 10000, years[counts > allowed])]
        setting = self.remedies.max_missing_days
        if counts.max() <= _MOST_MISSING_DAYS:
            otherwise = f", or count them as missing with {setting}: {counts.max()}"
        else:
            otherwise = f"; {setting} cannot allow so many"
        raise InputError(
            f"{source} has no {lacks} {some(map(iso, absent))}.{hint} Add those days{otherwise}."
        )

    def guess_units(
        self,
        unlabelled: Mapping[str, np.ndarray],
        read_days: Callable[[str, np.ndarray], np.ndarray],
        n_places: int,
        *,
        is_needed: bool = True,
    ) -> dict[str, str]:
        """Tell the unit of each variable that names none from a sample of its `unlabelled` days.

        Where a measure depends on the unit, a guess is shown, and one in doubt is refused.
        """
        samples = {
            variable: read_days(variable, _sample(days, n_places))
            for variable, days in unlabelled.items()
        }
        guesses = []
        if (rain := samples.pop(RAIN.name, None)) is not None:
            guesses.append(([RAIN.name], guess_rain_unit(rain)))
        if samples:
            guesses.append((list(samples), guess_temperature_unit(samples)))
        for variables, (unit, doubt) in guesses:
            source, names = self.sources[variables[0]], " and ".join(variables)
            if is_needed and doubt:
                remedy = self.remedies.set_unit(VARIABLES[variables[0]])
                raise InputError(f"{source} names no unit of {names}, and {doubt}. {remedy}")
            if is_needed:
                log.warning("%s names no unit of %s. By the values, it is %s.", source, names, unit)
            self.guessed_units.update(dict.fromkeys(variables, unit))
        return self.guessed_units

    def check_block(self, weather: Mapping[str, np.ndarray], first_place: int) -> np.ndarray:
        """Refuse the first fault, or else tell which places have every variable at times.

        `weather` holds `[day, place]` by variable, in °C and mm. Threads may check blocks at once.
        """
        spans = {name: Spans.of(VARIABLES[name], values) for name, values in weather.items()}
        # A series made up for a trial may well be constant, but not beside real weather.
        is_real = varies(spans)
        for fault in faults_in(spans, self.days.dates, self.remedies, is_real=is_real):
            raise self._error(fault, first_place)
        if is_real:
            self._is_real = True
        elif flat := next(faults_in(spans, self.days.dates, self.remedies, is_real=True), None):
            self._faults_if_real[first_place] = self._error(flat, first_place)
        for name, each in spans.items():
            self._climates[name][first_place] = np.array(each.climate())
        return np.all([~np.isnan(each.low).all(axis=0) for each in spans.values()], axis=0)

    def check_places_together(self) -> None:
        """Compare the climates of the places, once every block has been checked."""
        if self._is_real and self._faults_if_real:
            raise self._faults_if_real[min(self._faults_if_real)]
        for name, blocks in self._climates.items():
            if not blocks or (name == RAIN.name and self.trusts_rain):
                continue
            climate = np.hstack([blocks[start] for start in sorted(blocks)])
            if name == RAIN.name:
                self._check_amount(RainClimate(*climate))
                faults = places_without_rain(RainClimate(*climate))
            else:
                faults = places_in_another_unit(TemperatureClimate(*climate))
            for place, problem in faults:
                raise InputError(
                    f"{self._source(name)}: {name} at {self.describe(place)} {problem}"
                )

    def _check_amount(self, climate: RainClimate) -> None:
        if doubt := doubt_about_rain(climate, self.annual_rain_mm):
            raise InputError(
                f"{self._source(RAIN.name)}: rain {doubt}. Mend the data or "
                f"{self.remedies.rain_units}. If it is right, give the usual year's total as "
                f"{self.remedies.annual_rain}."
            )

    def _error(self, fault: Fault, first_place: int) -> InputError:
        name, place = fault.variable.name, self.describe(first_place + int(fault.place))
        date = iso(self.days.dates[fault.day])
        return InputError(f"{self._source(name)}: {name} at {place} on {date} {fault.problem}")

    def _source(self, variable: str) -> str:
        if variable not in self.guessed_units:
            return self.sources[variable]
        return f"{self.sources[variable]} (names no unit; read as {self.guessed_units[variable]})"


def _sample(days: np.ndarray, n_places: int) -> np.ndarray:
    """Draw enough days from all seasons to judge a unit by, and return them in order."""
    count = min(len(days), max(64, 2000 // max(n_places, 1)))
    return np.sort(np.random.default_rng(0).choice(days, count, replace=False))


def _statistic_of(attrs: Attributes) -> Variable | None:
    """Tell which statistic of temperature the attributes claim, as gridMET's and CMIP's do."""
    names = {str(attrs.get(key, "")).lower() for key in ("standard_name", "long_name")}
    words = " ".join([*names, str(attrs.get("description", "")).lower()])
    for variable, word in ((TMAX, "maximum"), (TMIN, "minimum"), (TMEAN, "mean")):
        if (
            names & set(variable.usual_names)
            or re.search(rf"\bdaily {word}\b|\b{word} (?:\w+ )?temperature", words)
            or re.search(f"time: *{word}", str(attrs.get("cell_methods", "")))
        ):
            return variable
    return None
