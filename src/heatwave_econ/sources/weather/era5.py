"""Fetch ERA5 from Earth Engine. What was fetched before is read from disk, with no sign-in.

data/downloads/earthengine/<collection>_utc<offset>/<west>_<south>_<east>_<north>/
    grid.json        where the service draws its cells, and where they belong
    tmax_1980.nc     a piece
"""

import datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import xarray as xr

from heatwave_econ.config.locations import DOWNLOADS, without_secrets
from heatwave_econ.config.weather import EarthEngineWeather
from heatwave_econ.core.errors import InputError, needs_extra
from heatwave_econ.core.origin import Receipt, Survey, WeatherOrigin
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.units import ZERO_DEGC
from heatwave_econ.io.download import read_kept, sole_writer
from heatwave_econ.sources.provenance import date_saved
from heatwave_econ.sources.weather.lattice import Box
from heatwave_econ.sources.weather.pieces import absent, is_stored, pieces_in, receipt_of

_SURVEY = "grid.json"


def fetch(
    options: EarthEngineWeather,
    regions: Regions,
    variables: list[str],
    first_year: int,
    last_year: int,
    folder: Path,
) -> Receipt:
    """Make sure that every variable and year is among the downloads. `folder` is not needed."""
    assert regions.outlines is not None
    years = range(first_year, last_year + 1)
    kept = _folder_for(options, regions.outlines, variables, years)
    if absent(pieces_in(kept, variables, years)) or not (kept / _SURVEY).exists():
        with sole_writer(kept.parent):
            kept = _folder_for(options, regions.outlines, variables, years)
            _read_survey(options, kept)
            wanted = absent(pieces_in(kept, variables, years))
            _client().download_years(options, wanted, _box_of(kept), regions, kept / _SURVEY)
    survey = _read_survey(options, kept)
    assert survey
    # Local days come from the hourly collection, which draws its cells where they belong.
    is_shifted = options.cell_positions == "as_published" and not options.utc_offset_hours
    pieces = pieces_in(kept, variables, years)
    origin = WeatherOrigin(
        source=options.source,
        described_as="ERA5-Land" if options.collection == "era5_land" else "ERA5",
        origin=without_secrets(options.url),
        collection=options.collection,
        download_year=max(map(date_saved, pieces.values())).year,
        utc_offset_hours=options.utc_offset_hours,
        survey=survey,
        shift_degrees=survey.drawn_off_by_degrees if is_shifted else (0, 0),
    )
    return receipt_of(pieces, origin)


def global_day(
    options: EarthEngineWeather, variable: str, day: datetime.date, origin: WeatherOrigin
) -> xr.DataArray:
    """Return one day over the globe, in °C or, for rain, millimetres."""
    path = _collection_folder(options) / "globe" / f"{variable}_{day}.nc"
    if not is_stored(path):
        with sole_writer(path.parent):
            _client().download_globe(options, variable, pd.Timestamp(day), origin.survey, path)
    globe = xr.load_dataarray(path).squeeze("time", drop=True)
    return globe.drop_attrs() - np.float32(ZERO_DEGC if globe.units == "K" else 0)


def _collection_folder(options: EarthEngineWeather) -> Path:
    return DOWNLOADS / "earthengine" / f"{options.collection}_utc{options.utc_offset_hours:+d}"


def _folder_for(
    options: EarthEngineWeather, outlines: np.ndarray, variables: list[str], years: range
) -> Path:
    """Choose the earlier download that holds the outlines and lacks least, or else a new folder."""

    def lacks(folder: Path) -> int:
        return sum(not path.exists() for path in pieces_in(folder, variables, years).values())

    root = _collection_folder(options)
    earlier = [
        folder
        for folder in sorted(root.glob("*_*_*_*/"))
        if folder.name.replace("-", "").replace("_", "").isdigit()
        and _box_of(folder).holds(outlines)
    ]
    return min(earlier, key=lacks, default=root / "_".join(map(str, Box.around(outlines))))


def _box_of(folder: Path) -> Box:
    return Box(*map(int, folder.name.split("_")))


def _read_survey(options: EarthEngineWeather, folder: Path) -> Survey | None:
    survey = read_kept(Survey, folder / _SURVEY)
    is_placed = options.cell_positions == "as_published" or options.utc_offset_hours
    if survey and not (survey.alignment_is_clear or is_placed):
        raise InputError(
            f"The cells in {folder} could not be placed when they were fetched. Set "
            "weather.cell_positions to as_published, or delete that folder to try again."
        )
    return survey


def _client() -> ModuleType:
    needs_extra("era5", "ee", "geemap")
    return import_module("heatwave_econ.sources.weather.earthengine.fetching")
