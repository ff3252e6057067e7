"""Fetch the pieces that are absent: from the daily collection where it can, else from hours."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from heatwave_econ.config.weather import EarthEngineWeather
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import Survey
from heatwave_econ.core.regions import Regions
from heatwave_econ.io.download import fetch_all, read_kept
from heatwave_econ.io.files import write_record
from heatwave_econ.sources.weather import pieces
from heatwave_econ.sources.weather.earthengine.preflight import survey_grid
from heatwave_econ.sources.weather.earthengine.service import Service
from heatwave_econ.sources.weather.lattice import GLOBE, Box, Window

_CELLS_IN_MEMORY = 1_000_000  # Each cell has a year of values.


def download_years(
    options: EarthEngineWeather,
    absent: pieces.Pieces,
    box: Box,
    regions: Regions,
    survey_path: Path,
) -> None:
    earlier = read_kept(Survey, survey_path)
    if earlier and not absent:
        return
    service = Service(options)
    survey = survey_grid(service, box, regions, {variable for variable, _ in absent})
    sides: dict[str, Any] = (earlier or survey).window
    window = Window(**sides)
    days = {key: pieces.days_of(key[1], key[1]) for key in absent}
    daily = _plan(service, [(variable, span) for (variable, _), span in days.items()])
    if not earlier:
        write_record(survey, survey_path)

    def fetch(key: tuple[str, int]) -> None:
        _save(service, key[0], days[key], daily[key[0]], window, survey, absent[key])

    at_once = min(options.parallel_requests, _CELLS_IN_MEMORY // (window.width * window.height))
    fetch_all(fetch, list(absent), max(1, at_once), "Fetching ERA5")


def download_globe(
    options: EarthEngineWeather, variable: str, day: pd.Timestamp, survey: Survey, path: Path
) -> None:
    service, days = Service(options), pd.DatetimeIndex([day])
    window = Window.covering(service.transform(service.hourly, variable), GLOBE)
    daily = _plan(service, [(variable, days)])[variable]
    _save(service, variable, days, daily, window, survey, path)


def _plan(
    service: Service, wanted: list[tuple[str, pd.DatetimeIndex]]
) -> dict[str, pd.DatetimeIndex]:
    """Find the days of each variable that the daily collection can give.

    The first and last day must exist in one collection, so that wrong years fail at once.
    """
    daily = {}
    for variable in dict.fromkeys(variable for variable, _ in wanted):
        spans = [span for of_variable, span in wanted if of_variable == variable]
        days = pd.date_range(min(span[0] for span in spans), max(span[-1] for span in spans))
        if service.options.utc_offset_hours:  # The daily collection has UTC days only.
            daily[variable] = days[:0]
        else:
            daily[variable] = service.stamps(service.daily, variable, days[0], len(days))
        for end in days[[0, -1]].difference(daily[variable]):
            service.require_hours(variable, pd.DatetimeIndex([end]))
    return daily


def _save(
    service: Service,
    variable: str,
    days: pd.DatetimeIndex,
    daily: pd.DatetimeIndex,
    window: Window,
    survey: Survey,
    path: Path,
) -> None:
    def read(run: pd.DatetimeIndex) -> np.ndarray:
        if run[0] in daily:
            return service.read(service.daily, variable, run, window, survey.drawn_off_by_degrees)
        service.require_hours(variable, run)
        offset = service.options.utc_offset_hours
        return service.read(service.hourly, variable, run, window, offset_hours=offset)

    is_daily = days.isin(daily)
    runs = np.split(np.arange(len(days)), np.flatnonzero(np.diff(is_daily)) + 1)
    values = np.concatenate([read(days[run]) for run in runs])
    piece = pieces.as_piece(variable, values, days, window)
    is_sea = np.isnan(values).all(axis=0)
    is_sea &= service.options.collection == "era5_land" and not is_sea.all()
    if fault := pieces.fault_in(piece, may_be_empty=is_sea):
        hours = "" if is_daily.all() else " A day made from hours is masked if any of them is."
        raise InputError(
            f"Earth Engine sent {fault}.{hours} Nothing of that year was kept. Run again; if it "
            "lasts, study other years or use the dataset era5_open."
        )
    pieces.write_piece(piece.assign_attrs(days_from_hourly=int((~is_daily).sum())), path)
