"""Read a line of one of BEA's county tables, or a table of county, year and value."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import pandas as pd

from heatwave_econ.config.inputs import Income
from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.outcome import PUBLISHED_OUTCOME, Observed, Outcome
from heatwave_econ.core.regions import YEAR, Regions
from heatwave_econ.core.time import Time
from heatwave_econ.io.sheets import Sheet, naming_the_encoding
from heatwave_econ.sources import layouts, tables
from heatwave_econ.sources.keys import Keys
from heatwave_econ.sources.outcomes import Reading, Requirements, observe, refuse_real_prices
from heatwave_econ.sources.us.codes import FipsCodes, are_counties, code_columns

BEA = "U.S. Bureau of Economic Analysis"
FIRST_YEAR = 1969
"""BEA's series for counties begin in this year."""
_NOT_A_COUNTY = r"\((?:Metropolitan|Micropolitan|Nonmetropolitan|Combined Stat)"
_API_LINES = {
    "CAINC1-1": "Personal income",
    "CAINC1-2": "Population",
    "CAINC1-3": PUBLISHED_OUTCOME,
}
_MULTIPLES = {"3": "thousands of ", "6": "millions of "}
_VALUE_SETTING = "outcome.value_column (with `outcome` in place of `income`)"
_EXPECTED = (
    "county codes (GeoFIPS or fips; names alone are not enough) and either a column "
    "for each year or the columns year and value"
)


@dataclass(frozen=True)
class _BeaTable:
    sheet: Sheet
    layout: layouts.Layout
    ids: pd.Series
    notes: list[str]


def read_income(
    path: Path,
    options: Income,
    regions: Regions,
    years: range,
    *,
    time: Time = Time.YEAR,
    weight: str | None = None,
    **required: Unpack[Requirements],
) -> Observed:
    """Read as `read_outcome` does, but refuse a table that lacks any one of the years required."""
    if time is Time.YEAR and years[0] < FIRST_YEAR < years[-1]:
        years = range(FIRST_YEAR, years.stop)  # Rows with earlier lags are counted as lost.
    covering = years if (given := required.get("covering")) is None else given
    keys = Keys(regions, own_scheme=FipsCodes(are_counties(regions)))

    def is_header(names: list[str]) -> bool:
        has_ids = bool(code_columns(names)) or not are_counties(regions)
        return has_ids and layouts.is_header(names, keys)

    with naming_the_encoding(options.key):
        sheets = tables.read_sheets(path, options, is_header, _EXPECTED)
        found = [_read_table(sheet, keys, options, time) for sheet in sheets]
        keys.require_some(pd.concat([table.ids for table in found]), str(path))
        readings = [_read_line(table, options, time, weight) for table in found]
        observed = observe(readings, str(path), regions, years, options, required)
    if absent := sorted(set(covering) - set(observed.table[YEAR].unique())):
        raise Unavailable(f"{path} has no value for {some(absent)}. Use a table with every year.")
    return observed


def _read_table(sheet: Sheet, keys: Keys, options: Income, time: Time) -> _BeaTable:
    columns = keys.columns(sheet)
    layout = layouts.find_layout(sheet, columns, None, _VALUE_SETTING, time, options)
    sheet, ids, notes = keys.read(sheet, columns, layout.numeric)
    if "geoname" in sheet.rows:
        # BEA leaves no cell empty, and ends with notes.
        is_empty = sheet.rows[layout.columns[-1]] == ""
        if is_empty.iloc[-1] and is_empty.sum() == 1 and not notes and not layout.dating:
            raise InputError(
                f"{sheet.name} is cut off in line {is_empty.index[-1]}. Download it again or, if "
                "its last value is missing, write (NA) there."
            )
        is_metro = sheet.rows["geoname"].str.contains(_NOT_A_COUNTY)
        ids = ids.mask(is_metro & ~keys.regions.knows(ids), "")
    return _BeaTable(sheet, layout, ids, notes)


