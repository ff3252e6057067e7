"""Refuse values that are not weather, for each place and stretch of time.

Most checks look at the lowest and highest value of each span of 16 days, so that the days
themselves are read only a few times.
"""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from heatwave_econ.core.climatology import RainClimate, TemperatureClimate
from heatwave_econ.core.days import longest_run
from heatwave_econ.core.units import MISREADINGS
from heatwave_econ.core.variables import DEW_POINT, RAIN, TMAX, TMIN, Variable

_SPAN = 16
_SPANS_A_YEAR = 23
_MOST_INVERTED_DAYS = 9
_LONGEST_RUN_DAYS = 9
_LONGEST_STUCK_DAYS = 31  # Any longer run holds a whole span.
_COLDEST_OFF_THE_ICE = -70.0  # The mark -99 °F lies below this.
_FAR_FROM_NORMAL, _NEAR_NORMAL = 22.0, 6.0  # These are in °C, over a span.
# These are 0 in either scale, and other marks of a gap that could pass for a temperature.
_MARKS_DEGC = np.array([0, -9.9, -9.99, *((np.array([0, 99.9, 99.99, -9.9, -9.99]) - 32) / 1.8)])
_MARKS_MM = np.array([999, 999.9, 999.99], np.float32)
_IF_A_GAP = "If it marks a gap, make it empty or NaN."


class Remedies(NamedTuple):
    """These name, in messages, what the user can change: settings, or attributes and keywords."""

    units: str
    rain_units: str
    annual_rain: str
    names: str
    max_missing_days: str

    def set_unit(self, variable: Variable) -> str:
        if variable == RAIN:
            return f"Set {self.rain_units}, such as mm, m, in or 0.1mm."
        return f"Set {self.units} to K, C, F, or 0.1C for tenths of °C."


class Fault(NamedTuple):
    variable: Variable
    day: int | np.integer
    place: int | np.integer
    problem: str


class Spans(NamedTuple):
    """This holds one variable as `[day, place]`, and its extremes as `[span, place]`."""

    variable: Variable
    values: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, variable: Variable, values: np.ndarray) -> Self:
        return cls(variable, values, _by_span(np.fmin, values), _by_span(np.fmax, values))

    def climate(self) -> TemperatureClimate | RainClimate:
        """Summarise each place that has about a year of data."""
        is_known = ~np.isnan(self.low)
        n_spans = is_known.sum(axis=0)
        count = np.where(n_spans >= _SPANS_A_YEAR, n_spans, np.nan)

        def mean(by_span: np.ndarray) -> np.ndarray:
            known = by_span if is_known.all() else np.where(is_known, by_span, 0)
            return np.ones(len(known), known.dtype) @ known / count

        if self.variable != RAIN:
            level = (self.low + self.high) / 2
            usual = mean(level)
            amplitude = np.sqrt(2 * mean((level - usual.astype(level.dtype)) ** 2))
            swing = mean(self.high - self.low)
            return TemperatureClimate(usual - amplitude, usual + amplitude, swing)
        n_days = np.where(np.isnan(count), np.nan, (~np.isnan(self.values)).sum(axis=0))
        maxima = np.fmax.reduceat(self.high, np.arange(0, len(self.high), _SPANS_A_YEAR))
        n_years = (~np.isnan(maxima)).sum(axis=0).clip(min=1)
        annual = 365.25 * np.fmax(self.values, 0).sum(axis=0) / n_days
        return RainClimate(annual, np.nansum(maxima, axis=0) / n_years)

    def fault(self, is_bad: np.ndarray, extreme: np.ndarray, problem: str) -> Iterator[Fault]:
        """Blame the day on which the first bad span has its `extreme`."""
        if is_bad.any():
            span, place = np.argwhere(is_bad)[0]
            value = extreme[span, place]
            day = span * _SPAN + np.argmax(self.values[span * _SPAN :, place] == value)
            said = f"comes to {value:.6g} {self.variable.unit}{problem}"
            yield Fault(self.variable, day, place, said)


def varies(spans: Mapping[str, Spans]) -> bool:
    """Tell whether some places' weather changes from day to day, as real weather does."""
    temperatures = [each for each in spans.values() if each.variable != RAIN]
    return any(map(_varies, temperatures or spans.values()))


def faults_in(
    spans: Mapping[str, Spans], dates: np.ndarray, remedies: Remedies, *, is_real: bool
) -> Iterator[Fault]:
    """Yield the faults of some places' weather on consecutive `dates`, the plainest first.

    Only real weather is searched for values that stick and for stretches in another unit.
    """
    real = [each for each in spans.values() if is_real and each.variable != RAIN]
    for each in spans.values():
        yield from _impossible(each, remedies)
    for each in real:
        yield from chain(_marks(each), _blank_days(each), _stuck(each))
    yield from _inversions(spans, remedies)
    for each in real:
        yield from _other_unit(each, dates)
    if rain := spans.get(RAIN.name):
        yield from _no_rain(rain, remedies)
        if is_real and _varies(rain):
            yield from _stuck(rain)


