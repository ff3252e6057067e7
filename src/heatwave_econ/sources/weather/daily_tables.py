"""Read weather by region and day, from long tables or from NetCDF by time and region."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.core.days import Days, dates_of, iso
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.units import to_stored
from heatwave_econ.core.variables import VARIABLES
from heatwave_econ.io import cells
from heatwave_econ.io.dates import DateReader
from heatwave_econ.io.sheets import Sheet
from heatwave_econ.io.store import Store
from heatwave_econ.sources.keys import Keys, says_total
from heatwave_econ.sources.weather.containers import TIME, open_container
from heatwave_econ.sources.weather.headers import find_array, region_axis, unit_of
from heatwave_econ.sources.weather.stamps import DAY, read_stamps
from heatwave_econ.sources.weather.table_layout import date_columns, find_column, sheets_of
from heatwave_econ.sources.weather.timeline import unknown_statistic
from heatwave_econ.sources.weather.weather_files import Coverage, WeatherFiles, is_gridded


@dataclass
class _Series:
    """This holds one variable as `[place, day]`."""

    values: np.ndarray
    seen: np.ndarray
    dates: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """These are all the dates that the files have."""
    is_labelled: set[bool] = field(default_factory=set)


class TabledWeather:
    """This holds the study's days and regions in memory. Other rows are only counted."""

    def __init__(
        self, weather: WeatherFiles, days: Days, regions: Regions, place_ids: tuple[str, ...]
    ) -> None:
        self.days: Days = days
        self._weather, self._ids = weather, pd.Index(place_ids)
        self._keys = Keys(regions, "weather.id_column", weather.options.id_column)
        shape = (len(place_ids), len(days))
        self._series = {
            variable: _Series(np.full(shape, np.nan, np.float32), np.zeros(shape, bool))
            for variable in weather.files
        }
        self._found_ids: set[str] = set()
        self._rows_in_other_years = 0
        for path, variables in weather.by_path().items():
            if is_gridded(path):
                self._read_arrays(path, variables)
            else:
                self._read_table(path, variables)
        for variable, series in self._series.items():
            if not series.is_labelled:
                raise InputError(
                    f"{self._source(variable)} has no column of {variable}. "
                    + weather.how_to_name(variable)
                )
            if len(series.is_labelled) > 1:
                raise InputError(
                    f"{self._source(variable)}: only some columns of {variable} name their unit. "
                    "Call them all alike."
                )
        ids = pd.Series(sorted(self._found_ids), dtype=str)
        if len(ids):
            self._keys.require_some(ids, self._source(next(iter(weather.files))))
        self.origin = weather.origin.changed(
            counties_without_outline=ids[~ids.isin(self._ids)].tolist(),
            rows_in_other_years=self._rows_in_other_years,
        )

    def coverage(self, variable: str) -> Coverage:
        series = self._series[variable]
        dates = np.sort(series.dates).tolist()
        unlabelled = np.full(len(self.days), False in series.is_labelled)
        present = np.isin(self.days.dates, dates)
        return Coverage(
            self._source(variable), present, unlabelled & present, dates[:1] + dates[-1:]
        )

    def copy_into(self, store: Store) -> None:
        for variable, series in self._series.items():
            store.write_days(variable, 0, series.values.T)

    def _source(self, variable: str) -> str:
        return some(self._weather.files[variable], most=1)

    def _read_arrays(self, path: Path, variables: list[str]) -> None:
        options = self._weather.options
        with open_container(path) as container:
            if (axis := region_axis(container)) is None:
                raise InputError(f"{path} is not by time and region, as the other files are.")
            spelt = pd.DataFrame({axis.name: axis.raw()}).astype(str)
            ids = self._keys.ids(spelt)
            if len(twice := ids[ids.duplicated()]):
                raise InputError(f"{path} has the {axis.name} {twice.iloc[0]} twice. Keep one.")
            self._found_ids.update(ids)
            place = self._ids.get_indexer(ids)
            for variable in variables:
                if not (found := find_array(container, VARIABLES[variable], options)):
                    continue
                array, is_named = found
                if not (is_named or getattr(options, variable)):
                    raise unknown_statistic(path, array.name)
                stamps = read_stamps(container, container.axis(array, TIME))
                dates = dates_of(pd.DatetimeIndex((stamps.minutes // DAY).astype("M8[D]")))
                if stamps.calendar != "standard" or pd.Index(dates).has_duplicates:
                    raise InputError(
                        f"{path}: weather by {axis.name} needs one step a day, in the real "
                        "calendar. Convert it, or measure it from Python."
                    )
                day, series = self.days.position(dates), self._series[variable]
                slots = np.ix_(place[place >= 0], day[day >= 0])
                if series.seen[slots].any():
                    raise InputError(f"{path} repeats another file's {variable}. Keep one.")
                values = array.values() if array.dims[0] == axis.name else array.values().T
                unit = unit_of(array, VARIABLES[variable], options)
                series.values[slots] = to_stored(values[np.ix_(place >= 0, day >= 0)], unit or "C")
                series.seen[slots] = True
                series.dates = pd.unique(np.r_[series.dates, dates])
                series.is_labelled.add(unit is not None)

    def _read_table(self, path: Path, variables: list[str]) -> None:
        read_dates, id_columns, tally = _Dates(), None, _RowCounts()
        for sheet in sheets_of(path, self._weather.options, self._keys.in_header):
            names, options = list(sheet.rows), self._weather.options
            found = {v: find_column(names, v, options) for v in variables}
            columns = {variable: column for variable, column in found.items() if column}
            if not columns:
                return
            id_columns = id_columns or self._id_columns(sheet)
            sheet, values = _numbers(sheet, id_columns[-1], [name for name, _ in columns.values()])
            for variable, (_, unit) in columns.items():
                self._series[variable].is_labelled.add(unit is not None)
            if sheet.rows.empty:
                continue

            region, spellings = _distinct(sheet, id_columns)
            spelt = _text(spellings.rows[id_columns])
            ids = self._keys.ids(spelt)
            if (ids == "").any():
                raise sheet.error(spelt[id_columns[-1]][ids == ""], "is no id. Give one.")
            date, dates = read_dates(sheet)
            self._found_ids.update(ids)
            day, place = self.days.position(dates)[date], self._ids.get_indexer(ids)[region]
            self._rows_in_other_years += int((day < 0).sum())
            used = (day >= 0) & (place >= 0)
            slots = (place * len(self.days) + day)[used]
            ordered = np.sort(slots, kind="stable")  # This is quick for rows in order.
            repeats_itself = (ordered[1:] == ordered[:-1]).any()
            for variable, (name, unit) in columns.items():
                series = self._series[variable]
                seen = series.seen.reshape(-1)
                if repeats_itself or seen[slots].any():
                    raise self._duplicate(sheet, used, slots, seen)
                seen[slots] = True
                read = values[name].to_numpy(np.float32, na_value=np.nan)[used]
                series.values.reshape(-1)[slots] = to_stored(read, unit or "C")
                series.dates = pd.unique(np.r_[series.dates, dates])
            tally.add(ids.to_numpy(object), region, dates, date, sheet.rows.index[-1])
        if tally.seems_cut(_ends_within_a_line(path), self._keys.regions):
            raise InputError(
                f"{path} seems cut off: it stops in line {tally.last_line}, at {tally.last_id} on "
                f"{iso(tally.last_date)}. Copy it again or, if it is whole, give the absent rows "
                "with empty values."
            )

    def _id_columns(self, sheet: Sheet) -> list[str]:
        _, firsts = _distinct(sheet, [name for name in sheet.rows if self._keys.in_header([name])])
        return self._keys.columns(replace(firsts, rows=_text(firsts.rows)))

    def _duplicate(
        self, sheet: Sheet, used: np.ndarray, slots: np.ndarray, seen: np.ndarray
    ) -> InputError:
        first = np.argmax(seen[slots] | pd.Index(slots).duplicated())
        place, day = divmod(slots[first], len(self.days))
        unit = self._keys.regions.naming.unit
        return InputError(
            f"{sheet.name}, line {sheet.rows.index[used][first]}: duplicate row for {unit} "
            f"{self._ids[place]} on {iso(self.days.dates[day])}. Keep one row a {unit} and day."
        )


class _RowCounts:
    """This counts a file's rows by id and by date, to tell whether it stops too early."""

    def __init__(self) -> None:
        self._of_id, self._of_date = pd.Series(dtype=float), pd.Series(dtype=float)
        self.last_id, self.last_date, self.last_line = "", 0, 0

    def add(
        self, ids: np.ndarray, region: np.ndarray, dates: np.ndarray, date: np.ndarray, line: int
    ) -> None:
        """Count rows that are given as indices into `ids` and `dates`."""
        of_id = pd.Series(np.bincount(region, minlength=len(ids))).groupby(ids).sum()
        of_date = pd.Series(np.bincount(date, minlength=len(dates))).groupby(dates).sum()
        self._of_id = self._of_id.add(of_id, fill_value=0)
        self._of_date = self._of_date.add(of_date, fill_value=0)
        self.last_id, self.last_date, self.last_line = ids[region[-1]], dates[date[-1]], line

    def seems_cut(self, ends_within_a_line: bool, regions: Regions) -> bool:
        if len(self._of_id) < 2:
            return False
        own, others = self._of_id[self.last_id], self._of_id.drop(self.last_id)
        if ends_within_a_line:
            is_short_date = self._of_date[self.last_date] < self._of_date.median()
            return bool(own < self._of_id.median() or is_short_date)
        # A station may close, so a whole last line needs more evidence: the other series are
        # complete, and regions are absent that would have followed.
        is_regular = (others == others.max()).mean() >= 0.9
        ends_early = own < others.max() and self.last_date < self._of_date.index.max()
        is_absent = ~regions.ids.isin(self._of_id.index) & ~regions.ids.isin(list(regions.parts))
        return bool(is_regular and ends_early and is_absent.any())


def _ends_within_a_line(path: Path) -> bool:
    """Tell this of plain text. Other formats, and gzip, show by themselves that they are cut."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2, 0))
        return not file.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def _numbers(sheet: Sheet, key: str, columns: list[str]) -> tuple[Sheet, pd.DataFrame]:
    """Return the sheet without its notes and totals, and the numbers in `columns`."""
    if all(sheet.rows[name].dtype.kind in "fiu" for name in columns):
        return sheet, sheet.rows
    rows, date = _text(sheet.rows), date_columns(list(sheet.rows))[0]
    undated = rows[rows[date] == ""]
    sheet = replace(
        sheet, rows=rows.drop(undated.index[says_total(undated)]) if len(undated) else rows
    )
    for first in (key, date):  # A note begins under either.
        sheet, _ = cells.split_notes(sheet, first, columns, is_part=True)
    return sheet, sheet.rows if sheet.rows.empty else cells.numbers(sheet, columns)


class _Dates:
    """This reads the dates of one file's parts, each spelling once."""

    def __init__(self) -> None:
        self._read, self._known = DateReader(), pd.Series(dtype=np.int64)

    def __call__(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's index among the distinct dates, and those dates."""
        columns = date_columns(list(sheet.rows))
        column = columns[-1]
        if sheet.rows[column].dtype.kind == "M" and sheet.rows[column].notna().all():
            index, times = pd.factorize(sheet.rows[column])
            return index, dates_of(times)
        index, firsts = _distinct(sheet, columns)
        parts = [_text(firsts.rows[name]).str.removesuffix(".0") for name in columns]
        text = parts[-1]
        if len(columns) == 2:
            return index, _from_day_of_year(sheet, *parts)
        if len(columns) == 3:
            text = parts[0].str.cat(parts[1:], sep="-").where(text.str.len() <= 2, text)
        if len(new := text[self._known.index.get_indexer(text) < 0].drop_duplicates()):
            times = self._read(replace(sheet, rows=new.to_frame(column)), column)
            read = pd.Series(dates_of(pd.DatetimeIndex(times)), new.to_numpy())
            self._known = pd.concat([self._known, read]) if len(self._known) else read
        return index, self._known[text].to_numpy()


def _from_day_of_year(sheet: Sheet, years: pd.Series, days: pd.Series) -> np.ndarray:
    year = cells.years(replace(sheet, rows=years.to_frame()), str(years.name))
    day = pd.to_numeric(days.where(days.str.fullmatch(r"\d{1,3}"), "0"))
    new_year = (year.to_numpy() - 1970).astype("M8[Y]").astype("M8[D]")
    times = pd.DatetimeIndex(new_year + (day.to_numpy(int) - 1).astype("m8[D]"))
    if (is_wrong := times.year != year.to_numpy()).any():
        raise sheet.error(days[is_wrong], "is no day of that year. Count from 1 on 1 January.")
    return dates_of(times)


def _distinct(sheet: Sheet, columns: list[str]) -> tuple[np.ndarray, Sheet]:
    """Return each row's index among the distinct values of `columns`, and their first rows."""
    index, _ = pd.factorize(sheet.rows[columns[0]], use_na_sentinel=False)
    for column in columns[1:]:
        codes, values = pd.factorize(sheet.rows[column], use_na_sentinel=False)
        index, _ = pd.factorize(index * len(values) + codes)
    highest = np.maximum.accumulate(index)
    firsts = np.searchsorted(highest, np.arange(highest[-1] + 1 if len(index) else 0))
    return index, replace(sheet, rows=sheet.rows.iloc[firsts])


def _text[Cells: (pd.Series, pd.DataFrame)](cells: Cells) -> Cells:
    return cells.astype(str).fillna("")
