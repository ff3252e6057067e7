"""A table of regions and years, long or with a column a year, as one row for each of both."""

import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from heatwave_econ.config import table_files
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.io import cells
from heatwave_econ.io.sheets import File, Sheet, plain_name
from heatwave_econ.sources.keys import YEAR_COLUMNS, Keys, is_id_like, named_column, says_total
from heatwave_econ.sources.us.codes import withheld

UNIT_COLUMNS = ("unit", "units", "unit_desc", "cl_unit")
_YEAR_HEADER = re.compile(r"([a-z]\w*?)??_?((?:1[89]|2[0-2])\d\d)(?:_0|_yr\2|(_?[a-z]\w*))?")
_BARE = ("", "x", "y", "yr", "year", "v", "f", "value", "datavalue")
_VALUE_COLUMNS = ("value", "datavalue", "obs_value", "income", "outcome")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """The columns that hold one variable."""

    label: str
    """Its column, or what the names of its columns share."""
    columns: list[str]
    year_column: str | None = None
    years: Sequence[int] = ()
    """Of each column, where no column holds the year."""

    @property
    def is_unnamed(self) -> bool:
        return self.label in (*_BARE, "obs_value", "outcome")

    @property
    def numeric(self) -> list[str]:
        """The columns in which a row of data has a number, and a footnote has none."""
        return [*self.columns, *filter(None, [self.year_column])]


def tables_in(path: Path) -> list[File]:
    """Return the file itself, or the tables in a folder or a zip."""
    tables: list[File]
    if path.is_dir():
        names, tables = table_files.files_under(path), [*table_files.table_files(path)]
    elif path.suffix.lower() == ".zip":
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is not a whole zip file. Download it again.")
        archive = zipfile.ZipFile(path)
        members = {PurePath(m.filename): m.filename for m in archive.infolist() if not m.is_dir()}
        names = list(members)
        tables = [zipfile.Path(archive, members[name]) for name in table_files.tables_among(names)]
    else:
        return [path]
    if not tables:
        kinds = ", ".join(table_files.TABLE_SUFFIXES)
        raise InputError(f"{path} holds no table ({kinds}). Name the file itself.")
    if others := table_files.other_files_among(names):
        log.warning("%s: these files are no tables, and are not read: %s.", path, some(others))
    return tables


def is_header(names: list[str], keys: Keys, year_column: str | None = None) -> bool:
    has_year = not {*YEAR_COLUMNS, plain_name(year_column or "")}.isdisjoint(names)
    if keys.in_header(names):
        has_year |= year_column is not None and len(names) > 2  # then the message can list them
        return has_year or any(len(c) > 1 or stem in _BARE for stem, c in _by_year(names).items())
    return has_year and len(names) > 2


def find_layout(
    sheet: Sheet,
    ids: list[str],
    year: str | None,
    value: str | None,
    setting: str,
    key: str = "outcome",
) -> Layout:
    """`year` and `value` are the columns that the user names; `setting` names the latter."""
    headers = sheet.headers.values()
    year = year and named_column(headers, year, f"{key}.year_column", sheet.name)
    if year := year or sheet.column(YEAR_COLUMNS):
        if value:
            column = named_column(headers, value, setting, sheet.name)
            return Layout(column, [column], year)
        taken = {*ids, year, *YEAR_COLUMNS, *UNIT_COLUMNS, "population"}
        others = [name for name in sheet.rows if name not in taken and not is_id_like(name)]
        if found := sheet.column(_VALUE_COLUMNS) or (others[0] if len(others) == 1 else None):
            return Layout(found, [found], year)
        offered = [sheet.headers[name] for name in others] or list(headers)
    else:
        stems = _by_year(name for name in sheet.rows if name not in ids)
        bare = [stem for stem in stems if stem in _BARE]
        likely = [plain_name(value)] if value else bare or [s for s in stems if len(stems[s]) > 1]
        if len(likely) == 1 and (columns := stems.get(likely[0])):
            return Layout(likely[0], list(columns), years=list(columns.values()))
        if not stems:
            raise InputError(f"{sheet.name}: set {key}.year_column to one of {some(headers, 20)}.")
        if value and bare == list(stems):
            raise InputError(
                f"{setting}: {sheet.name} has a column for each year, and none for {value!r}. "
                f"Leave the setting out; {key}.where chooses among rows."
            )
        offered = [stem for stem in stems if stem]
    raise InputError(f"{sheet.name}: set {setting} to one of {some(offered, 20)}.")


def population_layout(
    sheet: Sheet, values: Layout, named: str | None, key: str = "outcome"
) -> Layout | None:
    if named:
        return find_layout(sheet, [], values.year_column, named, f"{key}.population_column", key)
    offered = sheet.rows if values.year_column else _by_year(sheet.rows)
    if "population" in offered and values.label != "population":
        return population_layout(sheet, values, "population")
    return None


def in_long_form(
    sheet: Sheet,
    ids: pd.Series,
    layout: Layout,
    missing: Sequence[str] = (),
    section: str | None = None,
) -> pd.DataFrame:
    """`region`, `year`, `value` and the `file` of each of `ids` but totals, indexed by line."""
    rows = sheet.rows
    chosen = pd.Series(rows.index.isin(ids.index[ids != ""]), rows.index)
    if layout.year_column:
        undated = rows[chosen & ~rows[layout.year_column].str.contains(r"\d")]
        chosen &= ~rows.index.isin(undated.index[says_total(undated)])
    marks = pd.Series(missing, dtype=str).str.strip().str.lower()
    if len(marks):
        blanked = rows[layout.columns].apply(lambda c: c.mask(c.str.lower().isin(marks), ""))
        sheet = replace(sheet, rows=blanked)
    values = cells.numbers(sheet, layout.columns, large=True, only=chosen, section=section)
    is_mark = values.isin(pd.to_numeric(marks, errors="coerce").tolist()).to_numpy()
    is_gap = is_mark | withheld(rows)[chosen].to_numpy()[:, None]
    if layout.year_column:
        dated = replace(sheet, rows=rows[chosen])
        years = cells.years(dated, layout.year_column).to_numpy()
    else:
        years = np.tile(layout.years, len(values))
    long = {
        REGION: ids[values.index].repeat(len(layout.columns)),
        YEAR: years.astype(int),
        "value": np.where(is_gap, np.nan, values).ravel(),
        "file": sheet.name,
    }
    return pd.DataFrame(long)


def suspected_mark(values: pd.Series) -> float | None:
    """A number such as -999, where it is the only negative among many values."""
    negative = values[values < 0]
    if negative.nunique() != 1 or values.nunique() <= 10:
        return None
    mark = float(negative.iloc[0])
    is_usual = re.fullmatch(r"-99+(\.9+)?", f"{mark:g}") or (mark in (-1, -9) and len(negative) > 2)
    return mark if is_usual else None


def _by_year(names: Iterable[str]) -> dict[str, dict[str, int]]:
    """The columns that are named for a year, under what else their names say.

    >>> _by_year(["name", "2018", "2019_yr2019", "yield2019"])
    {'': {'2018': 2018, '2019_yr2019': 2019}, 'yield': {'yield2019': 2019}}
    """
    stems: dict[str, dict[str, int]] = defaultdict(dict)
    for match in filter(None, map(_YEAR_HEADER.fullmatch, names)):
        stems[plain_name(f"{match[1] or ''} {match[3] or ''}")][match[0]] = int(match[2])
    return dict(stems)
