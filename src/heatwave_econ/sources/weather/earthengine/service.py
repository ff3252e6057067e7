"""Make the few requests that a study needs, and split them as often as Earth Engine asks."""

import io
import math
import re
import threading
from typing import NamedTuple

import ee
import numpy as np
import pandas as pd

from heatwave_econ.config.weather import EarthEngineWeather
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.download import NotData
from heatwave_econ.sources.weather.earthengine.connection import Connection, TooHeavy
from heatwave_econ.sources.weather.lattice import Window
from heatwave_econ.sources.weather.pieces import first_stamp

CHECK_DAY = pd.DatetimeIndex(["2012-07-04"])
"""Every band should exist on this day. The first hours of a collection have no rain."""
MAX_REQUEST_VALUES = 48 * 2**20 // 5  # Each value costs a float32 and a mask byte.
_REGROWTH = 1.02  # Requests grow by this at each success, so that a passing refusal wears off.
_MASKED = -9999
_parsing = threading.Lock()  # NumPy reads a header with `ast`, which two threads can crash.

Block = tuple[range, range, range]
"""A request covers these days, rows and columns."""


class Collection(NamedTuple):
    name: str
    bands: dict[str, str]
    """The keys are the study's variables."""


class Product(NamedTuple):
    daily: Collection
    hourly: Collection


_HOURLY_BANDS = {
    "tmax": "temperature_2m",
    "tmin": "temperature_2m",
    "dew_point": "dewpoint_temperature_2m",
}

PRODUCTS = {
    "era5": Product(
        Collection(
            "ECMWF/ERA5/DAILY",
            {
                "tmax": "maximum_2m_air_temperature",
                "tmin": "minimum_2m_air_temperature",
                "dew_point": "dewpoint_2m_temperature",
                "rain": "total_precipitation",
            },
        ),
        Collection("ECMWF/ERA5/HOURLY", {**_HOURLY_BANDS, "rain": "total_precipitation"}),
    ),
    "era5_land": Product(
        Collection(
            "ECMWF/ERA5_LAND/DAILY_AGGR",
            {
                "tmax": "temperature_2m_max",
                "tmin": "temperature_2m_min",
                "dew_point": "dewpoint_temperature_2m",
                "rain": "total_precipitation_sum",
            },
        ),
        # Its total_precipitation is a running total since midnight.
        Collection(
            "ECMWF/ERA5_LAND/HOURLY", {**_HOURLY_BANDS, "rain": "total_precipitation_hourly"}
        ),
    ),
}


