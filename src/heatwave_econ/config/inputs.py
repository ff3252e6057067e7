"""These are the settings of a dataset's outlines, tables and climate models."""

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from heatwave_econ.config.locations import is_url
from heatwave_econ.core.model import Transform
from heatwave_econ.core.settings_group import LIST, SOME, Names, SettingsGroup, Year


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is no encoding. Use a name such as cp1252 or gbk") from None
    return name


def _date_format(form: str) -> str:
    if not (re.search("%[Yy]", form) and re.search("%[mbB]", form)):
        raise ValueError(f'{form!r} lacks a year or a month. Write it as "%d/%m/%Y"')
    return form


def _in_order(years: tuple[int, int]) -> tuple[int, int]:
    if years[0] > years[1]:
        raise ValueError("give the first year and then the last, such as [1978, 1982]")
    return years


def _local_if_several(paths: list[str]) -> list[str]:
    if len(paths) > 1 and any(map(is_url, paths)):
        raise ValueError("several files are read from disk. Download them and give their paths")
    return paths


Columns = Annotated[list[str], *SOME]
"""An id is in one column, or in several that make it together."""
Encoding = Annotated[str, AfterValidator(_text_encoding)]
Where = dict[str, Annotated[list[str], *SOME]]
"""A row is kept if each of these columns has one of the values listed for it."""
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
CropYear = Literal["first", "second"]
"""The crop year 2001-02 is 2001 under `first`, and 2002 under `second`."""


class OutlinesFile(SettingsGroup):
    """These settings apply to any file of outlines."""

    key: ClassVar[str]
    """Messages name the settings under this key of the dataset."""
    path: str
    id_column: Columns | None = None
    name_column: str | None = None
    layer: str | None = None
    where: Where = {}
    encoding: Encoding | None = None
    east_of: Longitude | None = None
    """This and the next three keep only the regions whose centres lie so."""
    west_of: Longitude | None = None
    north_of: Latitude | None = None
    south_of: Latitude | None = None


class Counties(OutlinesFile):
    key: ClassVar[str] = "counties"
    fetched_on_request: ClassVar[tuple[str, ...]] = ("AS", "GU", "MP", "PR", "VI")
    """BEA has no income for the territories, so only `panel.parents` brings their weather."""

    combine_areas: bool


class RegionsFile(OutlinesFile):
    key: ClassVar[str] = "regions"
    parent_column: str | None = None
    unit: str | None = None
    units: str | None = None
    parent_unit: str | None = None
    parent_units: str | None = None


class TableFile(SettingsGroup):
    """These settings apply to any table of regions and periods."""

    key: ClassVar[str]
    """Messages name the settings under this key of the dataset."""
    path: str
    encoding: Encoding | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    crop_year: CropYear | None = None
    missing: Annotated[list[str], *LIST] | None = None
    """An empty list says that no number marks a gap, however much it looks like one."""
    not_missing: Annotated[
        list[Annotated[float | str, Field(union_mode="left_to_right")]], *LIST
    ] = []
    """These numbers or labels are true values, though they look like marks for a gap."""
    zero: Names = []
    """These marks stand for zero, as a dash does in some publishers' tables."""


class DatedTable(TableFile):
    """These settings say where a table of any layout has its regions and periods."""

    id_column: Columns | None = None
    year_column: str | None = None
    quarter_column: str | None = None
    month_column: str | None = None
    date_column: str | None = None
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    where: Where = {}

    @property
    def dating_columns(self) -> list[str]:
        named = [self.year_column, self.quarter_column, self.month_column, self.date_column]
        return [name for name in named if name]

    @model_validator(mode="after")
    def _has_one_kind_of_period(self) -> Self:
        named = [self.quarter_column, self.month_column, self.date_column]
        if len(list(filter(None, named))) > 1:
            raise ValueError("give only one of quarter_column, month_column and date_column")
        return self


class OutcomeTable(TableFile):
    """These settings apply to any table that holds an outcome."""

    transform_setting: ClassVar[str] = "panel.transform"
    must_cover_study: ClassVar[bool] = True
    """If this is true, the table must reach over the study's years and fit its outlines."""
    deflate: bool


class Income(OutcomeTable):
    key: ClassVar[str] = "income"
    line: int | None = None
    outcome: str | None = None


class OutcomeFile(OutcomeTable, DatedTable):
    key: ClassVar[str] = "outcome"
    value_column: str | None = None
    population_column: str | None = None
    name: str | None = None
    unit: str | None = None
    per_person: bool = False


class ChannelFile(OutcomeFile):
    key: ClassVar[str] = "channel"
    transform_setting: ClassVar[str] = "channel.transform"
    must_cover_study: ClassVar[bool] = False
    transform: Transform | None = None
    """Without one, the channel takes the outcome's transform."""


class CovariatesFile(DatedTable):
    key: ClassVar[str] = "covariates"
    average_years: Annotated[tuple[Year, Year], AfterValidator(_in_order)] | None = None
    """Each variable becomes a fixed trait: its mean from the first of these years to the last."""


class WarmingFiles(SettingsGroup):
    """These grids hold the warming of one climate model or of an ensemble."""

    path: Annotated[list[str], *SOME, AfterValidator(_local_if_several)]
    """Each is a file, a folder or a pattern. A single file may be a URL."""
    variable: str | None = None
    """This array serves for all temperatures, whatever else the files hold."""
    per_degree: bool | None = None
    """The values are per degree of global warming. Without this setting, their units tell."""
