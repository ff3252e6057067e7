"""List the files that hold a study's weather, the user's or a download's, and what they hold."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from heatwave_econ.config.locations import is_zarr, weather_files
from heatwave_econ.config.weather import MEAN_BESIDE_EXTREMES, FileWeather
from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.origin import Receipt, WeatherOrigin
from heatwave_econ.core.quantities import QUANTITIES
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.sources.weather.containers import TIME, open_container
from heatwave_econ.sources.weather.headers import find_array, region_axis
from heatwave_econ.sources.weather.stamps import DAY, read_stamps
from heatwave_econ.sources.weather.table_layout import find_column, header_of

_GRIDS = (".nc", ".nc4", ".netcdf", ".cdf", ".zarr", ".grib", ".grb", ".grib2", ".grb2")
_RASTERS = (".tif", ".tiff", ".bil", ".asc")
_EXTREMES = ("tmax", "tmin")


class Coverage(NamedTuple):
    """This tells what a reader found of one variable. Masks are over the study's days."""

    source: str
    present: np.ndarray
    unlabelled: np.ndarray
    """This marks the days whose files name no unit."""
    ends: list[int]
    """These are the first and last date in the files, if they have any."""
    ends_at_stamp: bool = False
    is_sub_daily: bool = False


@dataclass(frozen=True)
class WeatherFiles:
    files: dict[str, list[Path]]
    """Each variable is sought in these files."""
    options: FileWeather
    origin: WeatherOrigin = field(default_factory=WeatherOrigin)
    is_patchy: bool = False
    is_download: bool = False

    @classmethod
    def of_user(cls, options: FileWeather, variables: list[str]) -> Self:
        if lacking := [variable for variable in variables if not options.patterns(variable)]:
            raise Unavailable(f"weather has no file of {lacking[0]}. Set weather.{lacking[0]}.")
        expand = cache(lambda *patterns: weather_files(list(patterns), "weather"))
        return cls({v: expand(*options.patterns(v)) for v in variables}, options)

    @classmethod
    def of_download(cls, receipt: Receipt) -> Self:
        files = {variable: list(map(Path, paths)) for variable, paths in receipt.files.items()}
        if gone := [path for paths in files.values() for path in paths if not path.exists()]:
            raise InputError(f"{some(gone, 1)}: gone. Run with --forceall to fetch what is absent.")
        options = FileWeather(source="file", utc_offset_hours=0)
        return cls(files, options, receipt.origin, receipt.is_patchy, is_download=True)

    @cached_property
    def are_grids(self) -> bool:
        """Tell whether the files hold grids, and not series by region."""
        paths = list(self.by_path())
        if rasters := [path for path in paths if path.suffix.lower() in _RASTERS]:
            raise InputError(
                f"{some(rasters, 1)}: weather is not read from GeoTIFF or other rasters, which "
                "hold no dates. Stack the maps along a time axis, and save them as NetCDF."
            )
        kinds = {is_gridded(path): path for path in paths}
        if len(kinds) > 1:
            raise InputError(
                f"weather: {kinds[True]} is a grid and {kinds[False]} a table. "
                "Match one kind with a pattern such as *.nc."
            )
        if False in kinds:
            return False
        with open_container(paths[0]) as container:
            return region_axis(container) is None

    def only(self, variables: Collection[str]) -> Self:
        return replace(self, files={v: paths for v, paths in self.files.items() if v in variables})

    def with_daily_mean(self) -> Self:
        """Seek the files' own daily mean in place of an extreme that they lack."""
        if not set(_EXTREMES) <= set(self.files):
            return self
        lacking = [variable for variable in _EXTREMES if not self.holds(variable)]
        if not lacking:
            if self.options.tmean or self.options.own_name("tmean"):
                raise InputError(f"weather: {MEAN_BESIDE_EXTREMES}.")
            return self
        paths = self.files[lacking[0]]
        if self.options.tmean:
            given = set(weather_files(self.options.tmean, "weather"))
            paths = [path for path in paths if path in given]
        files = {**self.files, "tmean": paths}
        changed = replace(
            self, files={v: files[v] for v in VARIABLES if v in files and v not in lacking}
        )
        is_stated = self.options.tmean or self.options.own_name("tmean")
        return changed if is_stated or changed.holds("tmean") else self

    def holds(self, variable: str) -> bool:
        """Tell from a few files' headers whether they have `variable`."""
        _ = self.only([variable]).are_grids  # This refuses formats whose headers cannot be read.
        options = self.options
        minutes: set[int] = set()
        for path in unlike(self.files[variable]):
            if not is_gridded(path):
                if find_column(header_of(path, options), variable, options):
                    return True
                continue
            with open_container(path) as container:
                if found := find_array(container, VARIABLES[variable], options):
                    array, is_named = found
                    if is_named or getattr(options, variable):
                        return True
                    minutes.update(read_stamps(container, container.axis(array, TIME)).minutes[:48])
        # A bare temperature gives the extremes if it has several steps a day.
        is_sub_daily = bool((np.diff(sorted(minutes)) < DAY / 2).any())
        return is_sub_daily and variable in _EXTREMES and not options.tmean

    def by_path(self) -> dict[Path, list[str]]:
        """Return the variables that are sought in each file."""
        sought: dict[Path, list[str]] = {}
        for variable, paths in self.files.items():
            for path in paths:
                sought.setdefault(path, []).append(variable)
        return sought

    def how_to_name(self, variable: str) -> str:
        users = "heatwaves.variables" if variable in ("tmax", "tmin") else "the settings"
        return (
            f"Name it with weather.names.{variable}, give its files as weather.{variable}, "
            f"or drop {variable} from {users}."
        )


def is_gridded(path: Path) -> bool:
    """Tell a file of arrays by its name. GRIB counts, so that it is refused for what it is."""
    return path.name.lower().removesuffix(".gz").endswith(_GRIDS) or is_zarr(path)


def unlike(paths: list[Path]) -> list[Path]:
    """Pick the files worth probing: those whose names differ only by dates hold the same."""
    if len(paths) <= 20:
        return paths
    kinds: dict[str, list[Path]] = {}
    for path in paths:
        kinds.setdefault(re.sub(r"\d", "", str(path)), []).append(path)
    return list(dict.fromkeys([*paths[:4], *(p for alike in kinds.values() for p in alike[:2])]))


def offers(options: FileWeather, quantity: str) -> bool:
    """Tell from their headers alone whether the user's files give a daily quantity.

    Files that cannot be read do not offer it; the job that reads them says why.
    """

    def holds(variable: str) -> bool:
        try:
            return WeatherFiles.of_user(options, [variable]).holds(variable)
        except InputError:
            return False

    return all(map(holds, QUANTITIES[quantity].made_from)) or (
        quantity == "tmean" and holds("tmean")
    )
