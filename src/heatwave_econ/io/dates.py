"""Read dates from a sheet's text. A column that could be read in two ways is refused."""

import pandas as pd

from heatwave_econ.io.cells import by_spelling
from heatwave_econ.io.sheets import Sheet

_TIME_OF_DAY = r"[T\s]+\d{1,2}:\d{2}.*$"
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y%m%d", "%Y-%m", "%YM%m", "%m-%Y", "%m-%d-%Y", "%d-%m-%Y", "%m-%d-%y"),
    *("%d-%m-%y", "%d-%b-%Y", "%d-%B-%Y", "%d-%b-%y", "%b-%d-%Y", "%B-%d-%Y", "%b-%Y", "%B-%Y"),
    *("%b-%y", "%Y-%b", "%Y-%b-%d", "%Y-%B", "%Y-M%m", "%Y%m", "%d%b%Y", "%b%Y"),
)
_DIGITS = {"%Y%m%d": 8, "%Y%m": 6}


class DateReader:
    """Read a column of dates, and keep to the spelling that it first found."""

    def __init__(
        self, *, monthly: bool = False, remedy: str = "Write dates as 2019-06-21."
    ) -> None:
        """Dates that are `monthly` are read in the way that gives each a month of its own."""
        self._monthly, self._remedy = monthly, remedy
        self._formats: tuple[str, ...] = (*_DATE_FORMATS, "serial")

    def __call__(self, sheet: Sheet, column: str) -> pd.Series:
        cells = sheet.rows[column]

        def read(spellings: pd.Series) -> pd.Series:
            text = spellings.str.replace(_TIME_OF_DAY, "", regex=True)
            text = text.str.replace(r"[-/.,:_\s]+", "-", regex=True)
            readings = {form: _dates(text, form) for form in self._formats}
            most = max(dates.count() for dates in readings.values())
            best = {form: dates for form, dates in readings.items() if dates.count() == most}
            if self._monthly:
                months = {form: dates.dt.to_period("M").nunique() for form, dates in best.items()}
                best = {form: best[form] for form in best if months[form] == max(months.values())}
            dates, *others = best.values()
            if dates.isna().any():
                problem = "is not a date as the others are. Write it as 2019-06-21."
                raise sheet.error(cells[cells.isin(spellings[dates.isna()])], problem)
            if any(not other.equals(dates) for other in others):
                problem = f"may have the day or the month first. {self._remedy}"
                raise sheet.error(cells, problem)
            self._formats = tuple(best)
            return dates

        return by_spelling(cells, read)


def _dates(text: pd.Series, form: str) -> pd.Series:
    if form == "serial":  # A spreadsheet counts days from the end of 1899.
        days = pd.to_numeric(text.where(text.str.fullmatch(r"\d{5}")))
        dates = pd.Timestamp("1899-12-30") + pd.to_timedelta(days.fillna(0), unit="D")
        return dates.where(days.notna())
    whole = text.where(text.str.len() == _DIGITS[form]) if form in _DIGITS else text
    dates = pd.to_datetime(whole, format=form, errors="coerce")
    if "%y" in form:  # 1/1/47 is 1947, not 2047.
        dates = dates.mask(dates > pd.Timestamp.now(), dates - pd.DateOffset(years=100))
    return dates
