"""Reshape a table, long or wide, to one row for each region and period."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from heatwave_econ.config.inputs import DatedTable, TableFile
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import Time
from heatwave_econ.io import cells, periods
from heatwave_econ.io.periods import PERIOD_COLUMNS, YEAR_COLUMNS, Dating
from heatwave_econ.io.sheets import Sheet, named_column, plain_name
from heatwave_econ.sources.keys import Keys, is_id_like, says_total
from heatwave_econ.sources.tables import read_values

UNIT_COLUMNS = ("unit", "units", "unit_desc", "cl_unit")
_YEAR_HEADER = re.compile(
    r"(?P<before>[a-z]\w*?)??_?(?P<year>(?:1[89]|2[0-2])\d\d)(?:_(?P<next>\d\d|\d{4}))?"
    r"(?:_0|_yr(?P=year)|(?P<after>_?[a-z]\w*))?"
)
_YEAR, _PART = r"(?:1[89]|2[0-2])\d\d", "|".join(chain(*periods.PARTS.values()))
_PERIOD_HEADER = re.compile(
    rf"(?:(?P<before>[a-z]\w*?)_?)??(?P<period>{_YEAR}_?(?:{_PART}|0[1-9]|1[0-2])|{_YEAR}_[1-9]"
    rf"|{_YEAR}_\d\d_\d\d|\d\d?_\d\d?_(?:{_YEAR}|\d\d)|(?<![a-z])(?:{_PART})_?{_YEAR}"
    rf"|(?<![a-z])(?:{_PART})_\d\d|(?<!\d)(?:0?[1-9]|1[0-2])_{_YEAR})"
    r"(?:[_t]00_00_00)?(?:_(?P<after>[a-z]\w*))?"
)
_WHOLE_YEAR = r"(?i)m13|q0?5|s0\d|ann(ual)?\b.*|year|(grand |sub-?)?totals?:?"
_BARE = ("", "x", "y", "yr", "year", "fy", "v", "f", "value", "datavalue")
_VALUE_COLUMNS = ("value", "datavalue", "obs_value", "income", "outcome")


@dataclass(frozen=True)
class Layout:
    """A layout says which columns hold one variable."""

    label: str
    """This is the name of its column, or what the names of its columns share."""
    columns: list[str]
    dating: Dating | None = None
    """These columns date the rows, if any do."""
    time: Time = Time.YEAR
    periods: Sequence[int] = ()
    """These are the periods of `columns`, in `time`. If rows are years, they count from each."""

    @property
    def is_unnamed(self) -> bool:
        return self.label in (*_BARE, "obs_value", "outcome")

    @property
    def numeric(self) -> list[str]:
        """List the columns in which a row of data has a number, and a footnote has none."""
        return [*self.columns, *(self.dating.columns if self.dating else [])]


def is_header(names: list[str], keys: Keys, options: TableFile | None = None) -> bool:
    named = options.dating_columns if isinstance(options, DatedTable) else []
    is_dated = not {*PERIOD_COLUMNS, *map(plain_name, named)}.isdisjoint(names)
    if keys.in_header(names):
        is_dated |= bool(named) and len(names) > 2  # A message can then list them.
        stems = _by_year(names) | _by_period(names)
        return is_dated or any(len(c) > 1 or stem in _BARE for stem, c in stems.items())
    return not {*YEAR_COLUMNS, *map(plain_name, named)}.isdisjoint(names) and len(names) > 2


def find_layout(
    sheet: Sheet, ids: list[str], value: str | None, setting: str, time: Time, options: TableFile
) -> Layout:
    """Find a variable. The user may have named it as `value`, by `setting`."""
    headers = sheet.headers
    stems = _stems([name for name in sheet.rows if name not in ids], value)
    is_wide = any(len(columns) > 1 for columns in stems.values())
    dating = periods.find_dating(sheet, time, options)
    if dating and not (dating.is_doubtful and is_wide):
        if value:
            column = named_column(headers, value, setting, sheet.name)
            return Layout(column, [column], dating)
        if dating.period is None and (by_part := _by_part_of_year(sheet, dating)):
            return by_part
        taken = {*ids, *dating.columns, *YEAR_COLUMNS, *UNIT_COLUMNS, "population"}
        if time is not Time.YEAR:
            taken.update(PERIOD_COLUMNS)
        others = [name for name in sheet.rows if name not in taken and not is_id_like(name)]
        if found := sheet.column(_VALUE_COLUMNS) or (others[0] if len(others) == 1 else None):
            return Layout(found, [found], dating)
        offered = [headers[name] for name in others] or list(headers.values())
    else:
        bare = [stem for stem in stems if stem in _BARE]
        likely = [plain_name(value)] if value else bare or [s for s in stems if len(stems[s]) > 1]
        if len(likely) == 1 and (columns := stems.get(likely[0])):
            return _wide_layout(sheet, likely[0], columns, time, options)
        if not stems:
            listed = some(headers.values(), 20)
            column = "year_column" if time is Time.YEAR else "date_column"
            raise InputError(f"{sheet.name}: set {options.key}.{column} to one of {listed}.")
        if value and bare == list(stems):
            raise InputError(
                f"{setting}: {sheet.name} has a column for each {time}, and none for {value!r}. "
                f"Leave the setting out; {options.key}.where chooses among rows."
            )
        offered = [stem for stem in stems if stem]
    raise InputError(f"{sheet.name}: set {setting} to one of {some(offered, 20)}.")


def wide_layouts(
    sheet: Sheet, names: Iterable[str], time: Time, options: TableFile
) -> dict[str, Layout]:
    """Find those of these variables that have a column for each period, and none of their own."""
    return {
        name: _wide_layout(sheet, stem, columns, time, options)
        for name in names
        if (stem := plain_name(name)) not in sheet.rows
        and (columns := _stems(list(sheet.rows), name).get(stem))
    }


def population_layout(
    sheet: Sheet, values: Layout, named: str | None, time: Time, options: TableFile
) -> Layout | None:
    offered = sheet.rows if values.dating else _stems(list(sheet.rows), None)
    if not named and ("population" not in offered or values.label == "population"):
        return None
    return _beside(
        sheet, values, named or "population", f"{options.key}.population_column", time, options
    )


def _beside(
    sheet: Sheet, values: Layout, name: str, setting: str, time: Time, options: TableFile
) -> Layout:
    """Find a second variable in the same rows. A column of its own serves all a row's periods."""
    if values.dating or plain_name(name) in sheet.rows:
        column = named_column(sheet.headers, name, setting, sheet.name)
        return replace(values, label=column, columns=[column for _ in values.columns])
    return find_layout(sheet, [], name, setting, time, options)


