"""Check a user's DataFrames, as the workflow checks the tables that it reads."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.levels import TableNotes
from heatwave_econ.core.missing_marks import suspected_mark, with_single_precision
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.time import Time
from heatwave_econ.io import periods
from heatwave_econ.io.cells import by_spelling
from heatwave_econ.io.sheets import Sheet
from heatwave_econ.sources.labels import as_labels, read_labels
from heatwave_econ.sources.region_frames import ID_COLUMNS, as_ids

_DATE = "date"
TIME_COLUMNS = (*map(str, Time), _DATE)


def flat(frame: pd.DataFrame, what: str) -> tuple[pd.DataFrame, str]:
    """Return the frame with its index's names as columns, and the name of its id column."""
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(f"{what} must be a pandas DataFrame, not {type(frame).__name__}.")
    attrs, frame = frame.attrs, pd.DataFrame(frame)
    keys = [n for n in frame.index.names if n in (*ID_COLUMNS, *TIME_COLUMNS) and n not in frame]
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        frame = frame.reset_index(keys or None, drop=not keys).reset_index(drop=True)
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise InputError(f"{what} has the column {some(twice.unique())} twice. Keep one.")
    ids = [name for name in ID_COLUMNS if name in frame]
    if not ids:
        raise InputError(f"{what} has no column fips or region; it has {some(frame.columns)}.")
    frame.attrs = attrs
    return frame, ids[0]


def as_time(given: object, frame: object = None) -> Time:
    """Read the keyword `time`. Without it, a table from this package says its own."""
    if given is None:
        return TableNotes.read(frame).time if isinstance(frame, pd.DataFrame) else Time.YEAR
    if not isinstance(given, str) or given not in Time:
        raise InputError(f"time: give year, quarter or month, not {given!r}.")
    return Time(given)


def keyed(
    frame: pd.DataFrame, what: str, regions: Regions, time: Time, *, may_be_coarser: bool = False
) -> pd.DataFrame:
    """Return the frame with the keys of `time` first, sorted by them, and a row for each.

    A frame that `may_be_coarser` keeps its own longer periods, or has none.
    """
    frame, id_column = flat(frame, what)
    if frame.empty:
        raise InputError(f"{what} has no rows.")
    dating = _dating(frame, time)
    if may_be_coarser and dating and dating.is_doubtful and frame[id_column].is_unique:
        dating = None
    if dating is None and not may_be_coarser:
        raise InputError(f"{what} has no column {' and '.join(time.columns)}, or {_DATE}.")
    dated = dating.columns if dating else []
    if frame[[id_column, *dated]].isna().any(axis=None):
        raise InputError(f"{what} has rows with no {id_column} or {time}. Drop or mend them.")
    index, ids = pd.factorize(frame[id_column])
    known = pd.Series(regions.recognise(as_ids(ids, id_column)), dtype=str)
    found = known.take(index).set_axis(frame.index).to_frame(REGION)
    if dating:
        own, by_row = _periods(frame, dating, what, time)
        periods.require_time(own, time, what, may_be_coarser=may_be_coarser)
        found = found.assign(**own.spelt_out(by_row))
    if len(twice := found[found.duplicated()]):
        rows = frame[(found == twice.iloc[0]).all(axis=1)]
        finer = periods.finer_remedy(_text(rows.filter(TIME_COLUMNS), what), time)
        remedy = finer or "Keep one of each."
        raise InputError(f"{what} has two rows for {some(twice.iloc[0])}. {remedy}")
    others = frame.drop(columns=[id_column, *found, *dated], errors="ignore")
    table = pd.concat([found, others], axis=1).sort_values(list(found), ignore_index=True)
    table.attrs = frame.attrs
    return table


def dating_columns(frame: pd.DataFrame, time: Time) -> list[str]:
    """List the columns that `keyed` reads the periods from, and then drops."""
    dating = _dating(frame, time)
    return dating.columns if dating else []


def _dating(frame: pd.DataFrame, time: Time) -> periods.Dating | None:
    return periods.find_dating(_text(frame.filter(TIME_COLUMNS).dropna().head(1), ""), time)


def _periods(
    frame: pd.DataFrame, dating: periods.Dating, what: str, time: Time
) -> tuple[Time, np.ndarray]:
    """Return the frame's own time, and each row's period in it."""
    if dating.period is None and not pd.api.types.is_datetime64_any_dtype(frame[YEAR]):
        years = _floats(frame, [YEAR], what)[YEAR]
        # Years may also count from any origin, as those of a simulation do.
        is_mark = (years == suspected_mark(years.unique())) & (years.abs() >= 99)
        if len(wrong := years[(years % 1 != 0) | (years.abs() > 9999) | is_mark]):
            raise InputError(f"{what}: {frame[YEAR][wrong.index[0]]} is no year. Write it as 2019.")
        return Time.YEAR, years.to_numpy(int)
    return periods.read_periods(_text(frame[dating.columns], what), dating, time)


