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
    name: str | None = None
    """The paper calls what it holds by this name."""
    holds: RasterValues | None = None
    """Without this setting, the raster's own attributes tell."""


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
    BeforeValidator(_path_as_raster),
]


class Aggregation(SettingsGroup):
    level: Literal["cell", "region", "county"]
    weights: CellWeights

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
    retries: Annotated[int, Field(ge=0, le=20)]


class SyntheticWeather(SettingsGroup):
    source: Literal["synthetic"]
    seed: Seed
    effect: Annotated[float, Field(ge=-10, le=10)]


class FileWeather(SettingsGroup):
    source: Literal["file"]
    path: Paths | None = None
    tmax: Paths | None = None
    tmin: Paths | None = None
    tmean: Paths | None = None
    rain: Paths | None = None
    dew_point: Paths | None = None
    names: dict[Literal["tmax", "tmin", "tmean", "rain", "dew_point"], str] | None = None
    id_column: Annotated[list[str], *SOME] | None = None
    encoding: Encoding | None = None
    units: Literal["K", "C", "F", "0.1C"] | None = None
    rain_units: Literal["mm", "0.1mm", "cm", "m", "in", "mm/s", "mm/h", "m/h", "mm/d"] | None = None
    annual_rain_mm: Annotated[float, Field(gt=0)] | None = None
    rain_stamped_at: Literal["start", "end"] | None = None
    utc_offset_hours: UtcOffset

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

    @property
    def maps_globe(self) -> bool:
        """Tell whether its module also has `global_day(options, variable, day, origin)`."""
        return False


class EarthEngineWeather(FetchedWeather):
    fetcher = "heatwave_econ.sources.weather.era5"
    transport = FetchedWeather.transport | {"project", "key_file"}
    secret = frozenset({"key_file"})

    source: Literal["earthengine"]
    project: Annotated[str | None, NULLABLE] = None
    key_file: str | None = None
    collection: Literal["era5", "era5_land"]
    utc_offset_hours: UtcOffset
    cell_positions: Literal["auto", "as_published"]
    parallel_requests: Annotated[int, Field(ge=1, le=20)]

    @property
    def maps_globe(self) -> bool:
        return self.collection == "era5"


class OpenEra5Weather(FetchedWeather):
    fetcher = "heatwave_econ.sources.weather.era5_open"
    transport = FetchedWeather.transport | {"region"}

    source: Literal["era5_open"]
    utc_offset_hours: UtcOffset
    snapshot: Annotated[Annotated[str, Field(pattern="^[0-9A-Z]{20}$")] | None, NULLABLE] = None
    parallel_requests: Annotated[int, Field(ge=1, le=64)]
    url: Annotated[str, Field(pattern="^https?://[^/]+/[^/]+/.")]
    region: str


class NclimgridWeather(FetchedWeather):
    fetcher = "heatwave_econ.sources.us.nclimgrid"
    offers = ("tmax", "tmin", "rain")

    source: Literal["nclimgrid"]
    shift_tmax: bool


Weather = (
    SyntheticWeather
    | FileWeather
    | EarthEngineWeather
    | OpenEra5Weather
    | NclimgridWeather
    | ReadyFeatures
)