def _read_line(table: _BeaTable, options: Income, time: Time, weight: str | None) -> Reading:
    sheet, layout = table.sheet, table.layout
    descriptions = _descriptions(sheet)
    is_outcome, name = _choose_line(sheet, descriptions, layout, options)
    first = sheet.rows[is_outcome].iloc[0]
    unit = _unit(first) or ("dollars" if name == PUBLISHED_OUTCOME else "")
    if options.deflate:
        words = f"{first.get('description', '')} {unit}".strip()
        refuse_real_prices(words, sheet.name, "income.deflate")
        if {"unit", "cl_unit"} & set(sheet.rows) and "dollar" not in words.lower():
            raise InputError(
                f"{sheet.name}: {words!r} is not in current dollars. Set income.deflate to false."
            )

    ids = table.ids[is_outcome]
    if counted := layouts.population_layout(sheet, layout, None, time, options):
        people = layouts.in_long_form(sheet, ids, counted, time, options, may_be_coarser=True)
    else:
        is_people = descriptions.str.lower().str.startswith("population")
        people = layouts.in_long_form(sheet, table.ids[is_people], layout, time, options)
    release = re.search(r"Last updated:\s*(\w+ \d+,? \d{4})", " ".join(sheet.titles + table.notes))
    outcome = Outcome(
        name=options.outcome or name,
        unit=unit,
        per_person=name.lower().startswith("per capita"),
        publisher=BEA if sheet.column(["geofips", "geo_fips"]) else None,
        release=release[1] if release else None,
    )
    values = layouts.in_long_form(sheet, ids, layout, time, options)
    measure = [name, unit, outcome.release or ""]
    weights = layouts.weights_beside(sheet, ids, layout, weight, time, options)
    return Reading(outcome, measure, sheet, ids, values, people, weights, time, weight)


def _descriptions(sheet: Sheet) -> pd.Series:
    """Return each row's description, without its unit and footnote mark."""
    blank = pd.Series("", sheet.rows.index)
    descriptions = sheet.rows.get("description", sheet.rows.get("code", blank).map(_API_LINES))
    words = descriptions.fillna("").astype(str).str.replace("[\\s\u00a0]+", " ", regex=True)
    return words.str.replace(r"\s*(\(.*|\d+/)$", "", regex=True)


def _lines(sheet: Sheet) -> pd.Series | None:
    if column := sheet.column(["linecode", "line_code"]):
        return sheet.rows[column].str.replace(r"[.,]0+$", "", regex=True)
    if "cl_unit" in sheet.rows and "code" in sheet.rows:  # The API writes CAINC1-3.
        return sheet.rows["code"].str.replace(".*-", "", regex=True)
    return None


def _unit(row: pd.Series) -> str:
    in_description = re.search(r"\((.*(?:dollars|persons|jobs))\)", row.get("description", ""))
    unit = row.get("unit") or row.get("cl_unit") or (in_description[1] if in_description else "")
    multiple = "" if " of " in unit else _MULTIPLES.get(row.get("unit_mult", ""), "")
    return str(multiple + unit.lower())


def _choose_line(
    sheet: Sheet, descriptions: pd.Series, layout: layouts.Layout, options: Income
) -> tuple[pd.Series, str]:
    """Find the outcome's rows and name. A table is never assumed to be income per person."""
    lines = _lines(sheet)
    offered = descriptions if lines is None else (lines + " " + descriptions).str.strip()
    every_row = pd.Series(True, sheet.rows.index)

    if options.line is not None:
        if lines is None or not (chosen := lines == str(options.line)).any():
            found = "no LineCode column" if lines is None else some(offered.unique())
            raise InputError(f"{sheet.name} has no line {options.line} (income.line): {found}.")
        name = descriptions[chosen].iloc[0] or f"line {options.line}"
        return chosen, name[0].lower() + name[1:]
    if (chosen := descriptions.str.lower() == PUBLISHED_OUTCOME).any():
        same_line = chosen if lines is None else lines.isin(set(lines[chosen]) - {""})
        return chosen | same_line, PUBLISHED_OUTCOME
    if offered.nunique() > 1 or ((offered != "").any() and not options.outcome):
        raise InputError(
            f"{sheet.name} has no line of {PUBLISHED_OUTCOME}; it has {some(offered.unique())}. "
            "To study one of those, set income.line."
        )
    if any(title.lower().startswith(PUBLISHED_OUTCOME) for title in sheet.titles):
        return every_row, PUBLISHED_OUTCOME
    if layout.dating:
        return every_row, Outcome().name if layout.is_unnamed else layout.label.replace("_", " ")
    if not options.outcome:
        raise InputError(
            f"{sheet.name} does not say what it measures, and totals look like income per person. "
            "Name it with income.outcome, or download the table with its Description column."
        )
    return every_row, options.outcome