def weights_beside(
    sheet: Sheet, ids: pd.Series, values: Layout, name: str | None, time: Time, options: TableFile
) -> pd.DataFrame | None:
    """Read the weights in long form, if the table has a variable of this name."""
    if not name or plain_name(name) not in (*sheet.rows, *_stems(list(sheet.rows), name)):
        return None
    layout = _beside(sheet, values, name, "model.weights", time, options)
    return in_long_form(sheet, ids, layout, time, options, may_be_coarser=True)


def without_totals(sheet: Sheet, ids: pd.Series, dating: Dating | None) -> pd.Series:
    """Keep the ids of the rows that are no total over regions or over periods."""
    ids = ids[ids != ""]
    if dating is None:
        return ids
    for column in dating.columns:
        text = sheet.rows[column].loc[ids.index]
        is_undated = cells.by_spelling(text, lambda s: ~s.str.contains(r"\d"))
        undated = text.index[is_undated if column == dating.year else text == ""]
        is_total = cells.by_spelling(text, lambda s: s.str.fullmatch(_WHOLE_YEAR))
        is_total &= column == dating.period
        is_total[undated] |= says_total(sheet.rows.loc[undated])
        ids = ids[~is_total]
    return ids


def in_long_form(
    sheet: Sheet,
    ids: pd.Series,
    layout: Layout,
    time: Time,
    options: TableFile,
    *,
    may_be_coarser: bool = False,
) -> pd.DataFrame:
    """Return the keys, `value`, `mark` and `file` for all but totals, indexed by line.

    The keys are those of `time`, unless the table's periods are longer and `may_be_coarser`.
    """
    ids = without_totals(sheet, ids, layout.dating)
    own, by_cell = layout.time, np.tile(np.array(layout.periods, int), len(ids))
    if layout.dating:
        dated = replace(sheet, rows=sheet.rows.loc[ids.index, layout.dating.columns])
        of_rows, by_row = periods.read_periods(dated, layout.dating, time, options)
        if layout.periods and of_rows is Time.YEAR:
            by_cell += by_row.repeat(len(layout.columns)) * own.per_year
        else:
            own, by_cell = of_rows, by_row.repeat(len(layout.columns))
    if len(ids):
        periods.require_time(own, time, sheet.name, may_be_coarser=may_be_coarser)
    else:
        own = time
    distinct = list(dict.fromkeys(layout.columns))
    values, marks = read_values(sheet, distinct, ids, options)
    order = [distinct.index(column) for column in layout.columns]
    long = {
        REGION: ids.repeat(len(layout.columns)),
        **own.spelt_out(by_cell),
        "value": values.to_numpy()[:, order].ravel(),
        "mark": marks[:, order].ravel(),
        "file": sheet.name,
    }
    return pd.DataFrame(long)


