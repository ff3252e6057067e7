"""Open NetCDF files and Zarr stores as named arrays, which are read only where they are indexed.

NetCDF is read without xarray, whose opening costs several times the reading of a day's file.
"""

import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.sources.weather.classic_netcdf import declared_bytes

LATITUDE = ("latitude", "lat", "intptlat", "y")
LONGITUDE = ("longitude", "lon", "long", "lng", "intptlon", "x")
TIME = ("time", "valid_time", "date", "day", "t")
_LARGEST = {"f2": 65505.0, "f4": 3.5e38}
_NOT_DEGREES = ("m", "km", "meter", "meters", "metre", "metres", "kilometers")


@dataclass(frozen=True)
class Array:
    path: Path
    name: str
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    """This is the shape of what is decompressed, or best read, together."""
    labels: Mapping[str, Any]
    """These are its attributes."""
    stored: Any

    def label(self, name: str) -> str:
        return str(self.labels.get(name, ""))

    def raw(self, box: Any = ...) -> np.ndarray:
        try:
            return np.asarray(self.stored[box])
        except Exception as error:  # Each codec has errors of its own.
            if isinstance(error, MemoryError):
                raise
            raise InputError(f"{self.path} is damaged ({error}). Replace it.") from None

    def unpack(self, raw: np.ndarray) -> np.ndarray:
        """Convert stored numbers to floats, with NaN for those missing or never written."""
        if raw.dtype.kind not in "fiu":
            raise InputError(f"{self.path}: {self.name} does not hold numbers.")
        unwritten = netCDF4.default_fillvals.get(raw.dtype.str[1:]) if raw.itemsize > 1 else None
        marks = self._numbers("_FillValue", unwritten) + self._numbers("missing_value")
        scale, offset = self._numbers("scale_factor", 1)[0], self.offset
        unsigned = raw.dtype.kind == "i" and self.label("_Unsigned").lower() == "true"
        values = raw.view(f"u{raw.itemsize}") if unsigned else raw
        if scale != 1 or offset != 0:
            values = values * np.float64(scale) + np.float64(offset)
        values = values.astype(np.result_type(values, np.float32), copy=False)
        for mark in set(marks):
            if (
                abs(mark) < _LARGEST.get(raw.dtype.str[1:], np.inf)
                and (is_marked := raw == mark).any()
            ):
                values = np.where(is_marked, np.nan, values)
        return values

    @property
    def offset(self) -> float:
        """Return what a stored 0 stands for."""
        return self._numbers("add_offset", 0)[0]

    def _numbers(self, name: str, default: float | str | None = None) -> list[float]:
        if name not in self.labels:
            return [] if default is None else [float(default)]
        try:
            return np.asarray(self.labels[name], float).ravel().tolist()
        except ValueError:
            raise InputError(f"{self.path}: the {name} of {self.name} is no number.") from None

    def values(self) -> np.ndarray:
        return self.unpack(self.raw())

    def forget_chunks(self) -> None:
        """Turn off the chunk cache, which only costs memory if each chunk is read once."""
        if isinstance(self.stored, netCDF4.Variable) and isinstance(self.stored.chunking(), list):
            self.stored.set_var_chunk_cache(size=1)

    def require_all_chunks(self) -> None:
        """Zarr reads an absent chunk as its fill value, which need not mean that it is missing."""
        if self.path.is_dir():
            import zarr

            array = zarr.open_array(self.path / self.name, mode="r")
            fill = self.unpack(np.array([array.fill_value or 0], array.dtype))
            if not np.isnan(fill[0]) and (absent := array.nchunks - array.nchunks_initialized):
                raise InputError(
                    f"{self.path} is cut off: {absent:,} of the {array.nchunks:,} chunks of "
                    f"{self.name} are absent, and would read as {fill[0]:g}. Copy it again."
                )


