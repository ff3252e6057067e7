"""Interpolate a climate model's features between even warmings, which all the models share."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from itertools import permutations

import numpy as np

from heatwave_econ.config.index_kinds import MeanOrTotal
from heatwave_econ.core.time import Time
from heatwave_econ.sections.warming.warmer_weather import Changes, WarmerWeather

_UNEVEN = 0.1
"""A region's warming counts as even while its standard deviation over the region's places stays
under this share of its mean, or of 1 °C if that is more."""


class Interpolation:
    """This stands in for `WarmerWeather.measured`, and measures each whole degree only once."""

    def __init__(self, weather: WarmerWeather) -> None:
        self._weather = weather

    def departure(self, changes: Changes) -> np.ndarray:
        """Interpolate each region at its own warming.

        What no even warming can stand for is measured directly: variables that warm differently,
        months that do unless the features are sums over days, and a region that warms unevenly.
        """
        weather, by_variable = self._weather, np.array(list(changes.values()))
        change = by_variable.mean(axis=0)
        is_seasonal = np.ptp(change, axis=0).any()
        is_shared = weather.quantities == {"tmean"} or not np.ptp(by_variable, axis=0).any()
        if not is_shared or (is_seasonal and not self._is_additive):
            return weather.measured(changes)

        degrees = weather.by_region(change)
        counted = [month - 1 for month in self._months] if is_seasonal else slice(None)
        overall = degrees[counted].mean(axis=0)
        found = _cubic(weather.even, overall)
        found[1] = found[1].clip(0, 1)
        if is_seasonal:
            # Each month's part of the sum moves from the season's warming to the month's own.
            for month, (features, _) in self._months.items():
                part = partial(self._in_month, month)
                found[0, features] += _cubic(part, degrees[month - 1]) - _cubic(part, overall)

        variance = (weather.by_region(change**2) - degrees**2).mean(axis=0)
        uneven = np.flatnonzero(variance > (_UNEVEN * np.maximum(abs(overall), 1)) ** 2)
        if len(uneven):
            found[..., uneven] = weather.measured(changes, uneven)
        return found

    @property
    def _is_additive(self) -> bool:
        """Tell whether each feature is a sum over its own year's months.

        Spells and powers of a mean are no sums, and a winter's December is of the year before.
        A finer study keeps its seasons apart, and so has no sum to correct.
        """
        measures = self._weather.measures
        return measures.time is Time.YEAR and all(
            index
            and not isinstance(index, MeanOrTotal)
            and not measures.season_of(index).crosses_new_year
            for index in map(measures.indices.get, self._weather.catalogue.groups)
        )

    def _in_month(self, month: int, degrees: float) -> np.ndarray:
        return self._monthly.even(degrees)[0, self._months[month][1]]

    @cached_property
    def _months(self) -> dict[int, tuple[list[int], list[int]]]:
        """Give each month the positions of the features that count it, and those of their parts."""
        parts = {name: position for position, name in enumerate(self._monthly.catalogue.names)}
        months: dict[int, tuple[list[int], list[int]]] = {}
        for position, feature in enumerate(self._weather.catalogue.features):
            for month in range(1, 13):
                if (name := _of_month(feature.name, month)) in parts:
                    own, of_parts = months.setdefault(month, ([], []))
                    own.append(position)
                    of_parts.append(parts[name])
        return months

    @cached_property
    def _monthly(self) -> WarmerWeather:
        """Measure each index apart in each month of its season."""
        measures, catalogue = self._weather.measures, self._weather.catalogue
        seasons, indices, names = {}, {}, []
        for group in catalogue.groups:
            index = measures.indices[group]
            season = measures.season_of(index)
            for month in range(season.first, season.last + 1):
                seasons[str(month)] = month, month
                indices[_of_month(group, month)] = index.changed(season=str(month))
                names += [_of_month(feature.name, month) for feature in catalogue.members(group)]
        by_month = measures.changed(seasons=measures.seasons | seasons, indices=indices)
        return replace(self._weather, measures=by_month, features=names)


def _of_month(name: str, month: int) -> str:
    """Name a month's part. A feature's name starts with its index's, so one prefix serves both."""
    return f"{month}:{name}"


def _cubic(at_degrees: Callable[[float], np.ndarray], degrees: np.ndarray) -> np.ndarray:
    """Interpolate each region, on the last axis, through the four whole degrees around its own.

    A warming under 1 °C takes those from 0 to 3, so that no cooling is measured for it.

    >>> _cubic(lambda d: np.full(3, d**3), np.array([-0.5, 0.5, 4])).round(9).tolist()
    [-0.125, 0.125, 64.0]
    """
    below = np.floor(degrees).astype(int)
    nodes = np.where(below == 0, 0, below - 1) + np.arange(4)[:, None]
    weights = np.ones(nodes.shape)
    for own, other in permutations(range(4), 2):  # These are Lagrange's polynomials.
        weights[own] *= (degrees - nodes[other]) / (own - other)
    terms = (
        at_degrees(node) * (weights * (nodes == node)).sum(axis=0)
        for node in np.unique(nodes).tolist()
    )
    return np.asarray(sum(terms))
