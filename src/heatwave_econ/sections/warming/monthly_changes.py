"""Read a user's grid of changes in temperature, by calendar month."""

from pathlib import Path

import numpy as np

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.overlaps import Grid
from heatwave_econ.core.units import unit_named
from heatwave_econ.core.variables import TMAX, VARIABLES
from heatwave_econ.sources.weather.containers import (
    LATITUDE,
    LONGITUDE,
    Array,
    Container,
    open_container,
)
from heatwave_econ.sources.weather.matching import checked_grid
from heatwave_econ.sources.weather.stamps import DAY, date_of, read_stamps

MAX_CELLS = 50_000_000
PLAUSIBLE_DEGC = (-15, 30)
_LIKE_WEATHER_DEGC = 15
"""No model warms a usual place's most changed month by more than this."""
_MARKS = np.array([9, 9.9, 9.99, 9.999, 99, 99.9, 99.99, 999, 999.9, 9999])
"""Files often mark a gap with one of these numbers, of either sign."""
_APART = 3
"""A mark lies further than this from every other value of its map."""
_DEGC_IN = {"K": 1, "C": 1, "F": 1 / 1.8, "0.1C": 0.1}


def read_changes(
    path: Path, variables: list[str], latitude: np.ndarray, longitude: np.ndarray
) -> dict[str, np.ndarray]:
    """Read `[month, point]` in °C for each variable, from its own array or the general one."""
    with open_container(path) as container:
        sources = {variable: _arrays_for(container, variable) for variable in variables}
        arrays = {array.name: array for found in sources.values() for array in found}
        read = {n: _at_points(container, a, latitude, longitude) for n, a in arrays.items()}
    return {v: np.mean([read[a.name] for a in found], axis=0) for v, found in sources.items()}


def _arrays_for(container: Container, variable: str) -> list[Array]:
    """Find the arrays whose mean is the variable's change."""
    named: dict[str | None, list[Array]] = {}
    for name in container.data_names:
        if not name.lower().endswith(("bnds", "bounds")):
            own = (v.name for v in VARIABLES.values() if name.lower() in v.usual_names)
            named.setdefault(next(own, None), []).append(container.arrays[name])
    unnamed = named.get(None, [])
    if len(unnamed) < sum(map(len, named.values())):
        # Beside a temperature, a mask or a rainfall must not pass for another temperature.
        unnamed = [array for array in unnamed if unit_named(array.label("units"), TMAX)]
    found = named.get(variable) or named.get("tmean") or unnamed
    if len(found) == 1:
        return found
    if not found and variable in ("dew_point", "tmean"):
        found = named.get("tmax", []) + named.get("tmin", [])
        if found:
            return found
    raise InputError(
        f"{container.path} must hold one change for {VARIABLES[variable].words}; it has "
        f"{some(container.data_names) or 'no grid'}. Keep one variable for all temperatures, or "
        "name them tmax and tmin."
    )


