"""Read a monthly price index, as FRED or BLS serves it or as a spreadsheet saved it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.outcome import Observed
from heatwave_econ.core.seasons import MONTHS
from heatwave_econ.core.time import Time
from heatwave_econ.io import cells
from heatwave_econ.io.dates import DateReader
from heatwave_econ.io.sheets import Sheet, first_of, naming_the_encoding, read_sheet

NEVER_PUBLISHED = [pd.Period("2025-10", "M")]  # BLS collected no prices during the shutdown.
_DATE_COLUMNS = ("observation_date", "date", "month", "period", "time")
_VALUE_COLUMNS = ("cpiaucsl", "cpi", "value", "index")
_MONTHS = [name[:3].lower() for name in MONTHS]
_ALL_ITEMS = "CUSR0000SA0"  # BLS has this name for CPIAUCSL.
_MAX_MONTHLY_CHANGE = 0.25


def deflated(observed: Observed, path: Path, base_year: int) -> Observed:
    """Put the outcome in the prices of `base_year`, by the mean index of each row's own period."""
    table, time = observed.table, observed.time
    periods = time.periods_of(table)
    base, filled = read_cpi(path, [base_year])
    prices, filled_later = read_cpi(path, np.unique(periods).tolist(), time)
    real = table["value"] * (base[base_year] / prices[periods].to_numpy())
    filled = sorted({*filled, *filled_later})
    outcome = observed.outcome.changed(base_year=base_year, cpi_months_filled=filled)
    return replace(observed, outcome=outcome, table=table.assign(value=real))


def read_cpi(
    path: Path, periods: Iterable[int], time: Time = Time.YEAR
) -> tuple[pd.Series, list[str]]:
    """Return the mean of each period's months, and any month that was interpolated."""
    with naming_the_encoding(None):
        monthly = read_months(path)
    filled = []
    for month in NEVER_PUBLISHED:
        if month not in monthly.index and {month - 1, month + 1} <= set(monthly.index):
            monthly[month] = (monthly[month - 1] + monthly[month + 1]) / 2
            filled.append(month)

    def period_of(month: pd.Period) -> int:
        return time.period_at(month.year, month.month)

    needed, by_period = sorted(set(periods)), monthly.sort_index().groupby(period_of)
    counts = by_period.count().reindex(needed, fill_value=0)
    if len(short := counts[counts < time.n_months]):
        if time is Time.MONTH:
            lack = f"has no value for {some(map(time.label, short.index))}"
        else:
            found = some(f"{time.label(p)} ({count} months)" for p, count in short.items())
            lack = (
                f"needs all {time.n_months} months of each {time} used, but has fewer for {found}"
            )
        raise Unavailable(
            f"{path} {lack}. Download the whole monthly series, or change years or panel.base_year."
        )
    return by_period.mean()[needed], [str(month) for month in filled if period_of(month) in needed]


def read_months(path: Path) -> pd.Series:
    sheet = read_sheet(path, _is_header, "a date and a value, such as DATE and CPIAUCSL")
    if "year" in sheet.rows and not sheet.column(_DATE_COLUMNS[:2]):
        sheet = _with_dates(cells.split_notes(sheet, "year", list(sheet.rows))[0])
    date_column = str(sheet.column(_DATE_COLUMNS))
    others = [name for name in sheet.rows if name != date_column]
    column = others[0] if len(others) == 1 else sheet.column(_VALUE_COLUMNS)
    if column is None:
        raise InputError(f"{path}: name the index's column `cpi`. It has {some(others)}.")
    if sheet.rows.index.is_unique:  # Otherwise each line held a year, and the notes are gone.
        sheet, _ = cells.split_notes(sheet, date_column, [column])
    months = DateReader(monthly=True)(sheet, date_column).dt.to_period("M")
    cells.refuse_duplicates(months.to_frame(), str(path))

    table = sheet.rows.assign(_month=months, _level=cells.numbers(sheet, [column])[column])
    table = table.dropna(subset="_level").sort_values("_month")
    levels, months = table["_level"], table["_month"]
    jumps = np.log(levels.where(levels > 0)).diff().abs() / months.astype(int).diff()
    if (implausible := (levels <= 0) | (jumps > _MAX_MONTHLY_CHANGE)).any():
        problem = "does not continue a price index. Give levels, not rates, and empty any gap."
        raise sheet.error(table[column][implausible], problem)
    return levels.set_axis(pd.PeriodIndex(months))


def _with_dates(sheet: Sheet) -> Sheet:
    """BLS gives a year and a period, or a column a month. Its own averages are left out."""
    rows = sheet.rows
    if "series_id" in rows:
        series = rows["series_id"].unique()
        if len(series) > 1 and _ALL_ITEMS not in series:
            raise InputError(f"{sheet.name} holds several series: {some(series)}. Keep one.")
        rows = rows[rows["series_id"] == _ALL_ITEMS] if len(series) > 1 else rows
    if (period := sheet.column(["period", "month"])) is None:
        if not (months := [name for name in rows if name[:3] in _MONTHS]):
            return sheet
        period, rows = "month", rows.melt("year", months, "month", "cpi", ignore_index=False)
        rows = rows.sort_index(kind="stable")
    rows = rows[~rows[period].str.fullmatch(r"(?i)M13|S0\d|annual")]
    number = rows[period].str.extract(r"^M?(\d\d?)(?:\.0)?$", expand=False)
    month = number.str.zfill(2).fillna(rows[period].str[:3])
    year = cells.years(replace(sheet, rows=rows), "year").astype(str)
    dates = (year + "-" + month).where(rows[period].str.count(r"\d") < 4, rows[period])
    values = rows.drop(columns=["year", period, "series_id"], errors="ignore")
    return replace(sheet, rows=values.assign(date=dates))


def _is_header(names: list[str]) -> bool:
    by_month = "year" in names and any(name[:3] == "jan" for name in names)
    return by_month or (len(names) > 1 and first_of(_DATE_COLUMNS, names) is not None)
