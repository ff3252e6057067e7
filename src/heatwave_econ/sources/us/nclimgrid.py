"""Fetch the monthly files of NOAA's nClimGrid-Daily county averages, and make tables of them."""

import re
from functools import partial, reduce
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from heatwave_econ.config.locations import DOWNLOADS, without_secrets
from heatwave_econ.config.weather import NclimgridWeather
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.origin import Receipt, WeatherOrigin
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io.download import NotData, download, fetch_all, sole_writer
from heatwave_econ.io.parquet import write_table
from heatwave_econ.sources.us.codes import STATE_POSTAL

FIRST_YEAR = 1951
_NOAA_NAMES = {"tmax": "tmax", "tmin": "tmin", "rain": "prcp"}
_COLUMNS = {"tmax": "tmax_c", "tmin": "tmin_c", "rain": "rain_mm"}
# A day ends early on the morning of its date, so these mostly belong to the day before.
_DATED_LATE = ("tmax", "rain")
_FILL_VALUE = np.float32(-999.99)
_PARALLEL_REQUESTS = 4
_DISTRICT_OF_COLUMBIA = "18511"  # NOAA files it under Maryland.
# NCEI numbers the 48 contiguous states alphabetically, which is the order of their FIPS codes.
_CONTIGUOUS = [fips for fips in STATE_POSTAL if fips <= "56" and fips not in ("02", "11", "15")]
STATE_FIPS = {f"{number:02d}": fips for number, fips in enumerate(_CONTIGUOUS, start=1)}

Month = tuple[str, pd.Period]
"""A file holds one month of one variable."""


def fetch(
    options: NclimgridWeather,
    regions: Regions,
    variables: list[str],
    first_year: int,
    last_year: int,
    folder: Path,
) -> Receipt:
    """Download the months that are absent, and write a table a variable and year in `folder`."""
    if first_year < FIRST_YEAR:
        raise InputError(
            f"nClimGrid begins in {FIRST_YEAR}, but the baseline needs {first_year}. "
            "Raise years.first or lower heatwaves.baseline_years."
        )
    shifts = {v: int(options.shift_tmax and v in _DATED_LATE) for v in variables}
    years = {
        (v, year): [(v, m) for m in pd.period_range(f"{year}-01", periods=12 + shift, freq="M")]
        for v, shift in shifts.items()
        for year in range(first_year, last_year + 1)
    }
    months = list(dict.fromkeys(month for of_year in years.values() for month in of_year))
    # The last month is the likeliest to be unpublished.
    latest = max(months, key=lambda month: month[1])
    _download(options, [latest], has_answered=False)
    counties = _read_kept(latest).columns
    own = [*regions.ids, *(part for parts in regions.parts.values() for part in parts)]
    if not np.isin(regions.recognise(counties), own).any():
        raise InputError(
            "nClimGrid has the counties of the contiguous US, by FIPS code, and none of "
            f"{some(regions.ids, 3)} is one. Use the weather source era5_open."
        )
    _download(options, months, has_answered=True)

    files: dict[str, list[str]] = {variable: [] for variable in variables}
    for (variable, year), of_year in years.items():
        by_month = [_read_kept(month) for month in of_year]
        _require_same_counties(of_year, by_month)
        wide = pd.concat(by_month).shift(-shifts[variable], "D").loc[str(year)]
        table = {
            REGION: pd.Categorical(wide.columns).repeat(len(wide)),
            "date": np.tile(wide.index, wide.shape[1]),
            _COLUMNS[variable]: wide.to_numpy().T.ravel(),
        }
        files[variable].append(str(folder / f"{variable}_{year}.parquet"))
        write_table(pd.DataFrame(table), files[variable][-1], id_column="fips")
    origin = WeatherOrigin(
        source=options.source,
        described_as="NOAA nClimGrid-Daily",
        origin=without_secrets(options.url),
        tmax_moved_back_a_day=options.shift_tmax,
    )
    return Receipt(files=files, raw_files=[str(_path(month)) for month in months], origin=origin)


