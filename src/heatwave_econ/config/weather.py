"""Each source of weather declares its settings here."""

from pathlib import PurePath
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from heatwave_econ.config.inputs import Encoding
from heatwave_econ.config.locations import file_name
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.settings_group import NULLABLE, SOME, Seed, SettingsGroup

Paths = Annotated[list[str], *SOME]
UtcOffset = Annotated[int, Field(ge=-12, le=14)]
RasterValues = Literal["counts", "shares", "densities"]
"""A count is a cell's total. A share or a density is multiplied by the cell's area."""
_APPLIES_TO = {
    "units": ["tmax", "tmin", "dew_point"],
    "rain_units": ["rain"],
    "annual_rain_mm": ["rain"],
    "rain_stamped_at": ["rain"],
}
MEAN_BESIDE_EXTREMES = (
    "tmean is the middle of tmax and tmin wherever both are given. Drop tmean, or one of those"
)


class Raster(SettingsGroup):
    """A raster weighs the cells within a region, as one of cropland does."""

    path: str
    """This GeoTIFF, NetCDF or Zarr map weighs the cells, as one of cropland does."""
    name: str | None = None
    """The paper calls what it holds this."""
    holds: RasterValues | None = None
    """Shares and densities are multiplied by a cell's area. Otherwise its attributes tell."""


def _path_as_raster(weights: Any) -> Any:
    if isinstance(weights, dict | Raster) or weights in ("area", "population"):
        return weights
    if not (isinstance(weights, str) and PurePath(weights).suffix):
        raise ValueError(f"use area, population or the path of a raster, not {weights!r}")
    return {"path": weights}


# Messages leave out a key in brackets.
CellWeights = Annotated[
    Annotated[Literal["area", "population"], Tag("[word]")] | Annotated[Raster, Tag("[raster]")],
    Discriminator(lambda weights: "[word]" if isinstance(weights, str) else "[raster]"),
    BeforeValidator(_path_as_raster, Literal["area", "population"] | Raster | str),
]


class Aggregation(SettingsGroup):
    level: Literal["cell", "region", "county"]
    """`cell` measures each cell and then averages. `region`, or `county`, averages the weather
    first."""
    weights: CellWeights
    """Cells within a region are weighted by area, by population, or by the raster at a path."""

    @property
    def raster(self) -> Raster | None:
        return self.weights if isinstance(self.weights, Raster) else None

    @property
    def weights_words(self) -> str:
        """Complete the phrase “weighting by …”."""
        if isinstance(self.weights, str):
            return self.weights
        return self.weights.name or f"the values of {file_name(self.weights.path)}"


class Downloads(SettingsGroup):
    timeout_seconds: Annotated[float, Field(gt=0)]
    """A request is given up after this long."""
    retries: Annotated[int, Field(ge=0, le=20)]
    """A failed request is repeated so often."""


class SyntheticWeather(SettingsGroup):
    source: Literal["synthetic"]
    """Weather, counties and incomes are made up, and marked as synthetic."""
    seed: Seed
    """This fixes what is made up."""
    effect: Annotated[float, Field(ge=-10, le=10)]
    """A heatwave is given this effect on growth, in percentage points."""


class FileWeather(SettingsGroup):
    source: Literal["file"]
    """Your own grids or tables are read."""
    path: Paths | None = None
    """These files, folders or patterns hold all variables."""
    tmax: Paths | None = None
    """These hold the daily highs, in place of `path`."""
    tmin: Paths | None = None
    """These hold the lows."""
    tmean: Paths | None = None
    """These hold the means, where there are no highs and lows."""
    rain: Paths | None = None
    """These hold the rain."""
    dew_point: Paths | None = None
    """These hold the dew point."""
    names: dict[Literal["tmax", "tmin", "tmean", "rain", "dew_point"], str] | None = None
    """The files call the variables this, as in `{tmax: hi}`."""
    id_column: Annotated[list[str], *SOME] | None = None
    """This column holds the ids, or these columns together."""
    encoding: Encoding | None = None
    """Text that is not Unicode has this encoding, such as `cp1252` or `gbk`."""
    units: Literal["K", "C", "F", "0.1C"] | None = None
    """Temperatures are in this unit, if the files do not say."""
    rain_units: Literal["mm", "0.1mm", "cm", "m", "in", "mm/s", "mm/h", "m/h", "mm/d"] | None = None
    """Rain is in this unit, likewise."""
    annual_rain_mm: Annotated[float, Field(gt=0)] | None = None
    """The median place has about this much rain, where the checks take it for a fault."""
    rain_stamped_at: Literal["start", "end"] | None = None
    """A day's rain is dated at this end of the day, in a grid without bounds."""
    utc_offset_hours: UtcOffset
    """Hours are cut into the days of this time zone."""

    @model_validator(mode="after")
    def _every_setting_has_files(self) -> Self:
        given = {key: variables for key, variables in _APPLIES_TO.items() if getattr(self, key)}
        given |= {f"names.{variable}": [variable] for variable in self.names or {}}
        for key, variables in given.items():
            if not any(map(self.patterns, variables)):
                raise ValueError(f"{key} has no file to apply to. Set {variables[0]}, or drop it")
        if self.tmax and self.tmin and self.tmean:
            raise ValueError(MEAN_BESIDE_EXTREMES)
        return self

    def patterns(self, variable: str) -> list[str]:
        """List where `variable` is sought. The daily mean's files may stand in for an extreme."""
        if own := getattr(self, variable):
            return list(own)
        stand_ins = self.tmean if variable in ("tmax", "tmin") else None
        return [*(self.path or []), *(stand_ins or [])]

    @property
    def all_patterns(self) -> list[str]:
        """List the patterns of every variable, whether or not a study reads it."""
        named = (self.path, self.tmax, self.tmin, self.tmean, self.rain, self.dew_point)
        return [pattern for patterns in named for pattern in patterns or []]

    def unit_of(self, variable: str) -> str | None:
        return self.rain_units if variable == "rain" else self.units

    def own_name(self, variable: str) -> str | None:
        """Return what the user says that the variable is called in their files."""
        return next((name for key, name in (self.names or {}).items() if key == variable), None)


