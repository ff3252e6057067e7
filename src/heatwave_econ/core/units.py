"""The units that weather comes in, and their conversion to those in which it is stored."""

import re

import numpy as np

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.variables import RAIN, Variable

ZERO_DEGC = 273.15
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


def unit_named(text: str, variable: Variable) -> str | None:
    """The unit that a label means, if `variable` can be in it.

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


def likely_unit(values: np.ndarray, variable: Variable, source: str) -> str:
    """The unit of a sample spread over the seasons, for data that names none."""
    values = values[np.isfinite(values)]
    if not values.size:
        raise InputError(f"{source} holds no {variable.words} for the places and years studied.")
    if variable == RAIN:
        wet = values[values > 0]
        # Inches and metres are far smaller, and tenths of a millimetre are whole and far larger.
        heavy = np.quantile(wet, 0.99) if wet.size else 0
        if heavy < 5 or (heavy > 120 and (wet % 1 == 0).all()):
            raise InputError(
                f"{source} names no unit of rain, and its heavy days, about {heavy:.3g}, do not "
                "look like millimetres. Set weather.rain_units, such as mm, m, in or 0.1mm."
            )
        return "mm"
    # Marks of missing data must not sway the guess; they are refused later, with their place.
    weather = values[(np.abs(values) < 900) & (values != 0) & ((values > -99) | (values < -100))]
    cool, warm = np.quantile(weather if weather.size else values, [0.1, 0.9])
    is_whole = (weather % 1 == 0).all() and cool < warm
    if warm > 130 and (cool < 180 or warm > 335 or is_whole):
        raise InputError(
            f"{source} names no unit, and its values, mostly {cool:g} to {warm:g}, may be tenths "
            "of a degree. Set weather.units: K, C, F, or 0.1C for tenths of °C."
        )
    return "K" if warm > 130 else "F" if warm > 50 else "C"


def to_stored(
    values: np.ndarray, unit: str, hours: float = 24, *, reuse: bool = False
) -> np.ndarray:
    """32-bit °C, or mm over steps of `hours`. With `reuse`, `values` may be overwritten."""
    length, _, period = unit.partition("/")
    if unit == "K":
        # Exact for float32 kelvin, so that no two days change order.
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
