"""Open a long table of weather, and find the columns of its dates and variables."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.units import unit_named
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.sheets import HeaderTest, Sheet, first_of, plain_name, stream_sheets
from heatwave_econ.sources.weather.intake import GENERIC_NAMES

MAX_BYTES = 20_000_000_000
_DATES = ("date", "time", "valid_time", "datetime")
_YEARS, _MONTHS, _DAYS = ("year", "yr"), ("month", "mo", "mon"), ("day", "dy")
_DAYS_OF_YEAR = ("doy", "yday", "day_of_year", "dayofyear", "julian_day", "jday")
_DATED = "a date (as `date`; as `year`, `month` and `day`; or as `year` and `doy`)"
_EXPECTED = f"{_DATED} and a column of ids (name an unusual one with weather.id_column)"


def date_columns(names: Collection[str]) -> list[str]:
    """Find the date: one column, a year and a day of it, or a year, a month and a day.

    >>> date_columns(["id", "year", "doy", "t2m_max"]), date_columns(["id", "year"])
    (['year', 'doy'], [])
    """
    date, year, month, day, day_of_year = (
        first_of(usual, names) for usual in (_DATES, _YEARS, _MONTHS, _DAYS, _DAYS_OF_YEAR)
    )
    if date:
        return [date]
    if year and month and day:
        return [year, month, day]
    if year and day_of_year:
        return [year, day_of_year]
    return ["day"] if "day" in names else []


def find_column(
    names: list[str], variable: str, options: FileWeather
) -> tuple[str, str | None] | None:
    """Return the variable's column and unit. A unit may follow its name, as in `tmax_f`."""
    own = options.own_name(variable)
    usual = list(VARIABLES[variable].usual_names)
    if getattr(options, variable) and variable == "tmean":
        usual += GENERIC_NAMES
    for name in [plain_name(own)] if own else usual:
        for column in names:
            # The user's own name may end in its unit too.
            suffix = column.rpartition("_")[2] if own and column == name else column[len(name) :]
            unit = unit_named(suffix, VARIABLES[variable]) if "_" in column else None
            if column == name or (column.startswith(name + "_") and unit):
                return column, options.unit_of(variable) or unit
    return None


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


def header_of(path: Path, options: FileWeather) -> list[str]:
    first = next(sheets_of(path, options, lambda _: True, rows=1), None)
    return [] if first is None else list(first.rows)


def sheets_of(
    path: Path, options: FileWeather, has_ids: HeaderTest, rows: int = 1_000_000
) -> Iterator[Sheet]:
    """Read the table in parts, below the first header that has a date and ids."""

    def is_header(names: list[str]) -> bool:
        return bool(date_columns(names)) and has_ids(names)

    if not is_parquet(path):
        yield from stream_sheets(path, is_header, _EXPECTED, MAX_BYTES, encoding=options.encoding)
        return
    try:
        file = pq.ParquetFile(path)
        headers = {plain_name(name): name for name in file.schema_arrow.names}
        if not is_header(list(headers)) or len(headers) < len(file.schema_arrow):
            raise InputError(
                f"{path} needs {_EXPECTED}; it has {some(file.schema_arrow.names, 10)}."
            )
        start = 1
        for batch in file.iter_batches(batch_size=rows):
            part = batch.replace_schema_metadata().to_pandas(date_as_object=False)
            part = part.set_axis(list(headers), axis=1).set_axis(range(start, start + len(part)))
            start += len(part)
            yield Sheet(str(path), [], part, headers=headers)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}). Replace it.") from None