@dataclass(frozen=True)
class Container:
    path: Path
    arrays: dict[str, Array]
    labels: Mapping[str, Any]

    @property
    def data_names(self) -> list[str]:
        return [name for name, array in self.arrays.items() if len(array.dims) > 1]

    def axis(self, array: Array, names: tuple[str, ...]) -> Array:
        """Find the coordinates along one axis of `array` by their usual names."""
        along = [a for a in self.arrays.values() if len(a.dims) == 1 and a.dims[0] in array.dims]
        for name in names:
            for axis in along:
                if name in (axis.name.lower(), axis.label("standard_name")) and (
                    axis.name == axis.dims[0]
                    or (name in names[:2] and axis.dims[0] not in self.arrays)
                ):
                    return self._in_degrees(axis) if name in ("x", "y") else axis
        if names == TIME and (bare := [dim for dim in array.dims if dim.lower() in TIME]):
            raise InputError(
                f"{self.path}: its {bare[0]} axis holds no dates. "
                "Give it a coordinate with units such as 'days since 1950-01-01'."
            )
        raise InputError(
            f"{self.path} has no {names[0]} axis, only {some(array.dims)}. "
            "Give a grid whose axes are latitude and longitude, and time for weather."
        )

    def _in_degrees(self, axis: Array) -> Array:
        """An axis called x or y may count metres or cells, or degrees around a moved pole."""
        is_curved = any(name.lower() in LATITUDE[:2] for name in self.data_names)
        is_other = axis.label("standard_name").startswith(("grid_", "projection_"))
        says_degrees = axis.label("units").startswith(("degrees_", "degree_"))
        if not says_degrees and (is_curved or is_other or axis.label("units") in _NOT_DEGREES):
            raise InputError(f"{self.path} is on a projected grid. Regrid it to degrees.")
        return axis


@contextmanager
def open_container(path: Path) -> Iterator[Container]:
    try:
        file = _open_zarr(path) if path.is_dir() else _open_netcdf(path)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{path} {_why_unread(path, error)}") from None
    with file:
        if path.is_dir():
            arrays = {
                str(name): _zarr_array(path, str(name), v) for name, v in file.variables.items()
            }
            yield Container(path, arrays, file.attrs)
        else:
            arrays = {name: _netcdf_array(path, name, v) for name, v in file.variables.items()}
            yield Container(path, arrays, file.__dict__)


def _open_netcdf(path: Path) -> Any:
    if (size := path.stat().st_size) < (declared := declared_bytes(path)):
        raise InputError(
            f"{path} is cut off: it has {size:,} of its {declared:,} bytes. Download it again."
        )
    file = netCDF4.Dataset(path)
    file.set_auto_maskandscale(False)
    return file


def _open_zarr(path: Path) -> Any:
    import xarray as xr

    with warnings.catch_warnings(action="ignore"):
        return xr.open_dataset(path, engine="zarr", cache=False, decode_cf=False)


def _netcdf_array(path: Path, name: str, variable: Any) -> Array:
    chunks, shape = variable.chunking(), variable.shape
    if not isinstance(chunks, list):
        chunks = [*[1] * (len(shape) - 1), *shape[-1:]]
    return Array(path, name, variable.dimensions, shape, tuple(chunks), variable.__dict__, variable)


def _zarr_array(path: Path, name: str, variable: Any) -> Array:
    chunks = variable.encoding.get("chunks") or variable.shape
    return Array(path, name, variable.dims, variable.shape, chunks, variable.attrs, variable)


def _why_unread(path: Path, error: Exception) -> str:
    start = b""
    if path.is_file() and not isinstance(error, PermissionError):
        with path.open("rb") as file:
            start = file.read(8)
    if start.startswith(b"PK") or zipfile.is_zipfile(path):
        return "is a zip archive, whatever its name. Unpack it, and give the files inside."
    if start.startswith(b"\x1f\x8b"):
        return "is compressed with gzip, whatever its name. Unpack it."
    if start.startswith((b"II*\0", b"MM\0*", b"II+\0")):
        return "is a GeoTIFF, whatever its name. Convert it to NetCDF."
    if start.startswith(b"GRIB"):
        return "is GRIB. Download it as NetCDF, or convert it."
    if start.startswith((b"\x89HDF", b"CDF")):
        return "is cut off or damaged, or another program is writing it. Download it again."
    if start.lstrip().startswith((b"<", b"{")):
        return "is a web page or a service's reply, not NetCDF. Download it again."
    return f"cannot be read as NetCDF or Zarr ({str(error).split('. ')[0]}). Replace it."
