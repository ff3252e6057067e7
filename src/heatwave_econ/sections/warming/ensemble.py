"""Read an ensemble of climate models' changes in temperature, one model at a time."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import netCDF4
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
MAX_MODELS = 200
PLAUSIBLE_DEGC = (-15, 30)
_MODEL_AXES = ("model", "models", "gcm", "source_id")
_LIKE_WEATHER_DEGC = 15
"""No model warms a usual place's most changed month by more than this."""
_MARKS = np.array([9, 9.9, 9.99, 9.999, 99, 99.9, 99.99, 999, 999.9, 9999])
"""Files often mark a gap with one of these numbers, of either sign."""
_APART = 3
"""A mark lies further than this from every other value of its map."""
_DEGC_IN = {"K": 1, "C": 1, "F": 1 / 1.8, "0.1C": 0.1}
_RATIO = re.compile(r"(.+?)\s*(?:/|\bper\b)(.+)|(\S+)[\s.*]+([^\s^*]+)[\s^*]*(?:-1|⁻¹)")


class ClimateModel(NamedTuple):
    name: str
    path: Path
    position: int
    """This is its place on the file's axis of models, or 0 if the file has none."""


@dataclass(frozen=True)
class Ensemble:
    models: list[ClimateModel]
    is_per_degree: bool
    """The values are patterns, in °C per degree of global warming."""
    variables: list[str]
    array_name: str | None

    def changes(
        self, model: ClimateModel, latitude: np.ndarray, longitude: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Read `[month, point]` in °C for each variable, from its own array or the general one."""
        with open_container(model.path) as container:
            sources = {v: _arrays_for(container, v, self.array_name) for v in self.variables}
            arrays = {array.name: array for found in sources.values() for array in found}
            read = {
                name: _at_points(container, array, model, latitude, longitude)
                for name, array in arrays.items()
            }
        return {v: np.mean([read[a.name] for a in found], axis=0) for v, found in sources.items()}


def open_ensemble(
    paths: list[Path],
    variables: list[str],
    array_name: str | None = None,
    per_degree: bool | None = None,
) -> Ensemble:
    """List the models in these files, and tell whether they hold changes or patterns.

    `array_name` and `per_degree` are the dataset's `warming.variable` and `warming.per_degree`.
    """
    folder = Path(os.path.commonpath([path.absolute().parent for path in paths]))
    models: dict[str, ClimateModel] = {}
    kinds: dict[bool, str] = {}
    for path in paths:
        with open_container(path) as container:
            arrays = [a for v in variables for a in _arrays_for(container, v, array_name)]
            kinds |= {_is_per_degree(a, per_degree): f"{path}: {a.name}" for a in arrays}
            names = _model_names(container, arrays)
        own_name = path.absolute().relative_to(folder).with_suffix("").as_posix()
        for position, name in enumerate(names or [own_name]):
            name = f"{own_name} {name}" if name.isdigit() and names else name
            if name in models:
                places = some(dict.fromkeys(map(str, [models[name].path, path])))
                raise InputError(f"The model {name} comes twice, in {places}. Give each once.")
            models[name] = ClimateModel(name, path, position)
        if len(models) > MAX_MODELS:
            raise InputError(f"{path} takes the ensemble over {MAX_MODELS} models. Give fewer.")
    if len(kinds) > 1:
        raise InputError(
            f"{kinds[True]} is per degree of global warming, and {kinds[False]} is not. Give "
            "one kind or, if both are patterns, set the dataset's warming.per_degree to true."
        )
    return Ensemble(list(models.values()), True in kinds, variables, array_name)


class _Unit(NamedTuple):
    degc: float
    """A value of 1 is so many °C, or so many °C per °C of global warming."""
    is_per_degree: bool


def _unit(label: str) -> _Unit | None:
    """Understand the unit of a change in temperature, or of one per degree of global warming.

    >>> [_unit(text).is_per_degree for text in ("degC", "K K-1", "°C/°C", "K per degree")]
    [False, True, True, True]
    >>> _unit("K per decade"), _unit("mm/K")
    (None, None)
    """
    if own := unit_named(label, TMAX):
        return _Unit(_DEGC_IN[own], is_per_degree=False)
    if not (ratio := _RATIO.fullmatch(label.strip())):
        return None
    above, below = filter(None, ratio.groups())
    named = [unit for word in below.split() if (unit := unit_named(word, TMAX))]
    own = unit_named(above, TMAX)
    if not own or not (named or "degree" in below.lower()):
        return None
    return _Unit(_DEGC_IN[own] / _DEGC_IN[named[0] if named else "C"], is_per_degree=True)


def _is_per_degree(array: Array, per_degree: bool | None) -> bool:
    label = array.label("units").strip()
    where, unit = f"{array.path}: {array.name} is in {label!r}", _unit(label)
    if unit and unit.is_per_degree:
        if per_degree is False:
            raise InputError(f"{where}, a pattern. Remove the dataset's warming.per_degree.")
        return True
    is_ratio = label.lower() in ("1", "-", "none", "unitless", "dimensionless")
    if is_ratio and per_degree is None:
        raise InputError(
            f"{where}. Set the dataset's warming.per_degree to true if that is per degree of "
            "global warming, or to false if it is a change in °C."
        )
    if label and not (unit or is_ratio):
        raise InputError(
            f"{where}. Give changes of temperature in K, °C or °F, or patterns in K K-1."
        )
    return bool(per_degree)


def _arrays_for(container: Container, variable: str, array_name: str | None) -> list[Array]:
    """Find the arrays whose mean is the variable's change."""
    grids = [
        name
        for name in container.data_names
        if not name.lower().endswith(("bnds", "bounds")) and name.lower() not in _MODEL_AXES
    ]
    has = f"it has {some(grids) or 'no grid'}"
    if array_name is not None:
        if array_name not in grids:
            raise InputError(
                f"{container.path} has no {array_name}; {has}. "
                "Set the dataset's warming.variable to the change in temperature."
            )
        return [container.arrays[array_name]]
    named: dict[str | None, list[Array]] = {}
    for name in grids:
        own = (v.name for v in VARIABLES.values() if name.lower() in v.usual_names)
        named.setdefault(next(own, None), []).append(container.arrays[name])
    unnamed = named.get(None, [])
    if len(unnamed) < len(grids):
        # Beside a temperature, a mask or a rainfall must not pass for another temperature.
        unnamed = [array for array in unnamed if _unit(array.label("units"))]
    found = named.get(variable) or named.get("tmean") or unnamed
    if len(found) == 1:
        return found
    if not found and variable in ("dew_point", "tmean"):
        found = named.get("tmax", []) + named.get("tmin", [])
        if found:
            return found
    raise InputError(
        f"{container.path} must hold one change for {VARIABLES[variable].words}; {has}. "
        "Set the dataset's warming.variable to the one that serves for all temperatures."
    )


def _model_axis(array: Array) -> str | None:
    return next((dim for dim in array.dims if dim.lower() in _MODEL_AXES), None)


def _model_names(container: Container, arrays: list[Array]) -> list[str]:
    """Give the labels on the arrays' axis of models, if they have one, or else numbers."""
    if len(axes := set(map(_model_axis, arrays))) > 1:
        raise InputError(
            f"{container.path}: {some(dict.fromkeys(a.name for a in arrays))} do not share one "
            "axis of models. Give each of them for every model."
        )
    if (dim := axes.pop()) is None:
        return []
    size = arrays[0].shape[arrays[0].dims.index(dim)]
    if not 0 < size <= MAX_MODELS:
        raise InputError(f"{container.path} has {size:,} models. Give 1 to {MAX_MODELS}.")
    labels = container.arrays[dim].raw() if dim in container.arrays else np.arange(1, size + 1)
    if labels.ndim == 2:  # Classic NetCDF keeps text as rows of characters.
        labels = netCDF4.chartostring(labels.astype("S1"))
    return [
        (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip()
        for label in labels.tolist()
    ]


def _at_points(
    container: Container,
    array: Array,
    model: ClimateModel,
    latitude: np.ndarray,
    longitude: np.ndarray,
) -> np.ndarray:
    where, axis = f"{array.path}: {array.name}", _model_axis(array)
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

    one_map: dict[str, slice | int] = {y.dims[0]: slice(None), x.dims[0]: slice(None)}
    if axis:
        where, one_map[axis] = f"{where} of {model.name}", model.position
    cells, of_point = np.unique(cells, return_inverse=True)
    maps = []
    for steps in _months(container, array, set(one_map)):
        box = one_map | steps
        values = array.unpack(array.raw(tuple(box.get(dim, 0) for dim in array.dims)))
        is_upright = array.dims.index(y.dims[0]) < array.dims.index(x.dims[0])
        flat = (values if is_upright else values.T).ravel()
        taken = _own_or_adjacent(flat, grid, cells)
        if (is_mark := _undeclared_marks(taken, flat)).any():
            raise InputError(
                f"{where} is {taken[is_mark][0]:.6g} at or next to "
                f"{_place(latitude, longitude, np.flatnonzero(is_mark.any(axis=0)[of_point]))}. "
                "If that marks a missing value, declare it as _FillValue."
            )
        with np.errstate(invalid="ignore"):
            maps.append((np.nansum(taken, axis=0) / (~np.isnan(taken)).sum(axis=0))[of_point])
    unit = _unit(array.label("units"))
    changes = np.broadcast_to(maps, (12, len(of_point))) * (unit.degc if unit else 1)
    _require_plausible(changes, where, latitude, longitude)
    return changes


def _require_plausible(
    changes: np.ndarray, where: str, latitude: np.ndarray, longitude: np.ndarray
) -> None:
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


def _months(container: Container, array: Array, known: set[str]) -> list[dict[str, int]]:
    """Locate each calendar month on the axis that is not yet `known`. One map serves all year."""
    sizes = {d: n for d, n in zip(array.dims, array.shape, strict=True) if d not in known}
    others = {dim: size for dim, size in sizes.items() if size != 1}
    if not others:
        return [{}]
    if list(others.values()) != [12]:
        raise InputError(
            f"{array.path}: {array.name} has {some(f'{n:,} of {d}' for d, n in others.items())}. "
            "Give twelve months or one map for the whole year, and call an axis of models `model`."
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
    reached = _MARKS[np.nanmax(abs(taken), initial=0) * (1 + 1e-5) >= _MARKS]
    for mark in (*reached, *-reached):
        if (is_equal := np.isclose(taken, mark, rtol=1e-6)).any():
            others = flat[np.isfinite(flat) & ~np.isclose(flat, mark, rtol=1e-6)]
            if len(others) and abs(others - mark).min() > _APART:
                is_mark |= is_equal
    return is_mark


def _place(latitude: np.ndarray, longitude: np.ndarray, points: np.ndarray) -> str:
    others = f", and {len(points) - 1:,} more of the study's places" if len(points) > 1 else ""
    return f"latitude {latitude[points[0]]:.4g}, longitude {longitude[points[0]]:.5g}{others}"
