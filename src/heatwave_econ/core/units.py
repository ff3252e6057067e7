"""Recognise the units that weather comes in, and convert them to °C and mm."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from heatwave_econ.core.variables import RAIN, Variable

ZERO_DEGC = 273.15
MISREADINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "°F taken for °C": lambda degc: (degc - 32) / 1.8,
    "°C taken for °F": lambda degc: degc * 1.8 + 32,
}
"""Each function mends stored temperatures that were read in the wrong scale."""

# Hardly any climate is hotter than this, in °C, on a tenth of its days.
_HOTTEST_DECILE = {"tmax": 46.0, "tmean": 38.0, "tmin": 31.0, "dew_point": 28.0}
_TEMPERATURE = {
    **{"k": "K", "kelvin": "K", "kelvins": "K", "f": "F", "fahrenheit": "F"},
    **{"c": "C", "celsius": "C", "celcius": "C", "centigrade": "C", "01c": "0.1C"},
}
_MM_IN = {"mm": 1.0, "0.1mm": 0.1, "cm": 10.0, "m": 1000.0, "in": 25.4}
_LENGTHS = {
    "mm": r"mm|millimet(?:er|re)s?|kgm2|kgm²|lm2",
    "0.1mm": "01mm",
    "cm": "cm",
    "m": r"m|met(?:er|re)s?|mofwaterequivalent",
    "in": r"in|inch|inches",
}
_PERIODS = {"": "", "/s": "s|sec|second", "/h": "h|hr|hour", "/d": "d|day"}
_IN_AN_HOUR = {"s": 3600, "h": 1, "d": 1 / 24}


class Guess(NamedTuple):
    unit: str
    doubt: str | None = None
    """This says why the values may as well be in another unit, if they may."""


def unit_named(text: str, variable: Variable) -> str | None:
    """Return the unit that a label means, if `variable` can be in it.

    >>> from heatwave_econ.core.variables import TMAX
    >>> [unit_named(text, TMAX) for text in ("degC", "°F", "degrees_Celsius", "K", "mm")]
    ['C', 'F', 'C', 'K', None]
    >>> [unit_named(text, RAIN) for text in ("kg m-2 s-1", "mm/day", "inches", "m", "K")]
    ['mm/s', 'mm/d', 'in', 'm', None]
    """
    text = re.sub(r"degrees?|deg|[\W_º]", "", text.lower())
    if variable != RAIN:
        return _TEMPERATURE.get(text)
    for length, spelt in _LENGTHS.items():
        for period, per in _PERIODS.items():
            if re.fullmatch(f"(?:{spelt})(?:per)?(?:{per})1?", text):
                return length + period
    return None


def guess_rain_unit(values: np.ndarray) -> Guess:
    """Judge whether a sample of daily rain from all seasons is in millimetres."""
    values = values[np.isfinite(values) & (values >= 0)]
    wet = values[values > 0]
    if not wet.size:
        return Guess("mm", "it has no wet day for the places and years studied")
    heavy, annual = np.quantile(wet, 0.99), 365 * np.minimum(values, np.quantile(wet, 0.999)).mean()
    # Inches and centimetres come to little though it often rains, and tenths come to too much.
    is_small = heavy < 5 or (annual < 200 and wet.size > values.size / 5)
    is_large = annual > 3000 or heavy > (60 if (wet % 1 == 0).all() else 120)
    if is_small or is_large:
        found = f"about {heavy:.3g} on a heavy day and {annual:,.0f} a year"
        return Guess("mm", f"its values, {found}, do not look like millimetres")
    return Guess("mm")


def guess_temperature_unit(samples: Mapping[str, np.ndarray]) -> Guess:
    """Find the one unit of several temperatures, from a sample of each in all seasons."""
    guesses = [_guess_scale(values, _HOTTEST_DECILE[name]) for name, values in samples.items()]
    if len({guess.unit for guess in guesses}) > 1:
        doubtful = next((guess for guess in guesses if guess.doubt), None)
        return doubtful or Guess(guesses[0].unit, "they do not look as if they were in one unit")
    # Highs that can only be °F settle the lows beside them.
    return min(guesses, key=lambda guess: guess.doubt is not None)


def _guess_scale(values: np.ndarray, hottest: float) -> Guess:
    values = values[np.isfinite(values)]
    if not values.size:
        return Guess("C", "it has no values for the places and years studied")
    # Marks of missing data must not sway the guess; they are refused later, with their place.
    weather = values[(np.abs(values) < 900) & (values != 0) & ((values > -99) | (values < -100))]
    cool, warm = np.quantile(weather if weather.size else values, [0.1, 0.9])
    mostly = f"its values, mostly {cool:.4g} to {warm:.4g},"
    tenths = Guess("0.1C", f"{mostly} may be tenths of a degree")
    if warm > 130:
        is_whole = (weather % 1 == 0).all() and cool < warm
        return tenths if cool < 180 or warm > 335 or is_whole else Guess("K")
    if warm > 50:
        return tenths if (warm - 32) / 1.8 > hottest + 4 or warm - cool > 115 else Guess("F")
    # No place with summers this hot in °C has winters so much colder.
    if warm > hottest or (warm > hottest - 8 and warm - cool > 45):
        return Guess("F", f"{mostly} may be °F in a cold place or °C in a hot one")
    return Guess("C")


def to_stored(
    values: np.ndarray, unit: str, hours: float = 24, *, reuse: bool = False
) -> np.ndarray:
    """Convert to 32-bit °C, or to mm over steps of `hours`. `reuse` lets it overwrite `values`."""
    length, _, period = unit.partition("/")
    if unit == "K":
        # This is exact for float32 kelvin, so that no two days change order.
        values = np.subtract(values, np.float32(ZERO_DEGC), out=values if reuse else None)
    elif unit == "F":
        values = (values.astype(np.float64) - 32) / 1.8
    elif unit == "0.1C":
        values = values / 10
    elif unit != "C":
        mm = values * (_MM_IN[length] * (_IN_AN_HOUR[period] * hours if period else 1))
        # Packing and differencing leave dry steps slightly below zero.
        values = np.where((mm < 0) & (mm > -0.1), 0, mm)
    return values.astype(np.float32, copy=False)
