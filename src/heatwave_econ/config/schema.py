"""What each setting may be. Default values stand in config.yaml alone."""

import datetime
import re
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from heatwave_econ.definitions import MEASURES, Definition, Feature
from heatwave_econ.geography import STATE_POSTAL

MAX_FEATURES = 5000


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice. List each once")
    return values


def _percentile(value: float) -> float:
    if 0 < value < 1:
        raise ValueError(f"{value:g} looks like a fraction. Write it in percent: {value * 100:g}")
    if not 1 <= value < 100:
        raise ValueError(f"{value:g} is out of range. Use at least 1 and less than 100, such as 95")
    return value


def _odd(value: int) -> int:
    if value % 2 == 0:
        raise ValueError(f"{value} days have no middle day. Use {value - 1} or {value + 1}")
    return value


def _measure(value: str) -> str:
    if value not in MEASURES:
        raise ValueError(f"{value!r} is unknown. Use days, longest or count, alone or with _q1-_q4")
    return value


def _state(value: str) -> str:
    if value.upper() not in STATE_POSTAL.values():
        raise ValueError(f"{value!r} is not a state's postal code, such as AK")
    return value.upper()


def _folder_name(value: str) -> str:
    if not re.fullmatch(r'(?!\.|downloads$)[^\x00-\x1f/\\{}<>:"|?]{1,80}', value):
        raise ValueError(f"{value!r} cannot name a folder. Use letters, digits, - and _")
    return value


def _none_from_command_line(value: Any) -> Any:
    return None if value in ("null", "None") else value


_LIST = (BeforeValidator(_listed), AfterValidator(_distinct))
_SOME = (Field(min_length=1), *_LIST)
Name = Annotated[str, AfterValidator(_folder_name)]
Paths = Annotated[list[str], *_SOME]
Year = Annotated[int, Field(ge=1800, le=2300)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Draws = Annotated[int, Field(ge=19, le=100_000)]
Penalty = Literal["auto"] | Annotated[float, Field(gt=0)]
UtcOffset = Annotated[int, Field(ge=-12, le=14)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )


class Years(Section):
    first: Year
    last: Year

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"last ({self.last}) is before first ({self.first}). Swap them")
        return self


class Heatwaves(Section):
    variables: Annotated[list[Literal["tmax", "tmin"]], *_SOME]
    percentiles: Annotated[list[Annotated[float, AfterValidator(_percentile)]], *_SOME]
    window_days: Annotated[list[Annotated[int, Field(ge=1, le=181), AfterValidator(_odd)]], *_SOME]
    min_days: Annotated[list[Annotated[int, Field(ge=1, le=366)]], *_SOME]
    baselines: Annotated[list[Literal["fixed", "moving"]], *_SOME]
    baseline_years: Annotated[int, Field(ge=1, le=100)]
    measures: Annotated[list[Annotated[str, AfterValidator(_measure)]], *_SOME]
    quantile_type: Annotated[int, Field(ge=7, le=8)]
    remove_seasonal_cycle: bool
    cross_new_year: bool
    max_missing_days: Annotated[int, Field(ge=0, le=180)]

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        count = len(self.measures)
        for values in self.choices:
            count *= len(values)
        if count > MAX_FEATURES:
            raise ValueError(f"{count:,} features exceed the limit of {MAX_FEATURES:,}. List fewer")
        return self

    @property
    def choices(self) -> list[list[Any]]:
        return [self.variables, self.percentiles, self.window_days, self.min_days, self.baselines]

    @property
    def definitions(self) -> list[Definition]:
        return [Definition(*choice) for choice in product(*self.choices)]

    @property
    def features(self) -> list[str]:
        return [Feature(*pair).name for pair in product(self.definitions, self.measures)]


class Aggregation(Section):
    level: Literal["cell", "county"]
    weights: Literal["area", "population"]


class Panel(Section):
    base_year: Year
    lags: Annotated[int, Field(ge=0, le=10)]
    trim_percentiles: Annotated[
        tuple[float, float] | None, BeforeValidator(_none_from_command_line)
    ]
    exclude_states: Annotated[list[Annotated[str, AfterValidator(_state)]], *_LIST]

    @field_validator("trim_percentiles")
    @classmethod
    def _in_percent(cls, bounds: tuple[float, float] | None) -> tuple[float, float] | None:
        if bounds and not 0 <= bounds[0] < 50 < bounds[1] <= 100:
            raise ValueError("give a low and a high percentile in percent, such as [1, 99]")
        return bounds


