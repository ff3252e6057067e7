"""Reshape a table of regions and years, long or wide, to one row for each region and year."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heatwave_econ.config.inputs import TableFile
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.io import cells
from heatwave_econ.io.sheets import Sheet, named_column, plain_name
from heatwave_econ.sources.keys import YEAR_COLUMNS, Keys, is_id_like, says_total
from heatwave_econ.sources.tables import read_values

UNIT_COLUMNS = ("unit", "units", "unit_desc", "cl_unit")
_YEAR_HEADER = re.compile(
    r"(?P<before>[a-z]\w*?)??_?(?P<year>(?:1[89]|2[0-2])\d\d)(?:_(?P<next>\d\d|\d{4}))?"
    r"(?:_0|_yr(?P=year)|(?P<after>_?[a-z]\w*))?"
)
_BARE = ("", "x", "y", "yr", "year", "fy", "v", "f", "value", "datavalue")
_VALUE_COLUMNS = ("value", "datavalue", "obs_value", "income", "outcome")


@dataclass(frozen=True)
class Layout:
    """A layout says which columns hold one variable."""

    label: str
    """This is the name of its column, or what the names of its columns share."""
    columns: list[str]
    year_column: str | None = None
    years: Sequence[int] = ()
    """Where no column holds the year, these are the years of `columns`."""

    @property
    def is_unnamed(self) -> bool:
        return self.label in (*_BARE, "obs_value", "outcome")

    @property
    def numeric(self) -> list[str]:
        """List the columns in which a row of data has a number, and a footnote has none."""
        return [*self.columns, *filter(None, [self.year_column])]


def is_header(names: list[str], keys: Keys, year_column: str | None = None) -> bool:
    has_year = not {*YEAR_COLUMNS, plain_name(year_column or "")}.isdisjoint(names)
    if keys.in_header(names):
        has_year |= year_column is not None and len(names) > 2  # A message can then list them.
        return has_year or any(len(c) > 1 or stem in _BARE for stem, c in _by_year(names).items())
    return has_year and len(names) > 2


def find_year_column(sheet: Sheet, named: str | None, options: TableFile) -> str | None:
    if named:
        return named_column(sheet.headers, named, f"{options.key}.year_column", sheet.name)
    return sheet.column(YEAR_COLUMNS)


def find_layout(
    sheet: Sheet,
    ids: list[str],
    year: str | None,
    value: str | None,
    setting: str,
    options: TableFile,
) -> Layout:
    """Find a variable. The user may have named its `year` column, and its `value` by `setting`."""
    headers = sheet.headers
    if year := find_year_column(sheet, year, options):
        if value:
            column = named_column(headers, value, setting, sheet.name)
            return Layout(column, [column], year)
        taken = {*ids, year, *YEAR_COLUMNS, *UNIT_COLUMNS, "population"}
        others = [name for name in sheet.rows if name not in taken and not is_id_like(name)]
        if found := sheet.column(_VALUE_COLUMNS) or (others[0] if len(others) == 1 else None):
            return Layout(found, [found], year)
        offered = [headers[name] for name in others] or list(headers.values())
    else:
        stems = _by_year(name for name in sheet.rows if name not in ids)
        bare = [stem for stem in stems if stem in _BARE]
        likely = [plain_name(value)] if value else bare or [s for s in stems if len(stems[s]) > 1]
        if len(likely) == 1 and (columns := stems.get(likely[0])):
            years = [_year_of_header(sheet, name, options) for name in columns]
            return Layout(likely[0], columns, years=years)
        if not stems:
            listed = some(headers.values(), 20)
            raise InputError(f"{sheet.name}: set {options.key}.year_column to one of {listed}.")
        if value and bare == list(stems):
            raise InputError(
                f"{setting}: {sheet.name} has a column for each year, and none for {value!r}. "
                f"Leave the setting out; {options.key}.where chooses among rows."
            )
        offered = [stem for stem in stems if stem]
    raise InputError(f"{sheet.name}: set {setting} to one of {some(offered, 20)}.")


def population_layout(
    sheet: Sheet, values: Layout, named: str | None, options: TableFile
) -> Layout | None:
    offered = sheet.rows if values.year_column else _by_year(sheet.rows)
    if not named and ("population" not in offered or values.label == "population"):
        return None
    setting = f"{options.key}.population_column"
    return find_layout(sheet, [], values.year_column, named or "population", setting, options)


def in_long_form(sheet: Sheet, ids: pd.Series, layout: Layout, options: TableFile) -> pd.DataFrame:
    """Return `region`, `year`, `value`, `mark` and `file` for all but totals, indexed by line."""
    ids = ids[ids != ""]
    if layout.year_column:
        rows = sheet.rows.loc[ids.index]
        undated = rows[~rows[layout.year_column].str.contains(r"\d")]
        ids = ids.drop(undated.index[says_total(undated)])
    values, marks = read_values(sheet, layout.columns, ids, options)
    if layout.year_column:
        dated = replace(sheet, rows=sheet.rows.loc[values.index])
        years = cells.years(dated, layout.year_column, options).to_numpy()
    else:
        years = np.tile(layout.years, len(values))
    long = {
        REGION: ids[values.index].repeat(len(layout.columns)),
        YEAR: years.astype(int),
        "value": values.to_numpy().ravel(),
        "mark": marks.ravel(),
        "file": sheet.name,
    }
    return pd.DataFrame(long)


def _year_of_header(sheet: Sheet, name: str, options: TableFile) -> int:
    match = _YEAR_HEADER.fullmatch(name)
    assert match
    if not match["next"]:
        return int(match["year"])
    if not options.crop_year:
        raise InputError(
            f"{sheet.name}: the column {sheet.headers[name]!r} is not one year. "
            + cells.crop_year_remedy(options)
        )
    return int(match["year"]) + (1 if options.crop_year == "second" else 0)


def _by_year(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the columns that are named for a year or a crop year by what else their names say.

    >>> _by_year(["name", "2018", "2019_yr2019", "yield2019_20", "1990_2019"])
    {'': ['2018', '2019_yr2019'], 'yield': ['yield2019_20']}
    """
    stems = defaultdict(list)
    for match in filter(None, map(_YEAR_HEADER.fullmatch, names)):
        if not match["next"] or str(int(match["year"]) + 1).endswith(match["next"]):
            stems[plain_name(f"{match['before'] or ''} {match['after'] or ''}")].append(match[0])
    return dict(stems)
