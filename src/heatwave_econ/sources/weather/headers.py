"""Find a variable in a NetCDF or Zarr file, and learn from the header how to read it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.variables import RAIN, Variable
from heatwave_econ.sources.weather.containers import LATITUDE, LONGITUDE, TIME, Array, Container
from heatwave_econ.sources.weather.intake import (
    IN_SETTINGS,
    find_variable,
    may_end_at_midnight,
    refuse_unknown_unit,
    unit_in,
)
from heatwave_econ.sources.weather.stamps import Stamps, read_stamps


@dataclass(frozen=True, eq=False)
class Axes:
    dims: tuple[str, str, str]
    """These are the file's names for time, latitude and longitude."""
    stamps: Stamps
    latitude: np.ndarray
    longitude: np.ndarray


@dataclass(frozen=True, eq=False)
class FileVariable:
    """This describes one variable as one file holds it."""

    path: Path
    name: str
    dims: tuple[str, str, str]
    stamps: Stamps
    unit: str | None
    is_named: bool
    """This is true if the file or the settings say which statistic of the day it is."""
    ends_at_stamp: bool
    """This is true if a step within a day, without bounds, covers the time up to its stamp."""
    may_end_at_midnight: bool
    """This is true if a daily step at 00:00 may as well be the total of the day before."""


def find_array(
    container: Container, variable: Variable, options: FileWeather
) -> tuple[Array, bool] | None:
    """Return the array that holds `variable`, and whether its name or attributes say so."""
    held = {name: container.arrays[name].labels for name in container.data_names}
    found = find_variable(held, variable, options.own_name(variable.name))
    return (container.arrays[found.name], found.is_named) if found else None


def region_axis(container: Container) -> Array | None:
    """Return the ids of a file that is laid out by time and region, and not on a grid."""
    arrays = container.arrays
    if any(len(array.dims) > 2 for array in arrays.values()):
        return None
    for array in arrays.values():
        others = [dim for dim in array.dims if dim.lower() not in TIME]
        if len(array.dims) == 2 and len(others) == 1 and others[0] in arrays:
            return None if others[0].lower() in (*LATITUDE, *LONGITUDE) else arrays[others[0]]
    return None


def unit_of(array: Array, variable: Variable, options: FileWeather) -> str | None:
    """Return the unit that the settings state, or else the file."""
    if unit := options.unit_of(variable.name):
        return unit
    refuse_unknown_unit(array.labels, variable, f"{array.path}: {array.name}", IN_SETTINGS)
    return unit_in(array.labels, variable)


def read_axes(container: Container, array: Array) -> Axes:
    time, latitude, longitude = (container.axis(array, n) for n in (TIME, LATITUDE, LONGITUDE))
    dims = (time.dims[0], latitude.dims[0], longitude.dims[0])
    others = {dim for dim, size in zip(array.dims, array.shape, strict=True) if size != 1}
    if len(set(dims)) < 3 or others - {*dims, "expver"}:
        raise InputError(
            f"{array.path}: {array.name} has the axes {some(array.dims)}. "
            "Keep time, latitude and longitude alone."
        )
    return Axes(dims, read_stamps(container, time), latitude.values(), longitude.values())


def read_header(
    array: Array, axes: Axes, variable: Variable, options: FileWeather, *, is_named: bool
) -> FileVariable:
    unit = unit_of(array, variable, options)
    if variable != RAIN:  # A writer may rightly leave out rain's dry chunks.
        array.require_all_chunks()
    ends_at_stamp = (
        variable == RAIN
        or array.name.lower() in ("mx2t", "mn2t")
        or array.label("GRIB_stepType") in ("max", "min")
        or "since previous" in array.label("long_name")
    )
    is_unclear = variable == RAIN and may_end_at_midnight(array.labels)
    return FileVariable(
        array.path, array.name, axes.dims, axes.stamps, unit, is_named, ends_at_stamp, is_unclear
    )