def _by_span(reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
    result = values[::_SPAN].copy()
    for offset in range(1, min(_SPAN, len(values))):
        days = values[offset::_SPAN]
        reduce(result[: len(days)], days, out=result[: len(days)])
    return result


def _varies(spans: Spans) -> bool:
    """Tell whether, at the liveliest place, most days that are not 0 differ from the day before."""
    days = spans.values[:, np.argmax((spans.high > spans.low).sum(axis=0))].copy()
    steps = np.abs(np.diff(days))
    moves = np.count_nonzero(steps > 0)
    return bool(moves > 30 and moves > np.count_nonzero((steps == 0) & (days[1:] != 0)))


def _impossible(spans: Spans, remedies: Remedies) -> Iterator[Fault]:
    lowest, highest = spans.variable.plausible
    setting = remedies.rain_units if spans.variable == RAIN else remedies.units
    remedy = f". Set {setting} if the unit is wrong. {_IF_A_GAP}"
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


def _marks(spans: Spans) -> Iterator[Fault]:
    """Find a mark of missing data on many days in a row."""
    values, half = spans.values, _LONGEST_RUN_DAYS // 2 + 1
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
            if length > _LONGEST_RUN_DAYS * (2 if is_thaw else 1):
                stuck = f"stays at {mark:.4g} °C ({mark * 1.8 + 32:.4g} °F) for {length:,} days"
                yield Fault(spans.variable, start, lane, f"{stuck}. {_IF_A_GAP}")


def _stuck(spans: Spans) -> Iterator[Fault]:
    """Find one value on every day of more than a month, whatever gaps lie between them."""
    is_flat = spans.low == spans.high
    if spans.variable == RAIN:
        is_flat &= spans.low > 0
    # The last span may be a day long, and so long a run also fills an earlier one.
    for place in np.flatnonzero(is_flat[:-1].any(axis=0)):
        days = np.flatnonzero(~np.isnan(spans.values[:, place]))
        series = spans.values[days, place]
        is_repeat = series[1:] == series[:-1]
        if spans.variable == RAIN:
            is_repeat &= series[1:] > 0
        start, repeats = longest_run(is_repeat)
        if repeats + 1 > _LONGEST_STUCK_DAYS:
            stuck = f"stays at {series[start]:.4g} {spans.variable.unit} for {repeats + 1:,} days"
            yield Fault(spans.variable, days[start], place, f"{stuck}. {_IF_A_GAP}")


def _blank_days(spans: Spans) -> Iterator[Fault]:
    """Find a day of exactly 0 everywhere, between days that are nowhere near it."""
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
            yield Fault(spans.variable, day, lane, problem)


def _inversions(spans: Mapping[str, Spans], remedies: Remedies) -> Iterator[Fault]:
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
        for place in np.flatnonzero(counts.max(axis=0) > _LONGEST_RUN_DAYS // 2):
            start, length = longest_run(is_inverted[:, place])
            if length <= _LONGEST_RUN_DAYS and counts[:, place].max() <= _MOST_INVERTED_DAYS:
                continue
            if length <= _LONGEST_RUN_DAYS:
                start = int(np.argmax(counts[:, place] > _MOST_INVERTED_DAYS)) * _SPAN
                start += int(np.argmax(is_inverted[start:, place]))
            problem = (
                f"and most days after it is not above {other.name}. They are {cause} there; "
                f"check the data, and {remedies.names.format(other=other.name)}."
            )
            yield Fault(TMAX, start, place, problem)


def _other_unit(spans: Spans, dates: np.ndarray) -> Iterator[Fault]:
    """Find a span far from the same season of other years, which another unit would explain."""
    new_years = np.flatnonzero(dates % 10000 == dates[0] % 10000)
    # This holds the span of each season (rows) in each year (columns).
    alike = np.arange(366 // _SPAN + 1)[:, None] + (new_years + _SPAN // 2) // _SPAN
    is_real = alike < len(spans.low)
    alike = alike * is_real
    levels = ((spans.low + spans.high) / 2).take(alike, axis=0)
    levels[~is_real] = np.nan
    spread = np.fmax.reduce(levels, axis=1) - np.fmin.reduce(levels, axis=1)
    season, place = np.nonzero(spread > _FAR_FROM_NORMAL)

    level, where = levels[season, :, place], (alike[season], place[:, None])
    middle = ((~np.isnan(level)).sum(axis=1, keepdims=True) - 1) // 2
    normal = np.take_along_axis(np.sort(level), middle, axis=1)
    reach = (spans.high[where] - spans.low[where]) / 2
    is_far = np.abs(level - normal) > np.maximum(_FAR_FROM_NORMAL, reach + _NEAR_NORMAL)
    for cause, mend in MISREADINGS.items():
        for i, year in np.argwhere(is_far & (np.abs(mend(level) - normal) < _NEAR_NORMAL)):
            problem = (
                f"and the days after it is about {level[i, year]:.0f} °C, against "
                f"{normal[i, 0]:.0f} °C in other years, as with {cause}. Give all in one unit."
            )
            yield Fault(spans.variable, alike[season[i], year] * _SPAN, place[i], problem)


def _no_rain(spans: Spans, remedies: Remedies) -> Iterator[Fault]:
    """Find a year without rain at a place where it rains in nearly every other span."""
    is_dry, is_wet = spans.high < 1, spans.high >= 1
    if not is_wet.any() and len(np.unique(spans.high[spans.high > 0])) > 20:
        is_most = spans.high == np.nanmax(spans.high)
        problem = (
            f", the most of any day there. If these are metres, set {remedies.rain_units} to m."
        )
        yield from spans.fault(is_most & (spans.high < 0.5), spans.high, problem)
    year = 365 // _SPAN - 1
    for place in np.flatnonzero(is_dry.sum(axis=0) >= year):
        start, length = longest_run(is_dry[:, place])
        wet, dry = int(is_wet[:, place].sum()), int(is_dry[:, place].sum())
        if length >= year and wet > max(year / 2, 4 * (dry - length)):
            problem = (
                f"and for about {length * _SPAN:,} days stays below 1 mm, at a place where it "
                "often rains. Give all in one unit, and make gaps empty or NaN."
            )
            yield Fault(RAIN, start * _SPAN, place, problem)
