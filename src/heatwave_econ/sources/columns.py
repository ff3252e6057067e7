"""Read any named columns of a table by region and period."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from heatwave_econ.config.inputs import DatedTable
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.core.time import Time
from heatwave_econ.io import cells, periods
from heatwave_econ.io.sheets import UNDECODED, Sheet, named_column, naming_the_encoding, plain_name
from heatwave_econ.sources import layouts, tables
from heatwave_econ.sources.keys import Keys, is_id_like
from heatwave_econ.sources.labels import read_labels

log = logging.getLogger(__name__)


class Columns(NamedTuple):
    table: pd.DataFrame
    """It has the keys of `time`, or only `region` if it has no periods, and then the columns."""
    time: Time
    """This is the table's own, which is the study's or longer."""
    rows_set_aside: int
    """So many rows are totals, or have no id."""


def read_columns(
    path: Path,
    options: DatedTable,
    regions: Regions | None,
    time: Time,
    numbers: Sequence[str],
    texts: Sequence[str] = (),
    *,
    optional: Collection[str] = (),
    other_numbers: bool = False,
) -> Columns:
    """Read columns of `numbers` and of `texts`, under the names given here. A gap is NaN.

    The table may lack those that are `optional`. A number may also have a column for each period.
    Ids that are no region's stay as they stand, as all do without `regions`.
    """
    no_regions = Regions(pd.Index([], dtype=str), np.array([], object))
    keys = Keys(regions or no_regions, f"{options.key}.id_column", options.id_column)

    def is_header(names: list[str]) -> bool:
        return len(names) > 1 and keys.in_header(names)

    expected = f"ids (name them with {keys.setting}), a {time} and your variables"
    with naming_the_encoding(options.key):
        sheets = tables.read_sheets(path, options, is_header, expected)
        if len(sheets) > 1:
            raise InputError(f"{options.key}: {path} holds several tables. Name one file.")
        (sheet,) = tables.selected(sheets, options.where, options.key, str(path))
        id_columns, dating = keys.columns(sheet), periods.find_dating(sheet, time, options)
        if dating and dating.is_doubtful and not sheet.rows.duplicated(id_columns).any():
            dating = None
        dated = dating.columns if dating else []
        wide = {} if dating else layouts.wide_layouts(sheet, numbers, time, options)
        long = [name for name in numbers if name not in wide]
        own = _find(sheet, [*long, *texts], optional, options.key)
        taken = {*id_columns, *dated, *periods.YEAR_COLUMNS, *time.columns, REGION}
        offered = [name for name in sheet.rows if name not in taken]

        sheet, ids, _ = keys.read(sheet, id_columns, [*offered, *dated])
        if regions:
            keys.require_some(ids, sheet.name)
        kept = layouts.without_totals(sheet, ids, dating)
        sheet = replace(sheet, rows=sheet.rows.loc[kept.index])
        table, own_time = _keys(sheet, kept, dating, time, options)
        found = {name: _numbers(sheet, own[name], kept, options) for name in long if name in own}
        for name in texts:
            if name in own and name not in found:
                found[name] = _labels(sheet, own[name], options)
        if other_numbers and not wide:
            others = [n for n in offered if not is_id_like(n) and n not in own.values()]
            found |= _other_numbers(sheet, others, kept, options)
        if clash := [name for name in found if name in table]:
            raise InputError(f"{options.key}: {some(clash)} tells rows apart, and is no variable.")
        table = table.join(pd.DataFrame(found, table.index))
        if wide:
            table, own_time = _with_wide(table, sheet, kept, wide, time, options)
        return Columns(table.reset_index(drop=True), own_time, len(ids) - len(kept))


def _find(sheet: Sheet, names: list[str], optional: Collection[str], key: str) -> dict[str, str]:
    """Map each name to its column of the sheet."""
    return {
        name: named_column(sheet.headers, name, key, sheet.name)
        for name in names
        if name not in optional or plain_name(name) in sheet.rows
    }


def _keys(
    sheet: Sheet, ids: pd.Series, dating: periods.Dating | None, time: Time, options: DatedTable
) -> tuple[pd.DataFrame, Time]:
    table, own = ids.to_frame(REGION), Time.YEAR
    if dating:
        own, by_row = periods.read_periods(sheet, dating, time, options)
        periods.require_time(own, time, sheet.name, may_be_coarser=True)
        table = table.assign(**own.spelt_out(by_row))
    if (is_repeated := table.duplicated(keep=False)).any():
        repeated = table[is_repeated]
        lines = repeated.index[(repeated == repeated.iloc[0]).all(axis=1)]
        remedy = periods.finer_remedy(replace(sheet, rows=sheet.rows.loc[lines]), time)
        if not dating:
            remedy = (
                f"Keep one of each or, if they are periods, name their column with {options.key}."
                "year_column, or with date_column and date_format."
            )
        cells.refuse_duplicates(repeated, sheet.name, remedy)
    return table, own


def _with_wide(
    fixed: pd.DataFrame,
    sheet: Sheet,
    ids: pd.Series,
    wide: dict[str, layouts.Layout],
    time: Time,
    options: DatedTable,
) -> tuple[pd.DataFrame, Time]:
    """Give each region a row for each period of the variables that have a column a period."""
    own, *others = {layout.time for layout in wide.values()}
    if others:
        raise InputError(f"{sheet.name}: {some(wide)} differ in their periods. Give all the same.")
    periods.require_time(own, time, sheet.name, may_be_coarser=True)
    series = {}
    for name, layout in wide.items():
        long = layouts.in_long_form(sheet, ids, layout, own, options)
        if suspected := tables.undeclared_mark(long["value"], options):
            raise sheet.error(long["value"][suspected[0]].rename(name), suspected[1])
        series[name] = long.set_index(own.keys)["value"]
    return pd.concat(series, axis=1).reset_index().merge(fixed, on=REGION), own


def _numbers(sheet: Sheet, column: str, ids: pd.Series, options: DatedTable) -> pd.Series:
    values = tables.read_values(sheet, [column], ids, options)[0][column]
    if suspected := tables.undeclared_mark(values, options):
        is_mark, problem = suspected
        raise sheet.error(sheet.rows[column][is_mark], problem)
    return values


def _labels(sheet: Sheet, column: str, options: DatedTable) -> pd.Series:
    """Read a column of text. A mark that may also be a name, as `NA` is Namibia, is refused."""
    given, key = sheet.rows[column], options.key
    labels, is_doubtful = read_labels(given, options.missing, options.not_missing)
    if is_doubtful.any():
        problem = (
            f"may be a name or a mark for a gap. If it is a gap, list it in {key}.missing; if it "
            f"is a name, in {key}.not_missing."
        )
        raise sheet.error(given[is_doubtful], problem)
    if (is_garbled := cells.by_spelling(given, lambda s: s.str.contains(UNDECODED))).any():
        raise sheet.error(given[is_garbled], "is not text that can be read.")
    return labels


def _other_numbers(
    sheet: Sheet, columns: list[str], ids: pd.Series, options: DatedTable
) -> dict[str, pd.Series]:
    found = {}
    for name in columns:
        try:
            if (values := _numbers(sheet, name, ids, options)).notna().any():
                found[name] = values
        except InputError as error:
            if sheet.rows[name].str.fullmatch(r"[-\d.,]*").mean() > 0.5:
                log.warning("A covariate is left out. %s", error)
    return found
