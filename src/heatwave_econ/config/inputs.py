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
    """This file, folder or URL holds outlines that geopandas reads."""
    id_column: Columns | None = None
    """This column holds the ids, or these columns together."""
    name_column: str | None = None
    """This column holds the regions' names."""
    layer: str | None = None
    """This layer or shapefile is read, if there are several."""
    where: Where = {}
    """Only such rows are kept, as in `{LEVL_CODE: 3}`."""
    encoding: Encoding | None = None
    """The shapefile's text has this encoding, whatever its `.cpg` says."""
    east_of: Longitude | None = None
    """Only regions with centres east of this longitude are kept."""
    west_of: Longitude | None = None
    """Only those west of it are kept."""
    north_of: Latitude | None = None
    """Only those north of this latitude are kept."""
    south_of: Latitude | None = None
    """Only those south of it are kept."""


class Counties(OutlinesFile):
    key: ClassVar[str] = "counties"
    fetched_on_request: ClassVar[tuple[str, ...]] = ("AS", "GU", "MP", "PR", "VI")
    """BEA has no income for the territories, so only `panel.parents` brings their weather."""

    combine_areas: bool
    """Virginia's cities join their counties, and Kalawao joins Maui, as in BEA's tables."""


class RegionsFile(OutlinesFile):
    key: ClassVar[str] = "regions"
    parent_column: str | None = None
    """This column holds each region's larger area, such as its state."""
    unit: str | None = None
    """The paper calls a region this, such as `district`."""
    units: str | None = None
    """This is the plural of `unit`, if it is irregular."""
    parent_unit: str | None = None
    """The paper calls a parent this."""
    parent_units: str | None = None
    """This is the plural of `parent_unit`."""


class TableFile(SettingsGroup):
    """These settings apply to any table of regions and periods."""

    key: ClassVar[str]
    """Messages name the settings under this key of the dataset."""
    path: str
    """This file, folder or URL holds the table."""
    encoding: Encoding | None = None
    """Text that is not Unicode has this encoding, such as `cp1252` or `gbk`."""
    sheet: str | None = None
    """This sheet of a workbook is read."""
    decimal: Literal[".", ","] | None = None
    """This is the decimal mark, where `1,234` could be read in two ways."""
    crop_year: CropYear | None = None
    """The crop year `2001-02` is 2001 under `first`, and 2002 under `second`."""
    missing: Annotated[list[str], *LIST] | None = None
    """These further marks stand for a gap. `[]` says that no number does."""
    not_missing: Annotated[
        list[Annotated[float | str, Field(union_mode="left_to_right")]], *LIST
    ] = []
    """These are true values, though they look like such marks."""
    zero: Names = []
    """These marks stand for zero, as a dash does in some tables."""


class DatedTable(TableFile):
    """These settings say where a table of any layout has its regions and periods."""

    id_column: Columns | None = None
    """This column holds the ids, or these columns together."""
    year_column: str | None = None
    """This column holds the years."""
    quarter_column: str | None = None
    """This column holds quarters, with or without their year."""
    month_column: str | None = None
    """This column holds months, likewise."""
    date_column: str | None = None
    """This column holds a date within each period."""
    date_format: Annotated[str, AfterValidator(_date_format)] | None = None
    """The dates are written so, as in `"%d/%m/%Y"`."""
    where: Where = {}
    """Only such rows are kept, as in `{Item: Rice}`."""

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
    """Values are put in the prices of `panel.base_year`, by the dataset's `cpi`."""


class Income(OutcomeTable):
    key: ClassVar[str] = "income"
    line: int | None = None
    """This is BEA's line code. Without it, per capita personal income is read."""
    outcome: str | None = None
    """The paper calls the line this."""


class OutcomeFile(OutcomeTable, DatedTable):
    key: ClassVar[str] = "outcome"
    value_column: str | None = None
    """This column holds the values. With a column for each period, their names share this."""
    population_column: str | None = None
    """This column holds the population, for weights, totals and Poisson's exposure."""
    name: str | None = None
    """The paper calls the outcome this."""
    unit: str | None = None
    """The outcome is in this unit. `percent` and `fraction` change how effects are worded."""
    per_person: bool = False
    """The paper may multiply an effect by the population."""


class ChannelFile(OutcomeFile):
    key: ClassVar[str] = "channel"
    transform_setting: ClassVar[str] = "channel.transform"
    must_cover_study: ClassVar[bool] = False
    transform: Transform | None = None
    """This replaces `panel.transform` for the channel."""


class CovariatesFile(DatedTable):
    key: ClassVar[str] = "covariates"
    average_years: Annotated[tuple[Year, Year], AfterValidator(_in_order)] | None = None
    """Each variable becomes its mean from the first of these years to the last."""


class WarmingFiles(SettingsGroup):
    """These grids hold the warming of one climate model or of an ensemble."""

    path: Annotated[list[str], *SOME, AfterValidator(_local_if_several)]
    """Each is a file, a folder or a pattern. A single file may be a URL."""
    variable: str | None = None
    """This array serves for all temperatures, whatever else the files hold."""
    per_degree: bool | None = None
    """The values are per degree of global warming. Otherwise their units tell."""
