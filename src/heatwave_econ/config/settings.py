"""Put all settings together."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field, create_model, model_validator

from heatwave_econ.config.analysis import (
    Inference,
    PanelSettings,
    Report,
    Selection,
)
from heatwave_econ.config.inputs import (
    ChannelFile,
    Counties,
    CovariatesFile,
    Income,
    OutcomeFile,
    RegionsFile,
    WarmingFiles,
)
from heatwave_econ.config.measures import Measures
from heatwave_econ.config.ready_features import NO_FEATURES, REGION_SETTINGS, ReadyFeatures
from heatwave_econ.config.weather import Aggregation, Downloads, Weather
from heatwave_econ.core.declarations import OptionalSection
from heatwave_econ.core.model import Model
from heatwave_econ.core.settings_group import LIST, SettingsGroup


def _folder_name(value: str) -> str:
    if not re.fullmatch(r'(?!\.|downloads$)[^\x00-\x1f/\\{}<>:"|?]{1,80}', value):
        raise ValueError(f"{value!r} cannot name a folder. Use letters, digits, - and _")
    return value


Name = Annotated[str, AfterValidator(_folder_name)]


class Dataset(SettingsGroup):
    label: str | None = None
    """The paper calls the weather by this name."""
    weather: Annotated[Weather, Field(discriminator="source")]
    """Its `source` says where the weather comes from."""
    income: Income | None = None
    """This is BEA's income or GDP by county. Give it or `outcome`."""
    outcome: OutcomeFile | None = None
    """This is any table of an outcome by region and period."""
    channel: ChannelFile | None = None
    """This second outcome, through which the weather may act, serves the target `channel`."""
    cpi: str | None = None
    """This path or URL holds a monthly price index, for whatever is deflated."""
    counties: Counties | None = None
    """These are outlines of US counties. Give them or `regions`; ready features need neither."""
    regions: RegionsFile | None = None
    """These are outlines of any regions."""
    population: str | None = None
    """This table of points or raster weighs cells under `aggregation.weights: population`."""
    covariates: CovariatesFile | None = None
    """This table holds the variables that `model` names."""
    warming: WarmingFiles | None = None
    """These grids hold climate models' warming, for the target `warming`."""
    settings: dict[str, Any] = {}
    """These override the settings for this dataset alone, as a variant does."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if isinstance(self.weather, ReadyFeatures) and not (self.ready_table or self.outlines):
            raise ValueError(f"weather.{NO_FEATURES}")
        for american, general in (("income", "outcome"), ("counties", "regions")):
            given = [getattr(self, key) is not None for key in (american, general)]
            if not any(given) and not (general == "regions" and self.ready_table):
                raise ValueError(f"{american} is missing. Give {american} or {general}")
            if all(given):
                raise ValueError(f"it has both {american} and {general}. Set one to null")
        for key in ("income", "outcome", "channel"):
            if self.cpi is None and (table := getattr(self, key)) and table.deflate:
                remedy = f"Give a path or URL, or set {key}.deflate to false"
                raise ValueError(f"cpi is missing. {remedy}")
        return self

    @model_validator(mode="after")
    def _ready_table_uses_all(self) -> Self:
        if not (table := self.ready_table):
            return self
        for key in ("population", "warming"):
            if getattr(self, key):
                raise ValueError(f"{key} needs daily weather, not ready features. Drop it")
        if self.outlines and (both := table.changed_keys.intersection(REGION_SETTINGS)):
            raise ValueError(
                f"weather.{min(both)} would change nothing, since {self.outlines.key} describes "
                "the regions. Drop it"
            )
        return self

    @property
    def ready_table(self) -> ReadyFeatures | None:
        """Give the settings of the user's own table of features, if that is the weather."""
        weather = self.weather
        return weather if isinstance(weather, ReadyFeatures) and weather.features else None

    @property
    def outlines(self) -> Counties | RegionsFile | None:
        return self.counties or self.regions

    @property
    def values(self) -> Income | OutcomeFile:
        given = self.income or self.outcome
        assert given
        return given


class Specification(Measures):
    """These choices make a study what it is, whatever its data."""

    may_be_empty: ClassVar[bool] = True
    """A dataset of ready features measures nothing."""
    aggregation: Aggregation
    """These settings take cells to regions."""
    panel: PanelSettings
    """These settings make the outcome and choose the sample."""
    model: Model
    """These settings declare the regression."""
    selection: Selection
    """These settings are those of the published procedure's two penalised fits."""
    inference: Inference
    """These settings govern tests and intervals."""


VARIABLE = [key for key in Specification.model_fields if key != "inference"]
"""A variant, or a dataset, may override these settings."""


class Settings(Specification):
    dataset: str
    """This entry of `datasets` is studied. It names the folder under `results/`."""
    datasets: dict[Name, Dataset]
    """Each entry names weather, regions and an outcome."""
    report: Report
    """These settings shape the paper and the report."""
    robustness: dict[Name, dict[str, Any] | None]
    """Each variant overrides some settings, for the target `robustness`."""
    compare: Annotated[list[str], *LIST]
    """The target `compare` sets these datasets beside `dataset`."""
    tiles: Annotated[int, Field(ge=1, le=1000)]
    """So many jobs share the measuring of the cells. Results do not depend on it."""
    downloads: Downloads
    """These settings apply to tables and outlines that are given by URL."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, name in [("dataset", self.dataset), *(("compare", n) for n in self.compare)]:
            if name not in self.datasets:
                known = ", ".join(self.datasets)
                raise ValueError(f"{key}: {name!r} is not under datasets. Use one of {known}")
        if not 4 <= self.years.last - self.years.first <= 150:
            raise ValueError("years: a study takes 5 to 151 years. Move first or last")
        return self


def with_sections[Part: SettingsGroup](
    base: type[Part], sections: Iterable[OptionalSection], module: str
) -> type[Part]:
    """Add a key for each section that has settings. `module` keeps the class as `Full<base>`."""
    fields: dict[str, Any] = {}
    for section in sections:
        if section.settings:
            description = f"These settings serve the target `{section.name}`."
            field = Field(default_factory=section.settings, description=description)
            fields[section.name] = (section.settings, field)
    return create_model(f"Full{base.__name__}", __base__=base, __module__=module, **fields)
