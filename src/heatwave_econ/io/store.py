"""The store holds daily weather at the study's places, to be read a block of places at a time.

Raw files hold one map after another, and heatwaves need one place's whole history. This NetCDF
file is the transposed copy, `[block, day, place in block]`, made once and read by every variant.
Each variable is in its own unit, as 32-bit floats. Rain that comes on other places than the
temperatures lies in a group of its own, with the same layout.
"""

import math
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.parallel import in_background
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.files import AnyPath, atomically, require_version, save_to_disk

BLOCK = 128
STORE_VERSION = 2
_RAIN_GROUP = "rain"
_DAYS_AT_ONCE = 256  # HDF5 reads before it writes, if a piece is under 64 kB.
_VALUES_AT_ONCE = 30_000_000


@dataclass
class _Pending:
    """These successive days wait to be written together."""

    blocks: np.ndarray
    start: int = 0
    count: int = 0


class Store:
    def __init__(self, file: netCDF4.Dataset) -> None:
        file.set_auto_maskandscale(False)
        self._file = file
        self._lock = threading.Lock()  # HDF5 is not thread-safe.
        self._pending: dict[str, _Pending] = {}
        self.days = Days(int(file.first_year), int(file.last_year), file.calendar)
        self.places: np.ndarray = file["place"][:]
        self.n_blocks = len(file.dimensions["block"])
        self.variables = [name for name in file.variables if name in VARIABLES]
        self.rain = Store(file.groups[_RAIN_GROUP]) if _RAIN_GROUP in file.groups else None

    def add_rain(self, variables: list[str], days: Days, places: np.ndarray) -> Store:
        """Make room for rain on places of its own."""
        _require_room(Path(self._file.filepath()), variables, days, places)
        self.rain = _lay_out(self._file.createGroup(_RAIN_GROUP), variables, days, places)
        return self.rain

    @property
    def origin(self) -> WeatherOrigin:
        return WeatherOrigin.model_validate_json(self._file.origin)

    def has_data(self) -> np.ndarray:
        """Tell which places have every variable at times; the sea never does in some products."""
        return self._file["has_data"][:].astype(bool)

    def read_block(self, variable: str, block: int, days: Days) -> np.ndarray:
        """Return `[day, lane]`, in which lanes past the last place are NaN."""
        first, last = self.days.position(days.dates[[0, -1]])
        with self._lock:
            self._flush(variable)
            return self._file[variable][block, first : last + 1]

    def read_day(self, variable: str, day: int) -> np.ndarray:
        self._flush(variable)
        return self._file[variable][:, day].ravel()[: len(self.places)]

    def write_block(self, variable: str, block: int, values: np.ndarray) -> None:
        self._file[variable][block] = values

    def write_days(self, variable: str, start: int, values: np.ndarray, place: int = 0) -> None:
        """`values` is `[day, place]`, from the day `start` and the position `place` on."""
        if values.shape[1] < len(self.places):
            self._write_places(variable, slice(start, start + len(values)), values, place)
            return
        if variable not in self._pending:
            room = min(_DAYS_AT_ONCE, max(1, _VALUES_AT_ONCE // len(self.places)))
            empty = np.full((self.n_blocks, room, BLOCK), np.nan, np.float32)
            self._pending[variable] = _Pending(empty)
        pending, (whole, rest) = self._pending[variable], divmod(len(self.places), BLOCK)
        while len(values):
            if start != pending.start + pending.count or pending.count == pending.blocks.shape[1]:
                self._flush(variable)
                pending.start = start
            free = pending.blocks[:, pending.count : pending.count + len(values)].swapaxes(0, 1)
            part, values = values[: len(free)], values[len(free) :]
            free[:, :whole] = part[:, : whole * BLOCK].reshape(len(part), whole, BLOCK)
            free[:, -1, :rest] = part[:, whole * BLOCK :]
            pending.count += len(part)
            start += len(part)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Send what has been written to the disk while the block runs, to spare a wait later."""
        path = self._file.filepath()
        saved = in_background(lambda: save_to_disk(path))
        try:
            yield
        finally:
            saved.result()

    def finish(self, has_data: np.ndarray, origin: WeatherOrigin) -> None:
        for variable in self.variables:
            self._flush(variable)
        self._file["has_data"][:] = has_data
        self._file.origin = origin.model_dump_json()

    def _flush(self, variable: str) -> None:
        if (pending := self._pending.get(variable)) and pending.count:
            days = slice(pending.start, pending.start + pending.count)
            self._file[variable][:, days] = pending.blocks[:, : pending.count]
            pending.count = 0

    def _write_places(self, variable: str, days: slice, values: np.ndarray, place: int) -> None:
        """Places arrive in ascending order, so only a block's earlier lanes need be kept."""
        self._flush(variable)
        for block in range(place // BLOCK, (place + values.shape[1] - 1) // BLOCK + 1):
            skipped = max(place - block * BLOCK, 0)
            part = values[:, block * BLOCK + skipped - place : (block + 1) * BLOCK - place]
            if skipped:
                lanes = self._file[variable][block, days]
            else:
                lanes = np.full((len(values), BLOCK), np.nan, np.float32)
            lanes[:, skipped : skipped + part.shape[1]] = part
            self._file[variable][block, days] = lanes


@contextmanager
def open_store(path: AnyPath) -> Iterator[Store]:
    with netCDF4.Dataset(path) as file:
        require_version(file.format_version, path, STORE_VERSION)
        yield Store(file)


@contextmanager
def create_store(
    path: AnyPath, variables: list[str], days: Days, places: np.ndarray
) -> Iterator[Store]:
    _require_room(Path(path), variables, days, places)
    with atomically(path) as scratch, netCDF4.Dataset(scratch, "w") as file:
        file.set_fill_off()
        file.format_version = STORE_VERSION
        yield _lay_out(file, variables, days, places)


def _sizes(days: Days, places: np.ndarray) -> dict[str, int]:
    return {"block": -(-len(places) // BLOCK), "day": len(days), "lane": BLOCK}


def _require_room(path: Path, variables: list[str], days: Days, places: np.ndarray) -> None:
    size = 4 * len(variables) * math.prod(_sizes(days, places).values())
    path.parent.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(path.parent).free) < size:
        raise InputError(
            f"{path} needs {size / 1e9:.2f} GB, and its disk has {free / 1e9:.2f} GB. Make room."
        )


def _lay_out(file: netCDF4.Dataset, variables: list[str], days: Days, places: np.ndarray) -> Store:
    sizes = _sizes(days, places)
    file.setncatts(
        {"first_year": days.first_year, "last_year": days.last_year, "calendar": days.calendar}
    )
    for name, length in {**sizes, "place": len(places)}.items():
        file.createDimension(name, length)
    file.createVariable("place", "i8", "place")[:] = places
    file.createVariable("has_data", "u1", "place")
    for name in variables:
        stored = file.createVariable(name, "f4", tuple(sizes), contiguous=True)
        stored.units = VARIABLES[name].unit.replace("°", "deg")
    return Store(file)