def read_month(
    path: Path, name: str, month: pd.Period, bounds: tuple[float, float]
) -> pd.DataFrame:
    """Read values by NOAA's own date and by county. `name` is NOAA's for the variable."""
    try:
        rows = pd.read_csv(path, header=None, dtype={1: str}, encoding="latin-1")
        values = rows.iloc[:, 6:].to_numpy(np.float32)
    except ValueError:
        values = np.empty((0, 0), np.float32)
    # Values have two decimals, so a file that was cut off within its last one shows it.
    is_cut = not re.search(rb"\.\d\d\s*$|\n$", path.read_bytes()[-20:])
    if is_cut or values.shape[1] != 31 or np.isnan(values).any():
        raise NotData("it is not a whole nClimGrid file of 37 fields a row")
    found = {f"{v} of {y}-{m:02}".lower() for v, y, m in rows[[5, 3, 4]].drop_duplicates().values}
    if others := found - {f"{name} of {month}"}:
        raise NotData(f"it holds {min(others)}, not {name} of {month}")
    if kinds := set(rows[0].astype(str).str.strip()) - {"cty"}:
        raise NotData(f"its regions are of the kind {min(kinds)}, not counties")

    codes = rows[1].str.zfill(5)
    fips = (codes.str[:2].map(STATE_FIPS) + codes.str[2:]).mask(
        codes == _DISTRICT_OF_COLUMBIA, "11001"
    )
    if (is_odd := fips.isna() | fips.duplicated()).any():
        raise NotData(f"it has an unknown or repeated county, {codes[is_odd].iloc[0]}")
    values = np.where(values == _FILL_VALUE, np.nan, values)[:, : month.days_in_month]
    if (is_wild := (values < bounds[0]) | (values > bounds[1])).any():
        raise NotData(f"it has the impossible value {values[is_wild][0]:g}")
    return pd.DataFrame(values.T, pd.date_range(month.start_time, month.end_time), fips)


def _path(month: Month) -> Path:
    name = f"{_NOAA_NAMES[month[0]]}-{month[1].strftime('%Y%m')}-cty-scaled.csv"
    return DOWNLOADS / "nclimgrid" / name


def _read(path: Path, month: Month) -> pd.DataFrame:
    return read_month(path, _NOAA_NAMES[month[0]], month[1], VARIABLES[month[0]].plausible)


def _read_kept(month: Month) -> pd.DataFrame:
    try:
        return _read(_path(month), month)
    except NotData as error:
        raise InputError(f"{_path(month)}: {error}. Delete it, to fetch it again.") from None


def _download(options: NclimgridWeather, months: list[Month], *, has_answered: bool) -> None:
    def download_month(month: Month) -> None:
        root, path = urlsplit(options.url), _path(month)
        url = root._replace(path=f"{root.path.rstrip('/')}/{month[1].year}/{path.name}").geturl()
        remedy = "If NOAA still calls that month preliminary, lower years.last; else check the url"
        check = partial(_read, month=month)
        download(url, path, options, check, remedy, has_answered=has_answered)

    if absent := [month for month in months if not _path(month).exists()]:
        with sole_writer(DOWNLOADS / "nclimgrid"):
            fetch_all(download_month, absent, _PARALLEL_REQUESTS, "Fetching nClimGrid")


def _require_same_counties(months: list[Month], tables: list[pd.DataFrame]) -> None:
    """A file that was cut off after a whole row would leave the last states without weather."""
    counties = reduce(pd.Index.union, (table.columns for table in tables))
    for month, table in zip(months, tables, strict=True):
        if len(absent := counties.difference(table.columns)):
            raise InputError(
                f"{_path(month)} lacks counties that other months have ({some(absent, 3)}). "
                "Delete it, to fetch it again."
            )
