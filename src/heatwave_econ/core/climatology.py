"""Check the climates of all places together, for faults that no one series can show."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heatwave_econ.core.units import MISREADINGS

_APART_DEGC = 10.0  # Real summers leave no gap this wide between one place and all the others.
_ALIKE_DEGC, _ALIKE_RATIO = 4.0, 1.35
_PLACES_COMPARED = 25
_WETTEST_YEAR_MM, _WETTEST_DAY_MM = 4000.0, 250.0
_FAINT_YEAR_MM, _FAINT_DAY_MM = 150.0, 6.0
_NO_DESERT_MM = 100.0


class TemperatureClimate(NamedTuple):
    """Each array holds one value for each place in °C, or NaN if the place has under a year."""

    winter: np.ndarray
    summer: np.ndarray
    swing: np.ndarray
    """This is the mean range of the days within about two weeks."""


class RainClimate(NamedTuple):
    """Each array holds one value for each place in mm, or NaN if the place has under a year."""

    annual: np.ndarray
    wettest_day: np.ndarray
    """This is the mean of the annual maxima."""


def places_in_another_unit(climate: TemperatureClimate) -> Iterator[tuple[int, str]]:
    """Yield a place and its fault, for each set of places that seems to be in another unit.

    Such places lie far from all others, and once converted between °C and °F they have the
    winters, summers and swings of one of those. A real mountain's swings are not 1.8 times smaller.
    """
    known = np.flatnonzero(np.isfinite(climate.summer))
    order = known[np.argsort(climate.summer[known])]
    breaks = np.flatnonzero(np.diff(climate.summer[order]) > _APART_DEGC) + 1
    *minorities, majority = sorted(np.split(order, breaks), key=len)
    winter, summer, swing = (values[majority] for values in climate)
    for places in minorities:
        tried = places[:: -(-len(places) // _PLACES_COMPARED), None]
        for cause, convert in MISREADINGS.items():
            own_swing = convert(climate.swing[tried]) - convert(np.zeros(1))
            is_alike = (
                (np.abs(convert(climate.winter[tried]) - winter) < _ALIKE_DEGC)
                & (np.abs(convert(climate.summer[tried]) - summer) < _ALIKE_DEGC)
                & (own_swing < swing * _ALIKE_RATIO)
                & (swing < own_swing * _ALIKE_RATIO)
            )
            if is_alike.any(axis=1).mean() > 0.5:
                place = int(places.min())
                others = f" ({len(places) - 1:,} more like it)" if len(places) > 1 else ""
                yield (
                    place,
                    f"has summers of about {climate.summer[place]:.0f} °C{others}, against "
                    f"{np.median(summer):.0f} °C elsewhere, as with {cause}. Give all in one unit.",
                )


def places_without_rain(climate: RainClimate) -> Iterator[tuple[int, str]]:
    """Yield a place at which it never rains, and its fault, if no other place is a desert."""
    others = climate.annual[climate.annual > 0]
    if len(others) and others.min() > _NO_DESERT_MM:
        for place in np.flatnonzero(climate.annual == 0).tolist():
            driest = f"the next driest place has {_mm(others.min())} a year"
            yield place, f"is always 0, and {driest}. If it marks a gap, make it empty or NaN."


def doubt_about_rain(climate: RainClimate, stated_annual_mm: float | None) -> str | None:
    """Say why the median place's rain is not credible, if it is not.

    The wettest places on Earth look like a fault too, so the user may state the true amount.
    """
    known = np.isfinite(climate.annual)
    if not known.any():
        return None
    annual, wettest_day = (float(np.median(values[known])) for values in climate)
    found = (
        f"comes to {_mm(annual)} a year at the median place, and {_mm(wettest_day)} on a year's "
        "wettest day"
    )
    if stated_annual_mm is not None:
        is_near = stated_annual_mm / 2 <= annual <= stated_annual_mm * 2
        return None if is_near else f"{found}, far from the {_mm(stated_annual_mm)} stated"
    if annual > _WETTEST_YEAR_MM or wettest_day > _WETTEST_DAY_MM:
        return f"{found}, as with tenths of a millimetre, or running totals that were summed"
    # A desert's little rain falls on a few days, whereas this is spread as a humid climate's is.
    if annual < _FAINT_YEAR_MM and wettest_day < min(_FAINT_DAY_MM, annual / 5):
        return f"{found}, as with inches, or a day's mean of hourly amounts (mm/h or m/h)"
    return None


def _mm(amount: float) -> str:
    return f"{amount:,.0f} mm" if amount >= 10 else f"{amount:.2g} mm"
