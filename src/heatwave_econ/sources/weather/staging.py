"""Match weather files with the regions, and copy them into the store, checked on the way."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.days import Days
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.units import to_stored
from heatwave_econ.core.variables import RAIN
from heatwave_econ.io.files import AnyPath
from heatwave_econ.io.sheets import naming_the_encoding
from heatwave_econ.io.store import BLOCK, Store, create_store
from heatwave_econ.sources.weather.daily_tables import TabledWeather
from heatwave_econ.sources.weather.grids import GriddedWeather, read_grid
from heatwave_econ.sources.weather.intake import IN_SETTINGS, Intake
from heatwave_econ.sources.weather.matching import grid_overlaps, table_overlaps
from heatwave_econ.sources.weather.pieces import wholly_fetched
from heatwave_econ.sources.weather.table_layout import is_parquet
from heatwave_econ.sources.weather.weather_files import Coverage, WeatherFiles, is_gridded

MAX_PLACES = 2_000_000
_DAYS_CHECKED_AT_ONCE = 10_000  # A short record is checked several blocks at a time.


class _Part(NamedTuple):
    """This holds the variables that share their places, with the reader of their files."""

    weather: WeatherFiles
    overlaps: Overlaps
    reader: GriddedWeather | TabledWeather
    coverage: dict[str, Coverage]


def find_overlaps(weather: WeatherFiles, regions: Regions) -> Overlaps:
    """Match the regions with the weather's places, and with rain's if it has others."""
    temperatures, rain = _apart_from_rain(weather)
    if not temperatures.files:
        return _overlaps_of(rain, regions)
    if temperatures.are_grids:
        temperatures = temperatures.with_daily_mean()
    overlaps = _overlaps_of(temperatures, regions)
    if not rain.files or (
        rain.are_grids == temperatures.are_grids
        and (not rain.are_grids or read_grid(rain).matches(read_grid(temperatures)))
    ):
        return overlaps
    return replace(overlaps, rain=_overlaps_of(rain, regions))


def stage_weather(
    weather: WeatherFiles,
    overlaps: Overlaps,
    regions: Regions,
    first_year: int,
    last_year: int,
    path: AnyPath,
    max_missing_days: int = 0,
) -> None:
    """Copy the overlapping places into a store, and check each one's whole history.

    Up to `max_missing_days` dates of a year may be absent everywhere. They are stored as missing.
    """
    weather, years = weather.with_daily_mean(), (first_year, last_year)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack, naming_the_encoding("weather"):

        def opened(files: WeatherFiles, own: Overlaps) -> _Part:
            if len(own.places) > MAX_PLACES:
                raise InputError(
                    f"weather: over {MAX_PLACES:,} cells touch a region. Coarsen the grid."
                )
            reader: GriddedWeather | TabledWeather
            if files.are_grids:
                spool = stack.enter_context(tempfile.TemporaryFile(dir=Path(path).parent))
                reader = GriddedWeather(files, own.places, years, spool)
            else:
                reader = TabledWeather(files, Days(*years), regions, own.place_ids)
            return _Part(files, own, reader, {v: reader.coverage(v) for v in files.files})

        def create(variables: list[str], days: Days, places: np.ndarray) -> Store:
            return stack.enter_context(create_store(path, variables, days, places))

        if overlaps.rain is None:
            parts = [opened(weather, overlaps)]
        else:
            temperatures, rain = _apart_from_rain(weather)
            parts = [opened(temperatures, overlaps), opened(rain, overlaps.rain)]
        _refuse_idle_settings(weather.options, parts)
        store, has_data, origin = _store(parts[0], create, regions, max_missing_days)
        for part in parts[1:]:
            own, has_rain, of_rain = _store(part, store.add_rain, regions, max_missing_days)
            own.finish(has_rain, of_rain)
            origin = origin.changed(
                variables=[*origin.variables, *of_rain.variables],
                guessed_units=origin.guessed_units | of_rain.guessed_units,
            )
        store.finish(has_data, origin)


def _apart_from_rain(weather: WeatherFiles) -> tuple[WeatherFiles, WeatherFiles]:
    return weather.only(weather.files.keys() - {RAIN.name}), weather.only([RAIN.name])


def _overlaps_of(weather: WeatherFiles, regions: Regions) -> Overlaps:
    if not weather.are_grids:
        return table_overlaps(regions)
    grid = read_grid(weather)
    if weather.is_patchy:
        regions = wholly_fetched(regions, next(iter(weather.by_path())))
    north, east = weather.origin.shift_degrees
    return grid_overlaps(regions, grid.latitude + north, grid.longitude + east)


def _refuse_idle_settings(options: FileWeather, parts: list[_Part]) -> None:
    is_sub_daily = any(each.is_sub_daily for part in parts for each in part.coverage.values())
    if options.utc_offset_hours and not is_sub_daily:
        raise InputError(
            "weather.utc_offset_hours cuts hourly steps into days, but this weather is daily "
            "already, and its days cannot be moved. Drop the setting, or give hourly files."
        )
    for part in parts:
        rain = part.coverage.get(RAIN.name)
        if options.rain_stamped_at and rain and (rain.is_sub_daily or not part.weather.are_grids):
            raise InputError("weather.rain_stamped_at is for a grid of daily rain. Drop it.")
    tables = [path for part in parts for path in part.weather.by_path() if not is_gridded(path)]
    if options.id_column and not tables:
        raise InputError("weather.id_column is for tables, and this weather has none. Drop it.")
    if options.encoding and all(map(is_parquet, tables)):
        raise InputError("weather.encoding is for text files, and this weather has none. Drop it.")


def _store(
    part: _Part,
    create: Callable[[list[str], Days, np.ndarray], Store],
    regions: Regions,
    max_missing_days: int,
) -> tuple[Store, np.ndarray, WeatherOrigin]:
    """Fill and check a new store. Return it, which of its places have data, and its origin."""
    weather, overlaps, reader, coverage = part
    intake = Intake(
        reader.days,
        {variable: covered.source for variable, covered in coverage.items()},
        lambda position: overlaps.describe(overlaps.places[position], regions.naming.unit),
        IN_SETTINGS,
        max_missing_days,
        weather.options.annual_rain_mm,
        trusts_rain=weather.is_download,
    )
    for variable, covered in coverage.items():
        hint = " A day's last hour is stamped 00:00 of the next." if covered.ends_at_stamp else ""
        intake.require_days(variable, covered.present, covered.ends, "complete data for", hint)

    store = create(list(coverage), reader.days, overlaps.places)
    reader.copy_into(store)
    blank = np.full((1, len(store.places)), np.nan, np.float32)
    for variable, covered in coverage.items():
        for day in np.flatnonzero(~covered.present).tolist():
            store.write_days(variable, day, blank)
    with store.saving():
        has_data, has_values = _convert_and_check(store, coverage, intake)
    if not has_data.any():
        raise InputError(
            f"{next(iter(coverage.values())).source} has no {' and '.join(coverage)} for any "
            f"of the {regions.naming.units}. Use weather for the area that they are in."
        )
    for variable, covered in coverage.items():
        intake.require_days(variable, has_values[variable], covered.ends, f"{variable} anywhere on")
    origin = reader.origin.changed(
        variables=list(coverage),
        places=int(has_data.sum()),
        cell_degrees=overlaps.cell_degrees,
        guessed_units=intake.guessed_units,
    )
    return store, has_data, origin


def _convert_and_check(
    store: Store, coverage: dict[str, Coverage], intake: Intake
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Convert what named no unit, and check. Return the places, and the days, that have data."""
    days = store.days
    guessed = intake.guess_units(
        {
            v: np.flatnonzero(each.unlabelled)
            for v, each in coverage.items()
            if each.unlabelled.any()
        },
        lambda variable, sample: np.array([store.read_day(variable, day) for day in sample]),
        len(store.places),
    )

    def read(variable: str, block: int) -> np.ndarray:
        values = store.read_block(variable, block, days)
        if guessed.get(variable, "C") != "C":
            raw = coverage[variable].unlabelled
            values[raw] = to_stored(values[raw], guessed[variable])
            store.write_block(variable, block, values)
        return values

    has_data = []
    has_values = {variable: np.zeros(len(days), bool) for variable in coverage}
    at_once = max(1, _DAYS_CHECKED_AT_ONCE // len(days))
    for first in range(0, store.n_blocks, at_once):
        blocks = range(store.n_blocks)[first : first + at_once]
        parts = {variable: [read(variable, block) for block in blocks] for variable in coverage}
        weather = {v: np.hstack(each) if at_once > 1 else each[0] for v, each in parts.items()}
        for variable, values in weather.items():
            unknown = np.flatnonzero(~has_values[variable])
            has_values[variable][unknown] = ~np.isnan(values[unknown]).all(axis=1)
        has_data.append(intake.check_block(weather, first * BLOCK))
    intake.check_places_together()
    return np.concatenate(has_data)[: len(store.places)], has_values
