"""Interpolate a climate model's features between even warmings, which all the models share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import permutations
from typing import NamedTuple

import numpy as np

from heatwave_econ.config.index_kinds import MeanOrTotal
from heatwave_econ.core.time import Time
from heatwave_econ.measures.warmings import Changes
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather

_UNEVEN = 0.1
"""A region's warming counts as even while its standard deviation over the region's places stays
under this share of its mean, or of 1 °C if that is more."""


class _Regional(NamedTuple):
    """This is one warming, averaged over each region."""

    overall: np.ndarray
    by_month: np.ndarray | None
    """This is `[month, region]`, or None if all months warm alike."""
    uneven: np.ndarray
    """The regions at these positions warm unevenly."""


class Interpolation:
    """This stands in for `WarmerWeather.measured`, and measures each whole degree only once."""

    def __init__(self, weather: WarmerWeather) -> None:
        self._weather = weather

    def measured(self, warmings: Sequence[Changes]) -> list[np.ndarray]:
        """Interpolate each region at its own warming.

        What no even warming can stand for is measured directly: variables that warm differently,
        months that do unless the features are sums over days, and a region that warms unevenly.
        """
        weather = self._weather
        regional = {k: own for k, one in enumerate(warmings) if (own := self._regional(one))}
        weather.expect(_whole_degrees([own.overall for own in regional.values()]))
        if seasonal := [own.by_month for own in regional.values() if own.by_month is not None]:
            counted = [month - 1 for month in self._months]
            self._monthly.expect(_whole_degrees([degrees[counted] for degrees in seasonal]))
        direct = [k for k in range(len(warmings)) if k not in regional]
        found = dict(zip(direct, weather.measured([warmings[k] for k in direct]), strict=True))
        found |= {k: self._interpolated(own) for k, own in regional.items()}

        if uneven := {k: own.uneven for k, own in regional.items() if len(own.uneven)}:
            regions = np.unique(np.concatenate(list(uneven.values())))
            exact = weather.measured([warmings[k] for k in uneven], regions)
            for (k, at), values in zip(uneven.items(), exact, strict=True):
                found[k][..., at] = values.take(np.searchsorted(regions, at), axis=-1)
        return [found[k] for k in range(len(warmings))]

    def _regional(self, changes: Changes) -> _Regional | None:
        """Average a warming over each region, if even warmings can stand for it."""
        weather, by_variable = self._weather, np.array(list(changes.values()))
        change = by_variable.mean(axis=0)
        is_seasonal = np.ptp(change, axis=0).any()
        is_shared = weather.quantities == {"tmean"} or not np.ptp(by_variable, axis=0).any()
        if not is_shared or (is_seasonal and not self._is_additive):
            return None
        degrees = weather.by_region(change)
        counted = [month - 1 for month in self._months] if is_seasonal else slice(None)
        overall = degrees[counted].mean(axis=0)
        variance = (weather.by_region(change**2) - degrees**2).mean(axis=0)
        uneven = np.flatnonzero(variance > (_UNEVEN * np.maximum(abs(overall), 1)) ** 2)
        return _Regional(overall, degrees if is_seasonal else None, uneven)

    def _interpolated(self, warming: _Regional) -> np.ndarray:
        found = _cubic(self._weather.even, warming.overall)
        found[1] = found[1].clip(0, 1)
        if warming.by_month is not None:
            # Each month's part of the sum moves from the season's warming to the month's own.
            for month, (features, _) in self._months.items():
                part, own = partial(self._in_month, month), warming.by_month[month - 1]
                found[0, features] += _cubic(part, own) - _cubic(part, warming.overall)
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


def _nodes(degrees: np.ndarray) -> np.ndarray:
    """Give the four whole degrees around each warming, as `[node, warming]`.

    One under 1 °C takes those from 0 to 3, so that no cooling is measured for it.
    """
    below = np.floor(degrees).astype(int)
    return np.asarray(np.where(below == 0, 0, below - 1) + np.arange(4)[:, None])


def _whole_degrees(warmings: list[np.ndarray]) -> list[int]:
    """List the even warmings that it takes to interpolate at all of these degrees."""
    return sorted({int(node) for own in warmings for node in _nodes(np.unique(own // 1)).flat})


def _cubic(at_degrees: Callable[[float], np.ndarray], degrees: np.ndarray) -> np.ndarray:
    """Interpolate each region, on the last axis, through the four whole degrees around its own.

    >>> _cubic(lambda d: np.full(3, d**3), np.array([-0.5, 0.5, 4])).round(9).tolist()
    [-0.125, 0.125, 64.0]
    """
    nodes = _nodes(degrees)
    weights = np.ones(nodes.shape)
    for own, other in permutations(range(4), 2):  # These are Lagrange's polynomials.
        weights[own] *= (degrees - nodes[other]) / (own - other)
    terms = (
        at_degrees(node) * (weights * (nodes == node)).sum(axis=0)
        for node in np.unique(nodes).tolist()
    )
    return np.asarray(sum(terms))