def _by_part_of_year(sheet: Sheet, dating: Dating) -> Layout | None:
    """Find a column for each month or quarter, in a table whose rows are years."""
    parts = {name: part for name in sheet.rows if (part := periods.part_named(name))}
    for time in periods.PARTS:
        within = {name: number - 1 for name, (unit, number) in parts.items() if unit is time}
        if sorted(within.values()) == [*range(time.per_year)] and not sheet.column(_VALUE_COLUMNS):
            return Layout("", list(within), dating, time, list(within.values()))
    return None


def _stems(names: list[str], wanted: str | None) -> dict[str, list[str]]:
    """Group the columns that are named for periods by what else their names say.

    Columns such as `2019_q1` are quarters, unless the variable that is `wanted` is `q1`.
    """
    by_period = _by_period(names)
    finer = set(chain(*by_period.values()))
    by_year = _by_year(name for name in names if name not in finer)
    stems = by_period | {s: c for s, c in by_year.items() if len(c) > 1 or s not in by_period}
    if wanted and (stem := plain_name(wanted)) not in stems and stem in _by_year(names):
        return _by_year(names)
    return stems


def _by_period(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the columns that are named for months, quarters or dates. Crop years are none.

    >>> _by_period(["2019_q1", "2019_q2", "gdp_2019m06", "gdp_jul_2019", "a2001_02", "a2002_03"])
    {'': ['2019_q1', '2019_q2'], 'gdp': ['gdp_2019m06', 'gdp_jul_2019']}
    """
    stems = defaultdict(list)
    for match in filter(None, map(_PERIOD_HEADER.fullmatch, names)):
        stems[plain_name(f"{match['before'] or ''} {match['after'] or ''}")].append(match[0])
    return {
        stem: columns
        for stem, columns in stems.items()
        if len(columns) > max(map(len, _by_year(columns).values()), default=0)
    }


def _wide_layout(
    sheet: Sheet, stem: str, columns: list[str], time: Time, options: TableFile
) -> Layout:
    if _by_period(columns).get(stem) != columns:
        years = [_year_of_header(sheet, name, options) for name in columns]
        return Layout(stem, columns, periods=years)
    # A format describes the header as it is spelt, with any words in it.
    is_as_spelt = isinstance(options, DatedTable) and options.date_format
    matches = filter(None, map(_PERIOD_HEADER.fullmatch, columns))
    text = [sheet.headers[m[0]] if is_as_spelt else m["period"].replace("_", "-") for m in matches]
    rows = pd.DataFrame({"header": text}, [sheet.headers[name] for name in columns], dtype=str)
    headers = Sheet(sheet.name, [], rows, headers={"header": "its header"}, line_word="at")
    own, found = periods.read_periods(headers, Dating(None, "header"), time, options)
    if (is_repeated := pd.Index(found).duplicated(keep=False)).any():
        raise InputError(
            f"{sheet.name}: the columns {some(rows.index[is_repeated], 3)} lie in one {own}. Give "
            f"one value for each {time}."
        )
    return Layout(stem, columns, None, own, found.tolist())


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
