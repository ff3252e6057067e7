"""Read each row's year, quarter or month from a sheet's text. What is ambiguous is refused."""

import re
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.config.inputs import DatedTable, TableFile
from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.seasons import MONTHS
from heatwave_econ.core.time import Time
from heatwave_econ.io import cells
from heatwave_econ.io.dates import DateReader
from heatwave_econ.io.sheets import Sheet, named_column

YEAR_COLUMNS = ("year", "yr", "timeperiod", "time_period", "year_code")
_PART_COLUMNS = {
    Time.MONTH: ("month", "mo", "month_code", "year_month", "yearmonth", "yyyymm", "ym"),
    Time.QUARTER: ("quarter", "qtr", "year_quarter", "yearquarter", "yq"),
}
_DATE_COLUMNS = ("date", "observation_date", "datetime", "period", "time")
PERIOD_COLUMNS = (*YEAR_COLUMNS, *chain(*_PART_COLUMNS.values()), *_DATE_COLUMNS)

PARTS = {
    Time.MONTH: {"sept": 9}
    | {
        spelling: number
        for number, name in enumerate(map(str.lower, MONTHS), start=1)
        for spelling in (name, name[:3], f"m{number}", f"m{number:02d}")
    },
    Time.QUARTER: {
        form.format(number): number
        for number in range(1, 5)
        for form in ("q{}", "q0{}", "{}q", "qtr{}", "quarter{}")
    },
}
"""These are the names of each year's months and quarters, in lower case and without spaces."""
_NUMBER = r"^(\d\d?)(?:[.,]0+)?$"
_QUARTERS = (
    r"^(?P<year>\d{4})[\W_]*q(?:tr|uarter)? ?0?(?P<part>[1-4])$",
    r"^q(?P<part>[1-4])[\W_]*(?P<year>\d{4})$",
    r"^(?P<part>[1-4])q[\W_]*(?P<year>\d{4})$",
)
_NUMBERED_QUARTER = r"^(?P<year>\d{4})[-./:]?(?P<part>[1-4])(?:\.0)?$"
_LATE_IN_UTC = r"[T ](?:1\d|2[0-3]):(?:00|15|30)(?::00(?:\.0+)?)? ?(?:Z|UTC|\+00(?::?00)?)$"
_LOOKS_DATED = re.compile(
    r"(1[89]|2[0-2])\d\d|\d\d?[-/.]\w+[-/.]\d\d|^[a-z]{3}\W\d\d$|^\d{5}$", re.I
)


@dataclass(frozen=True)
class Dating:
    """A dating says which columns give each row's period."""

    year: str | None
    period: str | None = None
    """This holds dates, whole periods such as 2019Q2, or the months or quarters of `year`."""
    unit: Time | None = None
    """The column `period` is known to count these."""
    is_named: bool = False
    """A setting names the column `period`."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.year, self.period])))

    @property
    def is_doubtful(self) -> bool:
        """Tell whether its one column may be a variable, as a month of sowing is."""
        return self.year is None and not self.is_named


def find_dating(sheet: Sheet, time: Time, options: TableFile | None = None) -> Dating | None:
    """Find the columns that the settings name, or else those of a usual name.

    A yearly study asks only for a year, so its table may have a variable called `month`.
    """

    def named(setting: str) -> str | None:
        if not isinstance(options, DatedTable) or not (name := getattr(options, setting)):
            return None
        return named_column(sheet.headers, name, f"{options.key}.{setting}", sheet.name)

    own_year = named("year_column")
    year = own_year or sheet.column(YEAR_COLUMNS)
    if date := named("date_column"):
        return Dating(own_year, date, is_named=True)
    for unit in _PART_COLUMNS:
        if column := named(f"{unit}_column"):
            return Dating(year, column, unit, is_named=True)
    if year and time is Time.YEAR:
        return Dating(year)
    for unit in sorted(_PART_COLUMNS, key=lambda unit: unit is not time):
        if column := sheet.column(_PART_COLUMNS[unit]):
            return Dating(year, column, unit)
    for column in () if own_year else _DATE_COLUMNS:
        if column in sheet.rows and _looks_dated(sheet.rows[column]):
            return Dating(year, column)
    return Dating(year) if year else None


def read_periods(
    sheet: Sheet, dating: Dating, time: Time, options: TableFile | None = None
) -> tuple[Time, np.ndarray]:
    """Return the table's own time, and each row's period in it. `time` is the study's."""
    if dating.period is None and dating.year:
        if not _is_finer_than_years(sheet, dating.year, time, options):
            _refuse_date_format(sheet, options)
            return Time.YEAR, cells.years(sheet, dating.year, options).to_numpy()
        dating = Dating(None, dating.year)
    assert dating.period
    column = sheet.rows[dating.period]
    if found := _parts_of_year(sheet, dating, options):
        own, parts = found
        if dating.year in (None, dating.period):
            where = f"Name it with {options.key}.year_column" if options else "Add one"
            raise sheet.error(column[:1], f"needs a column of years beside it. {where}.")
        _refuse_date_format(sheet, options)
        years = cells.years(sheet, str(dating.year)).to_numpy()
        months = (parts - 1) * own.n_months + 1
        if own is Time.MONTH and time is Time.QUARTER:
            own = Time.QUARTER if _coarsest(months) is Time.QUARTER else own
    else:
        own, years, months = _whole_periods(sheet, dating, time, options)
        if dating.year not in (None, dating.period):
            _require_same_years(sheet, dating, years, options)
    if options and options.crop_year and own.per_year <= time.per_year:
        raise InputError(
            f"{options.key}.crop_year: {sheet.name} is dated by {sheet.headers[dating.period]}, "
            "not by crop years. Leave the setting out."
        )
    return own, own.period_at(years, months)