class Service(Connection):
    def __init__(self, options: EarthEngineWeather) -> None:
        super().__init__(options)
        self.daily, self.hourly = PRODUCTS[options.collection]
        self._values_that_fit = {self.daily.name: math.inf, self.hourly.name: math.inf}

    def transform(self, collection: Collection, variable: str) -> list[float]:
        """Read the affine transform of the band's grid."""
        name, band = collection.name, collection.bands[variable]
        image = _between(collection, CHECK_DAY[0], 1).first()
        bands = self.ask(f"list the bands of {name}", image.bandNames().getInfo) or []
        if band not in bands:
            raise InputError(f"{name} no longer has the band {band}; it has {some(bands)}.")
        grid = self.ask(f"read the grid of {name}", image.select(band).projection().getInfo)
        transform = grid.get("transform", [0] * 6)
        if grid.get("crs") != "EPSG:4326" or not np.isclose(transform[0], -transform[4]):
            raise InputError(f"{name} is no longer a grid of square degrees: {grid}.")
        return transform

    def stamps(
        self, collection: Collection, variable: str, start: pd.Timestamp, n_days: int
    ) -> pd.DatetimeIndex:
        """List the times of the images that have the variable's band."""
        has_band = ee.Filter.listContains("system:band_names", collection.bands[variable])
        images = _between(collection, start, n_days).filter(has_band)
        starts = images.aggregate_array("system:time_start")
        return pd.to_datetime(self.ask(f"list {collection.name}", starts.getInfo), unit="ms")

    def require_hours(self, variable: str, days: pd.DatetimeIndex) -> None:
        """Refuse consecutive days on which an hour lacks the band. `image` finds masked values."""
        start = first_stamp(variable, days[0], self.options.utc_offset_hours)
        wanted = pd.date_range(start, periods=24 * len(days), freq="h")
        absent = wanted.difference(self.stamps(self.hourly, variable, start, len(days)))
        if len(absent):
            raise InputError(
                f"{self.hourly.name} lacks {variable} at {absent[0]:%Y-%m-%d %H:%M} UTC, and has "
                f"{len(wanted) - len(absent):,} of the {len(wanted):,} hours of {_span(days)}. "
                "Change years.first, years.last or heatwaves.baseline_years, or use the dataset "
                "era5_open."
            )

    def image(
        self, collection: Collection, variable: str, days: pd.DatetimeIndex, offset_hours: int = 0
    ) -> ee.Image:
        """Make one band for each of the consecutive days, with the date in its name."""
        band = collection.bands[variable]
        if collection is self.daily:
            return _between(collection, days[0], len(days)).select(band).toBands()
        reduce = getattr(ee.ImageCollection, VARIABLES[variable].from_hours)

        def from_hours(day: pd.Timestamp) -> ee.Image:
            hours = _between(collection, first_stamp(variable, day, offset_hours), 1).select(band)
            # Reducers skip masked values, so a cell without all 24 would get a short sum.
            return reduce(hours).updateMask(hours.count().eq(24)).rename(f"d{day:%Y%m%d}")

        return ee.ImageCollection([from_hours(day) for day in days]).toBands()

    def read(
        self,
        collection: Collection,
        variable: str,
        days: pd.DatetimeIndex,
        window: Window,
        drawn_off_by: tuple[float, float] = (0, 0),
        offset_hours: int = 0,
    ) -> np.ndarray:
        """Fetch `[day, row, column]`, with NaN where masked, in requests that the service takes."""
        values = np.empty((len(days), window.height, window.width), np.float32)
        fits, name = self._values_that_fit, collection.name
        blocks = [(range(len(days)), range(window.height), side) for side in window.sides()]
        while blocks:
            block = blocks.pop()
            size, limit = math.prod(map(len, block)), int(min(fits[name], MAX_REQUEST_VALUES))
            if size > limit:
                blocks += reversed(_split(block, limit))
                continue
            in_time, in_rows, in_columns = (slice(part.start, part.stop) for part in block)
            image = self.image(collection, variable, days[in_time], offset_hours)
            cells = window.part(*block[1:]).moved(*drawn_off_by)
            try:
                values[in_time, in_rows, in_columns] = self._pixels(image, days[in_time], cells)
                fits[name] *= _REGROWTH
            except TooHeavy:
                fits[name] = min(fits[name], (size + 1) // 2)
                blocks.append(block)
        return values

    def _pixels(self, image: ee.Image, days: pd.DatetimeIndex, window: Window) -> np.ndarray:
        scales = {"scaleX": window.step, "shearX": 0, "shearY": 0, "scaleY": -window.step}
        corner = {"translateX": window.west, "translateY": window.north}
        request = {
            "expression": image.toFloat().unmask(_MASKED, False),
            "fileFormat": "NPY",
            "grid": {
                "crsCode": "EPSG:4326",
                "dimensions": {"width": window.width, "height": window.height},
                "affineTransform": scales | corner,
            },
        }

        def fetch() -> np.ndarray:
            reply = io.BytesIO(ee.data.computePixels(request))
            try:
                with _parsing:
                    # NumPy's default limit on the header is less than a year of band names.
                    return np.load(reply, max_header_size=2**20)
            except ValueError, EOFError:
                raise NotData("the reply is not a whole array") from None

        # Each stall costs a whole timeout, so stalls split no further than one day.
        can_split = len(days) * window.width * window.height > 1
        reply = self.ask(
            f"fetch {_span(days)}", fetch, can_split=can_split, split_if_stalled=len(days) > 1
        )
        bands = {re.sub(r".*?(\d{8}).*", r"\1", name): name for name in reply.dtype.names or ()}
        absent = [f"{day:%Y-%m-%d}" for day in days if f"{day:%Y%m%d}" not in bands]
        if absent or reply.shape != (window.height, window.width):
            fault = f"lacks {some(absent)}" if absent else f"has the shape {reply.shape}"
            raise InputError(f"Earth Engine's reply for {_span(days)} {fault}. Run again.")
        values = np.stack([reply[bands[f"{day:%Y%m%d}"]] for day in days])
        return np.where(values == _MASKED, np.nan, values)


def _split(block: Block, limit: int) -> tuple[Block, Block]:
    """Part the days that fit from the rest, or halve a single day's map."""
    days, rows, columns = block
    if len(days) > 1:
        fitting = max(1, limit // (len(rows) * len(columns)))
        return (days[:fitting], rows, columns), (days[fitting:], rows, columns)
    if len(rows) > len(columns):
        return (days, rows[: len(rows) // 2], columns), (days, rows[len(rows) // 2 :], columns)
    return (days, rows, columns[: len(columns) // 2]), (days, rows, columns[len(columns) // 2 :])


def _between(collection: Collection, start: pd.Timestamp, n_days: int) -> ee.ImageCollection:
    end = start + pd.Timedelta(days=n_days)
    return ee.ImageCollection(collection.name).filterDate(start.isoformat(), end.isoformat())


def _span(days: pd.DatetimeIndex) -> str:
    return " to ".join(dict.fromkeys(f"{day:%Y-%m-%d}" for day in (days[0], days[-1])))