class Model(Section):
    time_effects: Literal["year", "state_year"]
    weights: Literal["equal", "population"]
    covariates: Annotated[list[Annotated[str, AfterValidator(str.lower)]], *_LIST]
    jackknife: bool


class Selection(Section):
    penalty: Penalty
    sparse_penalty: Penalty
    alpha: Annotated[float, Field(ge=0, lt=1)]
    lags: Literal["penalised", "projected"]
    path_penalties: Annotated[int, Field(ge=10, le=2000)]
    zero_tolerance: Annotated[float, Field(gt=0)]
    max_residual: Annotated[float, Field(gt=0)]


class Inference(Section):
    seed: Seed
    level: Annotated[float, Field(gt=0, lt=0.5)]
    conley_km: Annotated[list[Annotated[int, Field(gt=0, le=20_000)]], *_SOME]
    sign_flips: Draws
    resamples: Draws
    placebos: Draws


class Report(Section):
    title: str
    authors: Annotated[list[str], *_LIST]
    map_day: datetime.date
    hot_degc: float
    map_year: Year
    stata: bool


class Methods(Section):
    seed: Seed
    folds: Annotated[int, Field(ge=2, le=20)]
    trees: Annotated[int, Field(ge=8, le=10_000)]
    climate_regions: Annotated[int, Field(ge=2, le=12)]


class Downloads(Section):
    timeout_seconds: Annotated[float, Field(gt=0)]
    retries: Annotated[int, Field(ge=0, le=20)]


class SyntheticWeather(Section):
    source: Literal["synthetic"]
    seed: Seed
    effect: Annotated[float, Field(ge=-10, le=10)]


class FileWeather(Section):
    source: Literal["file"]
    path: Paths | None = None
    tmax: Paths | None = None
    tmin: Paths | None = None
    names: dict[Literal["tmax", "tmin"], str] | None = None
    units: Literal["K", "C", "F"] | None = None
    utc_offset_hours: UtcOffset

    def patterns(self, variable: str) -> list[str]:
        return getattr(self, variable) or self.path or []

    def own_name(self, variable: str) -> str | None:
        """What the user says that the variable is called in their files."""
        return next((name for key, name in (self.names or {}).items() if key == variable), None)


class EarthEngineWeather(Downloads):
    source: Literal["earthengine"]
    project: Annotated[str | None, BeforeValidator(_none_from_command_line)] = None
    key_file: str | None = None
    collection: Literal["era5", "era5_land"]
    utc_offset_hours: UtcOffset
    cell_positions: Literal["auto", "as_published"]
    parallel_requests: Annotated[int, Field(ge=1, le=20)]
    url: str


class NclimgridWeather(Downloads):
    source: Literal["nclimgrid"]
    shift_tmax: bool
    url: str


class PackagedWeather(Section):
    """The heatwave features that a replication package carries in place of weather."""

    source: Literal["package"]
    path: str


Weather = SyntheticWeather | FileWeather | EarthEngineWeather | NclimgridWeather | PackagedWeather


class Income(Section):
    path: str
    line: int | None = None
    outcome: str | None = None
    deflate: bool


class Counties(Section):
    path: str
    id_column: str | None = None
    name_column: str | None = None
    combine_areas: bool


class Dataset(Section):
    label: str | None = None
    weather: Annotated[Weather, Field(discriminator="source")]
    income: Income
    cpi: str | None = None
    counties: Counties
    population: str | None = None
    covariates: str | None = None

    @model_validator(mode="after")
    def _has_prices(self) -> Self:
        if self.income.deflate and self.cpi is None:
            raise ValueError("cpi is missing. Give a path or URL, or set income.deflate to false")
        return self


class Settings(Section):
    dataset: str
    datasets: dict[Name, Dataset]
    years: Years
    heatwaves: Heatwaves
    aggregation: Aggregation
    panel: Panel
    model: Model
    selection: Selection
    inference: Inference
    report: Report
    robustness: dict[Name, dict[str, Any] | None]
    compare: Annotated[list[str], *_LIST]
    methods: Methods
    tiles: Annotated[int, Field(ge=1, le=1000)]
    downloads: Downloads

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, name in [("dataset", self.dataset), *(("compare", n) for n in self.compare)]:
            if name not in self.datasets:
                known = ", ".join(self.datasets)
                raise ValueError(f"{key}: {name!r} is not under datasets. Use one of {known}")
        if not 4 <= self.years.last - self.years.first <= 150:
            raise ValueError("years: a study takes 5 to 151 years. Move first or last")
        return self