def require_time(own: Time, time: Time, source: str, *, may_be_coarser: bool = False) -> None:
    """Refuse a table whose periods are not the study's."""
    if own.per_year > time.per_year:
        raise Unavailable(f"{source} is by {own}, but `time` is {time}. {_remedy(own, time)}")
    if own is not time and not may_be_coarser:
        raise Unavailable(
            f"{source} is by {own}, but `time` is {time}. Set `time` to {own} or, if the table "
            f"has {time.plural}, name their column with {time}_column."
        )


def finer_remedy(repeated: Sheet, time: Time) -> str | None:
    """Say what to do about the rows of one region and period, if shorter periods part them."""
    rows = repeated.rows
    differ = [name for name in rows if name in PERIOD_COLUMNS and rows[name].nunique() > 1]
    for unit, names in _PART_COLUMNS.items():
        if unit.per_year > time.per_year and set(differ) & set(names):
            return f"The table is by {unit}, but `time` is {time}. {_remedy(unit, time)}"
    if not differ:
        return None
    return (
        f"They differ in {repeated.headers[differ[0]]}, but `time` is {time}. Give one value for "
        f"each {time}, or set `time` to the table's own period."
    )


def part_named(name: str) -> tuple[Time, int] | None:
    """Read the name of a month or a quarter.

    >>> part_named("Sept."), part_named("Q 2"), part_named("2")
    ((<Time.MONTH: 'month'>, 9), (<Time.QUARTER: 'quarter'>, 2), None)
    """
    bare = re.sub(r"[\s._]", "", name.lower())
    return next(((unit, parts[bare]) for unit, parts in PARTS.items() if bare in parts), None)


def _remedy(own: Time, time: Time) -> str:
    return f"Set `time` to {own}, or give one value for each {time}."


def _looks_dated(column: pd.Series) -> bool:
    first = column[column != ""].head(5)
    return any(_LOOKS_DATED.search(cell) or part_named(cell) for cell in first)


def _is_finer_than_years(sheet: Sheet, column: str, time: Time, options: TableFile | None) -> bool:
    """Tell whether a column of years holds months, quarters or dates instead."""
    text = pd.Series(sheet.rows[column].unique(), dtype=str)
    if cells.single_years(text).fillna(cells.first_of_crop_years(text)).notna().all():
        return False
    try:
        return _whole_periods(sheet, Dating(None, column), time, options)[0] is not Time.YEAR
    except InputError:
        # Most cells tell which of the two readings will name the faulty ones.
        return time is not Time.YEAR and cells.single_years(text).isna().mean() > 0.5


def _date_format(options: TableFile | None) -> str | None:
    return options.date_format if isinstance(options, DatedTable) else None


def _refuse_date_format(sheet: Sheet, options: TableFile | None) -> None:
    if options and _date_format(options):
        raise InputError(
            f"{options.key}.date_format: no dates are read from {sheet.name}. Name their column "
            f"with {options.key}.date_column, or leave the setting out."
        )


def _parts_of_year(
    sheet: Sheet, dating: Dating, options: TableFile | None
) -> tuple[Time, np.ndarray] | None:
    """Read months or quarters that lack their year. Return None if the column holds others."""
    column = sheet.rows[dating.period]
    index, spellings = pd.factorize(column)
    text = pd.Series(spellings, dtype=str)
    names = [part_named(spelling) for spelling in text]
    numbers = text.str.extract(_NUMBER)[0].astype(float)
    units = [name[0] for name in names if name]
    if len(units) + numbers.count() <= len(text) / 2:
        return None
    if (unit := units[0] if units else dating.unit) is None:
        remedy = "Call the column `month` or `quarter`"
        if options:
            remedy = f"Name the column with {options.key}.month_column or quarter_column"
        raise sheet.error(column[:1], f"may be a month or a quarter. {remedy}.")
    named = pd.Series([name[1] if name and name[0] is unit else np.nan for name in names])
    parts = numbers.fillna(named)
    if (is_wrong := ~parts.between(1, unit.per_year).to_numpy()).any():
        problem = f"is no {unit}. Write it as a number from 1 to {unit.per_year}, or drop the row."
        raise sheet.error(column[is_wrong[index]], problem)
    return unit, parts.to_numpy(int)[index]