class FetchedWeather(Downloads):
    """These settings are shared by the sources that download."""

    fetcher: ClassVar[str]
    """This module has `fetch(options, regions, variables, first_year, last_year, folder)`."""
    offers: ClassVar[tuple[str, ...]] = ("tmax", "tmin", "rain", "dew_point")
    transport: ClassVar[frozenset[str]] = frozenset(
        {"timeout_seconds", "retries", "parallel_requests", "url"}
    )
    """These fields change how a download travels, and not what arrives."""
    secret: ClassVar[frozenset[str]] = frozenset()
    """These fields are never stored or printed."""

    url: str
    """The service, or a mirror of it, answers here."""

    @property
    def maps_globe(self) -> bool:
        """Tell whether its module also has `global_day(options, variable, day, origin)`."""
        return False


class EarthEngineWeather(FetchedWeather):
    fetcher = "heatwave_econ.sources.weather.era5"
    transport = FetchedWeather.transport | {"project", "key_file"}
    secret = frozenset({"key_file"})

    source: Literal["earthengine"]
    """ERA5 comes from Earth Engine, as published."""
    project: Annotated[str | None, NULLABLE] = None
    """This Cloud project is used, or else `EARTHENGINE_PROJECT`."""
    key_file: str | None = None
    """This file holds a service account's key."""
    collection: Literal["era5", "era5_land"]
    """This reanalysis is read."""
    utc_offset_hours: UtcOffset
    """Hours are cut into the days of this time zone."""
    cell_positions: Literal["auto", "as_published"]
    """`auto` checks the daily collection's cells against the hourly one's, and moves them if they
    are shifted."""
    parallel_requests: Annotated[int, Field(ge=1, le=20)]
    """So many requests run at once."""

    @property
    def maps_globe(self) -> bool:
        return self.collection == "era5"


class OpenEra5Weather(FetchedWeather):
    fetcher = "heatwave_econ.sources.weather.era5_open"
    transport = FetchedWeather.transport | {"region"}

    source: Literal["era5_open"]
    """ERA5 comes from Earthmover's public store, with no account."""
    utc_offset_hours: UtcOffset
    """Hours are cut into the days of this time zone."""
    snapshot: Annotated[Annotated[str, Field(pattern="^[0-9A-Z]{20}$")] | None, NULLABLE] = None
    """This version of the store is read. Otherwise the first download pins the newest."""
    parallel_requests: Annotated[int, Field(ge=1, le=64)]
    """So many requests run at once."""
    url: Annotated[str, Field(pattern="^https?://[^/]+/[^/]+/.")]
    """This names the store's host, bucket and prefix."""
    region: str
    """The bucket lies in this region."""


class NclimgridWeather(FetchedWeather):
    fetcher = "heatwave_econ.sources.us.nclimgrid"
    offers = ("tmax", "tmin", "rain")

    source: Literal["nclimgrid"]
    """NOAA's county averages are read, with no account."""
    shift_tmax: bool
    """Highs and rain move a day back, since NOAA dates them by the morning after."""


Weather = (
    SyntheticWeather
    | FileWeather
    | EarthEngineWeather
    | OpenEra5Weather
    | NclimgridWeather
    | ReadyFeatures
)