def _at_points(
    container: Container, array: Array, latitude: np.ndarray, longitude: np.ndarray
) -> np.ndarray:
    where, label = f"{array.path}: {array.name}", array.label("units")
    if label.strip() and unit_named(label, TMAX) is None:
        raise InputError(f"{where} is in {label!r}. Give changes of temperature, in K, °C or °F.")
    y, x = (container.axis(array, names) for names in (LATITUDE, LONGITUDE))
    if y.dims == x.dims:
        raise InputError(f"{where} is at points. Give a grid of latitude and longitude.")
    if y.shape[0] * x.shape[0] > MAX_CELLS:
        raise InputError(f"{where} is over the limit of {MAX_CELLS:,} cells. Coarsen it.")
    array.require_all_chunks()
    grid = checked_grid(y.values(), x.values(), array.path)
    if len(outside := np.flatnonzero((cells := grid.places_at(latitude, longitude)) < 0)):
        place = _place(latitude, longitude, outside)
        raise InputError(f"{where} does not reach {place}. Give a grid that covers the study.")

    changes = np.empty((12, len(cells)))
    for month, steps in enumerate(_months(container, array, {*y.dims, *x.dims})):
        box = {y.dims[0]: slice(None), x.dims[0]: slice(None), **steps}
        values = array.unpack(array.raw(tuple(box.get(dim, 0) for dim in array.dims)))
        is_upright = array.dims.index(y.dims[0]) < array.dims.index(x.dims[0])
        flat = (values if is_upright else values.T).ravel()
        taken = _own_or_adjacent(flat, grid, cells)
        if (is_mark := _undeclared_marks(taken, flat)).any():
            raise InputError(
                f"{where} is {taken[is_mark][0]:.6g} at or next to "
                f"{_place(latitude, longitude, np.flatnonzero(is_mark.any(axis=0)))}. "
                "If that marks a missing value, declare it as _FillValue."
            )
        with np.errstate(invalid="ignore"):
            changes[month] = np.nansum(taken, axis=0) / (~np.isnan(taken)).sum(axis=0)
    changes *= _DEGC_IN[unit_named(label, TMAX) or "C"]

    if len(empty := np.flatnonzero(np.isnan(changes).any(axis=0))):
        month = int(np.isnan(changes[:, empty[0]]).argmax()) + 1
        place = _place(latitude, longitude, empty)
        raise InputError(f"{where} has no value in month {month} at or next to {place}. Fill it.")
    if (usual := np.median(changes.max(axis=0))) > _LIKE_WEATHER_DEGC:
        raise InputError(
            f"{where} reaches {usual:.3g} in a usual place, which looks like a temperature. "
            "Give changes: a future month's mean less that of the study's years."
        )
    is_wild = (changes < PLAUSIBLE_DEGC[0]) | (changes > PLAUSIBLE_DEGC[1])
    if len(wild := np.flatnonzero(is_wild.any(axis=0))):
        value = changes[is_wild[:, wild[0]].argmax(), wild[0]]
        raise InputError(
            f"{where} changes by {value:.4g} °C at {_place(latitude, longitude, wild)}. "
            "If that marks a missing value, declare it as _FillValue."
        )
    return changes


def _months(container: Container, array: Array, spatial: set[str]) -> list[dict[str, int]]:
    """Locate each calendar month on the array's third axis. One map serves for all twelve."""
    sizes = {d: n for d, n in zip(array.dims, array.shape, strict=True) if d not in spatial}
    others = {dim: size for dim, size in sizes.items() if size != 1}
    if not others:
        return [{}] * 12
    if list(others.values()) != [12]:
        raise InputError(
            f"{array.path}: {array.name} has {some(f'{n:,} of {d}' for d, n in others.items())}. "
            "Give twelve months, or one map for the whole year."
        )
    [dim] = others
    axis, months = container.arrays.get(dim), []
    if axis and "since" in axis.label("units"):
        stamps = read_stamps(container, axis)
        months = [date_of(minute // DAY, stamps.calendar) // 100 % 100 for minute in stamps.minutes]
    elif dim.lower().startswith("mon"):
        numbers = axis.values() if axis else np.arange(12)
        months = list(numbers + (numbers.min() == 0))
    if sorted(months) != list(range(1, 13)):
        raise InputError(
            f"{array.path}: its {dim} axis does not give each calendar month once. "
            "Call it month and number it 1 to 12, or give it dates."
        )
    return [{dim: int(step)} for step in np.argsort(months)]


def _own_or_adjacent(flat: np.ndarray, grid: Grid, cells: np.ndarray) -> np.ndarray:
    """Give the values whose mean each point takes, as `[9, point]` with NaN for the rest.

    An empty cell takes the eight around it, since a coarse grid of land misses coasts.
    """
    taken = np.full((9, len(cells)), np.nan)
    taken[0] = flat[cells]
    gaps = np.flatnonzero(np.isnan(taken[0]))
    (latitude, longitude), (height, width) = grid.centres(cells[gaps]), grid.cell_degrees
    north, east = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    near = grid.places_at(latitude + north * height, longitude + east * width)
    taken[:, gaps] = np.where(near < 0, np.nan, flat[near])
    return taken


def _undeclared_marks(taken: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Flag the values taken that are all nines, and far from the rest of their map."""
    is_mark = np.zeros(taken.shape, bool)
    for mark in (*_MARKS, *-_MARKS):
        if (is_equal := np.isclose(taken, mark, rtol=1e-6)).any():
            others = flat[np.isfinite(flat) & ~np.isclose(flat, mark, rtol=1e-6)]
            if len(others) and abs(others - mark).min() > _APART:
                is_mark |= is_equal
    return is_mark


def _place(latitude: np.ndarray, longitude: np.ndarray, points: np.ndarray) -> str:
    others = f", and {len(points) - 1:,} more of the study's places" if len(points) > 1 else ""
    return f"latitude {latitude[points[0]]:.4g}, longitude {longitude[points[0]]:.5g}{others}"