def _whole_periods(
    sheet: Sheet, dating: Dating, time: Time, options: TableFile | None
) -> tuple[Time, np.ndarray, np.ndarray]:
    """Read cells that each hold a year. Return the table's time, and each row's year and month."""
    column = sheet.rows[dating.period]
    index, spellings = pd.factorize(column)
    text = pd.Series(spellings, dtype=str).str.lower()
    form = _date_format(options)
    if not form and text.str.fullmatch(r"\d{4}(?:\.0)?").all():
        years = text.str[:4].to_numpy(int)[index]
        return Time.YEAR, years, np.ones_like(years)

    patterns = [*_QUARTERS, _NUMBERED_QUARTER] if dating.unit is Time.QUARTER else _QUARTERS
    found = pd.concat([text.str.extract(p) for p in patterns]).groupby(level=0).first()
    if not form and found["year"].count() > len(text) / 2:
        if (is_wrong := found["year"].isna().to_numpy()).any():
            problem = "is not a quarter as the others are. Write it as 2019Q2, or drop the row."
            raise sheet.error(column[is_wrong[index]], problem)
        years, quarters = (found[name].to_numpy(int)[index] for name in ("year", "part"))
        return Time.QUARTER, years, quarters * 3 - 2

    dates = _dates(sheet, str(dating.period), dating.unit, options)
    years, months = dates.dt.year.to_numpy(int), dates.dt.month.to_numpy(int)
    own = _coarsest(months)
    if dating.unit is Time.QUARTER:
        own = Time.QUARTER if own is Time.YEAR else own
    elif dating.unit is Time.MONTH and own is not time:
        own = Time.MONTH
    return own, years, months


def _dates(sheet: Sheet, name: str, unit: Time | None, options: TableFile | None) -> pd.Series:
    column = sheet.rows[name]
    if options and (form := _date_format(options)):
        try:
            dates = cells.by_spelling(column, lambda s: pd.to_datetime(s, "coerce", format=form))
        except ValueError, re.error:
            raise InputError(f'{options.key}.date_format: write it as "%d/%m/%Y".') from None
        if dates.isna().any():
            raise sheet.error(column[dates.isna()], f"does not fit {options.key}.date_format.")
        return dates

    def cleaned(text: pd.Series) -> pd.Series:
        text = text.str.replace(r"(?i)\bsept\b", "sep", regex=True)
        return text.str.replace(r"^(\d{5,8})\.0$", r"\1", regex=True)

    is_doubtful = column.str.fullmatch(r"\d{4}\.\d")
    if unit is None and column.str.fullmatch(r"\d{4}[-/: ][1-4]").all():
        is_doubtful[:] = True
    if is_doubtful.any():
        setting = f", or name the column with {options.key}.quarter_column" if options else ""
        problem = f"may be a month or a quarter. Write it as 2019-06 or 2019Q2{setting}."
        raise sheet.error(column[is_doubtful], problem)
    remedy = "Write dates as 2019-06-21."
    if isinstance(options, DatedTable):
        remedy = f'Set {options.key}.date_format to "%d/%m/%Y" or "%m/%d/%Y", as the file has it.'
    tidy = replace(sheet, rows=cells.by_spelling(column, cleaned).to_frame(name))
    dates = DateReader(monthly=True, remedy=remedy)(tidy, name)
    is_late = cells.by_spelling(column, lambda s: s.str.contains(_LATE_IN_UTC))
    if (is_late := is_late & dates.dt.is_month_end).any():
        problem = "may be the next month's first midnight, in UTC. Write local dates as 2019-06-01."
        raise sheet.error(column[is_late], problem)
    return dates


def _coarsest(months: np.ndarray) -> Time:
    """Tell what dates stand for: years if all are in one month, quarters if in one of each."""
    distinct = np.unique(months)
    if len(distinct) == 1:
        return Time.YEAR
    return Time.QUARTER if np.array_equal(np.diff(distinct), [3, 3, 3]) else Time.MONTH


def _require_same_years(
    sheet: Sheet, dating: Dating, years: np.ndarray, options: TableFile | None
) -> None:
    """Refuse a column of years, such as fiscal ones, that the dates contradict."""
    if (differs := cells.years(sheet, str(dating.year)).to_numpy() != years).any():
        remedy = f"name it alone with {options.key}.date_column" if options else "drop the other"
        problem = f"is not in the row's {dating.year}. If this column is right, {remedy}."
        raise sheet.error(sheet.rows[dating.period][differs], problem)
