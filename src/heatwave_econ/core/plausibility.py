"""Refuse values that are not weather, for each place and stretch of time.

Most checks look at the lowest and highest value of each span of 16 days, so that the days
themselves are read only a few times.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from heatwave_econ.core.days import iso
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.runs import longest_run
from heatwave_econ.core.variables import DEW_POINT, RAIN, TMAX, TMIN, VARIABLES, Variable

_SPAN = 16
_MOST_INVERTED = 9  # days of a span
_LONGEST_RUN = 9  # days
_COLDEST_OFF_THE_ICE = -70.0  # -99 °F is below it
_FAR_FROM_NORMAL, _NEAR_NORMAL = 22.0, 6.0  # °C, over a span
# 0 in either scale, and what else is written for a gap and could pass for a temperature.
_MARKS_DEGC = np.array([0, -9.9, -9.99, *((np.array([0, 99.9, 99.99, -9.9, -9.99]) - 32) / 1.8)])
_MARKS_MM = np.array([999, 999.9, 999.99], np.float32)
_MISREADINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "°F taken for °C": lambda degc: (degc - 32) / 1.8,
    "°C taken for °F": lambda degc: degc * 1.8 + 32,
}
_IF_A_GAP = "If it marks a gap, make it empty or NaN."


class _Fault(NamedTuple):
    variable: Variable
    day: int | np.integer
    place: int | np.integer
    problem: str


class _Spans(NamedTuple):
    """One variable as `[day, place]`, and its extremes as `[span, place]`."""

    variable: Variable
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def fault(self, is_bad: np.ndarray, extreme: np.ndarray, problem: str) -> Iterator[_Fault]:
        """Blame the day on which the first bad span has its `extreme`."""
        if is_bad.any():
            span, place = np.argwhere(is_bad)[0]
            value = extreme[span, place]
            day = span * _SPAN + np.argmax(self.values[span * _SPAN :, place] == value)
            said = f"comes to {value:.6g} {self.variable.unit}{problem}"
            yield _Fault(self.variable, day, place, said)


def check_weather(
    weather: Mapping[str, np.ndarray],
    dates: np.ndarray,
    source: str | Callable[[str], str],
    describe: Callable[[int], str],
) -> np.ndarray:
    """Raise `InputError` at the first fault; else tell which places have all variables at times.

    `weather` holds `[day, place]` by variable, in the stored unit, on consecutive `dates`.
    `source` names the data, or each variable's, and `describe` a place by its position.
    """
    spans = {name: _spans(VARIABLES[name], values) for name, values in weather.items()}
    temperatures = [each for each in spans.values() if each.variable != RAIN]
    # A series made up for a trial may well be constant; real weather with a stuck stretch is not.
    is_weather = any(map(_varies, temperatures))
    faults = chain(
        *map(_impossible, spans.values()),
        *(chain(_marks(each), _blank_days(each)) for each in temperatures if is_weather),
        _inversions(spans),
        *(_other_unit(each, dates) for each in temperatures if is_weather),
        _no_rain(spans[RAIN.name]) if RAIN.name in spans else (),
    )
    for variable, day, place, problem in faults:
        named = source if isinstance(source, str) else source(variable.name)
        where = f"{describe(int(place))} on {iso(dates[day])}"
        raise InputError(f"{named}: {variable.name} at {where} {problem}")
    return np.all([~np.isnan(each.low).all(axis=0) for each in spans.values()], axis=0)


def first_implausible(values: np.ndarray, variable: Variable) -> tuple[int, ...] | None:
    """The index of a value that `variable` cannot have anywhere on Earth."""
    low, high = variable.plausible
    if np.fmin.reduce(values, axis=None) < low or np.fmax.reduce(values, axis=None) > high:
        return tuple(np.argwhere((values < low) | (values > high))[0])
    return None


def _by_span(reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
    result = values[::_SPAN].copy()
    for offset in range(1, min(_SPAN, len(values))):
        days = values[offset::_SPAN]
        reduce(result[: len(days)], days, out=result[: len(days)])
    return result


def _spans(variable: Variable, values: np.ndarray) -> _Spans:
    return _Spans(variable, values, _by_span(np.fmin, values), _by_span(np.fmax, values))


def _varies(spans: _Spans) -> bool:
    """Whether, at the liveliest place, most days that are not 0 differ from the day before."""
    days = spans.values[:, np.argmax((spans.high > spans.low).sum(axis=0))].copy()
    steps = np.abs(np.diff(days))
    moves = np.count_nonzero(steps > 0)
    return bool(moves > 30 and moves > np.count_nonzero((steps == 0) & (days[1:] != 0)))


def _impossible(spans: _Spans) -> Iterator[_Fault]:
    lowest, highest = spans.variable.plausible
    setting = "rain_units" if spans.variable == RAIN else "units"
    remedy = f". Set weather.{setting} if the unit is wrong. {_IF_A_GAP}"
    yield from spans.fault(spans.low < lowest, spans.low, remedy)
    yield from spans.fault(spans.high > highest, spans.high, remedy)
    if spans.variable == RAIN:
        yield from spans.fault(np.isin(spans.high, _MARKS_MM), spans.high, f". {_IF_A_GAP}")
    elif (is_cold := spans.low < _COLDEST_OFF_THE_ICE).any():
        is_mild = np.fmax.reduce(spans.high) > 0
        is_stuck = (spans.low == spans.high) & (np.fmax.reduce(spans.high) == spans.high)
        problem = f" ({{:.4g}} °F), too cold for that place. {_IF_A_GAP}"
        if (is_bad := is_cold & (is_mild | is_stuck)).any():
            yield from spans.fault(
                is_bad, spans.low, problem.format(spans.low[is_bad][0] * 1.8 + 32)
            )


def _marks(spans: _Spans) -> Iterator[_Fault]:
    """A mark of missing data, on many days in a row."""
    values, half = spans.values, _LONGEST_RUN // 2 + 1
    # Every longer run holds two successive days of those looked at.
    probes = values[::half]
    day, place = np.divmod(np.flatnonzero(probes[:-1] == probes[1:]), values.shape[1])
    is_mark = (np.abs(probes[day, place, None] - _MARKS_DEGC) < 1e-4).any(axis=1)
    day, place = day[is_mark] * half, place[is_mark]
    is_steady = (values[day + np.arange(half)[:, None], place] == values[day, place]).all(axis=0)
    for lane in np.unique(place[is_steady]):
        series = values[:, lane]
        for mark in _MARKS_DEGC:
            start, length = longest_run(np.abs(series - mark) < 1e-4)
            # In a thaw, a station that rounds to whole degrees can rest at freezing for a while.
            is_thaw = not (np.abs(series[max(start - 2, 0) : start + length + 2] - mark) > 4).any()
            if length > _LONGEST_RUN * (2 if is_thaw else 1):
                stuck = f"stays at {mark:.4g} °C ({mark * 1.8 + 32:.4g} °F) for {length:,} days"
                yield _Fault(spans.variable, start, lane, f"{stuck}. {_IF_A_GAP}")


def _blank_days(spans: _Spans) -> Iterator[_Fault]:
    """Exactly 0 everywhere, between days that are nowhere near it."""
    values, lane = spans.values, np.argmax((~np.isnan(spans.low)).sum(axis=0))
    for day in np.flatnonzero(values[:, lane] == 0):
        known = ~np.isnan(values[day])
        around = values[max(day - 3, 0) : day + 4, lane]
        if (
            known.sum() > 3
            and not values[day, known].any()
            and np.nanmin(np.abs(around[around != 0]), initial=99) > 8
        ):
            problem = f"is exactly 0 °C, as it is all around. {_IF_A_GAP}"
            yield _Fault(spans.variable, day, lane, problem)


def _inversions(spans: Mapping[str, _Spans]) -> Iterator[_Fault]:
    """Stations and interpolation put a minimum above its maximum now and then, but not for long."""
    if TMAX.name not in spans:
        return
    tmax = spans[TMAX.name].values
    for other, slack, cause in ((TMIN, 0, "swapped or the same"), (DEW_POINT, 2, "mixed up")):
        if other.name not in spans:
            continue
        values = spans[other.name].values
        is_inverted = tmax <= (values - slack if slack else values)
        counts = _by_span(np.add, is_inverted.view(np.uint8))
        for place in np.flatnonzero(counts.max(axis=0) > _LONGEST_RUN // 2):
            start, length = longest_run(is_inverted[:, place])
            if length <= _LONGEST_RUN and counts[:, place].max() <= _MOST_INVERTED:
                continue
            if length <= _LONGEST_RUN:
                start = int(np.argmax(counts[:, place] > _MOST_INVERTED)) * _SPAN
                start += int(np.argmax(is_inverted[start:, place]))
            problem = (
                f"and most days after it is not above {other.name}. They are {cause} there; "
                f"check the data, and weather.tmax, {other.name} and names."
            )
            yield _Fault(TMAX, start, place, problem)


def _other_unit(spans: _Spans, dates: np.ndarray) -> Iterator[_Fault]:
    """A span far from the same season of other years, which another unit would explain."""
    new_years = np.flatnonzero(dates % 10000 == dates[0] % 10000)
    alike = np.arange(366 // _SPAN + 1)[:, None] + (new_years + _SPAN // 2) // _SPAN  # season, year
    is_real = alike < len(spans.low)
    alike = alike * is_real
    levels = np.where(is_real[..., None], (spans.low + spans.high)[alike] / 2, np.nan)
    spread = np.fmax.reduce(levels, axis=1) - np.fmin.reduce(levels, axis=1)
    season, place = np.nonzero(spread > _FAR_FROM_NORMAL)

    level, where = levels[season, :, place], (alike[season], place[:, None])
    middle = ((~np.isnan(level)).sum(axis=1, keepdims=True) - 1) // 2
    normal = np.take_along_axis(np.sort(level), middle, axis=1)
    reach = (spans.high[where] - spans.low[where]) / 2
    is_far = np.abs(level - normal) > np.maximum(_FAR_FROM_NORMAL, reach + _NEAR_NORMAL)
    for cause, mend in _MISREADINGS.items():
        for i, year in np.argwhere(is_far & (np.abs(mend(level) - normal) < _NEAR_NORMAL)):
            problem = (
                f"and the days after it is about {level[i, year]:.0f} °C, against "
                f"{normal[i, 0]:.0f} °C in other years, as with {cause}. Give all in one unit."
            )
            yield _Fault(spans.variable, alike[season[i], year] * _SPAN, place[i], problem)


def _no_rain(spans: _Spans) -> Iterator[_Fault]:
    """A year without rain, at a place where it rains in nearly every other span."""
    is_dry, is_wet = spans.high < 1, spans.high >= 1
    if not is_wet.any() and len(np.unique(spans.high[spans.high > 0])) > 20:
        is_most = spans.high == np.nanmax(spans.high)
        problem = ", the most of any day there. If these are metres, set weather.rain_units: m."
        yield from spans.fault(is_most & (spans.high < 0.5), spans.high, problem)
    year = 365 // _SPAN - 1
    for place in np.flatnonzero(is_dry.sum(axis=0) >= year):
        start, length = longest_run(is_dry[:, place])
        wet = is_wet[:, place].sum()
        if length >= year and wet > max(year / 2, 4 * (is_dry[:, place].sum() - length)):
            problem = (
                f"and for about {length * _SPAN:,} days stays below 1 mm, at a place where it "
                "often rains. Give all in one unit, and make gaps empty or NaN."
            )
            yield _Fault(RAIN, start * _SPAN, place, problem)