def _text(frame: pd.DataFrame, what: str) -> Sheet:
    """Write columns as a file would hold them, so that one reader serves both."""
    rows = pd.DataFrame({name: by_spelling(frame[name], lambda s: s.str.strip()) for name in frame})
    return Sheet(what, [], rows, headers={name: name for name in rows}, line_word="row")


def with_marks(frame: Any, **marks: object) -> Any:
    """Return a frame whose `attrs` tell `numbers` of these marks. The user's own is not changed."""
    if isinstance(frame, pd.DataFrame | pd.Series):
        frame = frame.copy(deep=False)
        frame.attrs |= {key: listed for key, listed in marks.items() if listed is not None}
    return frame


def names(given: Iterable[object]) -> list[str]:
    """Read a keyword that lists columns, or names just one."""
    return [given] if isinstance(given, str) else [*map(str, given)]


def require(frame: pd.DataFrame, columns: Iterable[str], what: str) -> None:
    if absent := [name for name in columns if name not in frame]:
        raise InputError(f"{what} has no column {some(absent)}.")


def numbers(
    frame: pd.DataFrame, columns: list[str], what: str, checked: pd.Series | None = None
) -> pd.DataFrame:
    """Return the columns as floats, and refuse a number that looks like a mark for a gap.

    The frame's `attrs` may hold `missing` and `not_missing`, which mean what those settings mean
    for a file. Marks are sought in all rows, or in those `checked`.
    """
    missing, accepted = (_listed_numbers(frame, key, what) for key in ("missing", "not_missing"))
    values = _floats(frame, columns, what)
    if missing:
        values = values.mask(np.isin(values, with_single_precision(missing)))
    if missing == []:
        return values
    searched = values if checked is None else values[checked]
    for name, column in zip(columns, searched.to_numpy().T, strict=True):
        if (mark := suspected_mark(column, accepted or [])) is not None:
            raise InputError(
                f"{what}: {name} is {mark:.12g} in {(column == mark).sum():,} of its rows, which "
                "looks like a mark for a gap. If it is one, make it NaN. If it is a true value, "
                f"set the frame's attrs['not_missing'] to [{mark:.12g}]."
            )
    return values


def labels(frame: pd.DataFrame, column: str, what: str) -> pd.Series:
    """Return a column of labels as text. Marks for a gap are NaN, or refused, as in a file."""
    missing, accepted = (_listed(frame, key) for key in ("missing", "not_missing"))
    found, is_doubtful = read_labels(frame[column], missing, accepted or [])
    if is_doubtful.any():
        mark = frame[column][is_doubtful].tolist()[0]
        raise InputError(
            f"{what}: {column} is {mark!r} in {(frame[column] == mark).sum():,} of its rows, which "
            "may be a name or a mark for a gap. If it is a gap, make it NaN. If it is a name, set "
            f"the frame's attrs['not_missing'] to [{mark!r}]."
        )
    return as_labels(found)


def _listed(frame: pd.DataFrame, key: str) -> list[Any] | None:
    given = frame.attrs.get(key)
    return None if given is None else np.ravel(np.array(given, object)).tolist()


def _listed_numbers(frame: pd.DataFrame, key: str, what: str) -> list[float] | None:
    """List the numbers under `key`. Only `not_missing` may hold text too, which is for labels."""
    if (given := _listed(frame, key)) is None:
        return None
    listed = pd.to_numeric(pd.Series(given, dtype=object), errors="coerce")
    is_read = listed.notna() | pd.isna(given)
    if key == "not_missing":
        is_read |= np.array([isinstance(mark, str) for mark in given], bool)
    if not is_read.all():
        raise InputError(f"{what}: {key} must list numbers, as [-999], not {frame.attrs[key]!r}.")
    return listed.astype(float).tolist()


def _floats(frame: pd.DataFrame, columns: list[str], what: str) -> pd.DataFrame:
    require(frame, columns, what)
    for name in frame[columns].select_dtypes(exclude=["number", "bool"]):
        is_read = pd.to_numeric(frame[name].astype(object), errors="coerce").notna()
        if len(text := frame[name][frame[name].notna() & ~is_read]):
            raise InputError(f"{what}: {name} holds {text.iloc[0]!r}. Make it a number, or NaN.")
    values = frame[columns].astype(float)
    if len(infinite := values.columns[np.isinf(values.to_numpy()).any(axis=0)]):
        raise InputError(f"{what}: {some(infinite)} holds an infinite value. Mend it.")
    return values
