"""Read an outcome from any table of regions and periods."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Required, TypedDict, Unpack

import pandas as pd

from heatwave_econ.config.inputs import OutcomeFile, OutcomeTable
from heatwave_econ.core.errors import InputError, Unavailable, some
from heatwave_econ.core.lookup import time_of, values_at
from heatwave_econ.core.outcome import WEIGHT, Observed, Outcome
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.io import periods
from heatwave_econ.io.sheets import UNDECODED, Sheet, naming_the_encoding, plain_name
from heatwave_econ.sources import layouts, tables
from heatwave_econ.sources.id_schemes import scheme_of
from heatwave_econ.sources.keys import Keys

_EXPECTED = (
    "an id and either a {1} or a column for each {1} (name them with {0}.id_column and "
    "{0}.{1}_column)"
)
_PEOPLE = re.compile(r"(.*_)?(pop|population|people|persons)\d*(_.*)?")
_DESCRIPTIONS = ("indicator_name", "series_name", "data_item", "short_desc")
_MEASURE_COLUMNS = (
    *_DESCRIPTIONS,
    *layouts.UNIT_COLUMNS,
    *("linecode", "na_item", "unit_measure", "unit_mult"),
)
_SUBJECT_COLUMNS = ("measure", "indicator", "variable", "element", "item", "crop", "commodity")
_REAL_PRICES = re.compile(r"chain|constant|^real ", re.IGNORECASE)
_DASHES = ("-", "--", "–", "—")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """A reading is what one file holds."""

    outcome: Outcome
    measure: list[str]
    """The file itself says this of what it measures. All files of one outcome must agree."""
    sheet: Sheet
    ids: pd.Series
    """These are the ids of the outcome's rows, by line. That of a total is empty."""
    values: pd.DataFrame
    people: pd.DataFrame | None
    weights: pd.DataFrame | None
    """This, `values` and `people` are as `layouts.in_long_form` gives them."""
    time: Time
    weight_source: str | None
    """The weights were sought in the column of this name."""


class Requirements(TypedDict, total=False):
    """A study requires these things of its outcome's table."""

    positive: Required[bool]
    """Every value within `scope` must be positive, since it is to be logged."""
    scope: Scope | None
    covering: range | None
    """The table must reach over these years. By default they are all that are read."""


def read_outcome(
    path: Path,
    options: OutcomeFile,
    regions: Regions,
    years: range,
    *,
    time: Time = Time.YEAR,
    weight: str | None = None,
    **required: Unpack[Requirements],
) -> Observed:
    """Read the outcome in `years`, and the column `weight` if the table has it."""
    keys, source = Keys(regions, f"{options.key}.id_column", options.id_column), str(path)

    def is_header(names: list[str]) -> bool:
        return layouts.is_header(names, keys, options)

    with naming_the_encoding(options.key):
        sheets = tables.read_sheets(path, options, is_header, _EXPECTED.format(options.key, time))
        sheets = tables.selected(sheets, options.where, options.key, source)
        readings = [_read(sheet, keys, options, time, weight) for sheet in sheets]
        keys.require_some(pd.concat([reading.ids for reading in readings]), source)
        return observe(readings, source, regions, years, options, required)


def observe(
    readings: list[Reading],
    source: str,
    regions: Regions,
    years: range,
    options: OutcomeTable,
    required: Requirements,
) -> Observed:
    """Join the files' rows, check them, and count what is lost."""
    _require_one_measure(readings, source, options)
    scheme, time, weight = scheme_of(regions), readings[0].time, readings[0].weight_source
    scope, covering = required.get("scope"), required.get("covering")
    every = pd.concat([reading.values for reading in readings])
    given = every.dropna(subset="value")
    table = given[given[YEAR].between(years[0], years[-1])]
    refuse_changed_ids(table, regions, source)
    if options.must_cover_study:
        held = given[YEAR][regions.knows(given[REGION])]
        _require_years(held, years if covering is None else covering, source)
        scheme.require_same_areas(set(table[REGION].unique()), set(regions.ids), source)

    # What is wrong with the rows of a place that is not studied should not stop the study.
    regions = regions if scope is None else scope.within(regions)
    keys = time.keys
    is_repeated = table.duplicated(keys, keep=False)
    is_low = required["positive"] & (table["value"] <= 0)
    is_known = regions.knows(table[REGION])
    if (is_repeated & is_known).any():
        raise _duplicates(table[is_repeated & is_known], readings, time, options.key)
    _refuse_undeclared_mark(table[is_known], regions, options)
    if len(low := table[is_low & is_known]):
        raise InputError(
            f"{_first(low, regions)}, and a logarithm needs positive values ({len(low):,} are "
            f"not). If these are true values, set {options.transform_setting} to level or change. "
            f"Only if one marks a gap, list it in {options.key}.missing."
        )
    is_stray = is_repeated | is_low
    aside = sum(len(r.ids) - r.values.index.nunique() for r in readings) + is_stray.sum()
    table = table.loc[~is_stray, [*keys, "value"]].sort_values(keys, ignore_index=True)

    def beside(parts: list[pd.DataFrame], what: str) -> pd.Series:
        sizes = pd.concat(parts).dropna(subset="value")
        own_keys = [key for key in keys if key in sizes]
        sizes = sizes.drop_duplicates(own_keys)
        _check_sizes(_studied(sizes, regions, years), regions, options, what)
        return values_at(sizes[[*own_keys, "value"]], table, time)["value"]

    people = [reading.people for reading in readings if reading.people is not None]
    table["population"] = beside(people or [every[:0]], "a population of ")
    if weights := [reading.weights for reading in readings if reading.weights is not None]:
        table[WEIGHT] = beside(weights, "a weight of ")
    ids = set(table[REGION].unique())
    as_missing, as_zero = _count_marks(_studied(every, regions, years), source, options)
    outcome = readings[0].outcome.changed(
        rows_set_aside=int(aside),
        marks_read_as_missing=as_missing,
        marks_read_as_zero=as_zero,
        areas_without_values=sorted(set(every[REGION].unique()) - ids),
    )
    return Observed(outcome, table, scheme.parents(sorted(ids)), time, weight if weights else None)


def describing_columns(sheet: Sheet) -> list[str]:
    """List the columns in which every row says alike what the outcome is, or what its unit is."""
    names = (*_MEASURE_COLUMNS, *_SUBJECT_COLUMNS, "description")
    return [name for name in names if name in sheet.rows and len({*sheet.rows[name]} - {""}) == 1]


def refuse_real_prices(words: str, source: str, setting: str) -> None:
    if _REAL_PRICES.search(words):
        raise InputError(f"{source}: {words!r} is not in current prices. Set {setting} to false.")


def _read(
    sheet: Sheet, keys: Keys, options: OutcomeFile, time: Time, weight: str | None
) -> Reading:
    columns, setting = keys.columns(sheet), f"{options.key}.value_column"
    layout = layouts.find_layout(sheet, columns, options.value_column, setting, time, options)
    sheet, ids, _ = keys.read(sheet, columns, layout.numeric)
    may_vary = {*columns, *layout.columns, *map(plain_name, options.where)}
    stated = _stated_measure(sheet, layout, ids != "", may_vary, options.key)
    name, unit = _described(sheet, layout)
    outcome = Outcome(
        name=options.name or name, unit=options.unit or unit, per_person=options.per_person
    )
    if UNDECODED in (words := f"{outcome.name} {outcome.unit}".strip()):
        raise InputError(f"{sheet.name} calls the outcome {words!r}.")
    if options.deflate:
        refuse_real_prices(f"{name} {outcome.unit}".strip(), sheet.name, f"{options.key}.deflate")

    values = layouts.in_long_form(sheet, ids, layout, time, options)
    people = None
    if counted := layouts.population_layout(
        sheet, layout, options.population_column, time, options
    ):
        people = layouts.in_long_form(sheet, ids, counted, time, options, may_be_coarser=True)
        if not _PEOPLE.fullmatch(counted.label):
            outcome = outcome.changed(population_name=_described(sheet, counted)[0])
    weights = layouts.weights_beside(sheet, ids, layout, weight, time, options)
    header = "" if layout.is_unnamed else sheet.headers.get(layout.label, layout.label)
    return Reading(outcome, [header, *stated], sheet, ids, values, people, weights, time, weight)


def _stated_measure(
    sheet: Sheet, layout: layouts.Layout, counts: pd.Series, may_vary: set[str], key: str
) -> list[str]:
    """Return the indicator, crop and unit that the rows state, and refuse a mixture.

    Rows of two indicators, or in two units, need not collide to be wrong together. Beside
    a value with a name of its own, a column such as `crop` may be a trait of the region.
    """
    stated = []
    for name in (*_MEASURE_COLUMNS, *_SUBJECT_COLUMNS):
        if name in sheet.rows and name not in may_vary and f"{name}_label" not in may_vary:
            kinds = sheet.rows[name][counts & (sheet.rows[name] != "")].unique()
            if len(kinds) == 1:
                stated.append(kinds[0])
            elif len(kinds) > 1 and (name in _MEASURE_COLUMNS or layout.is_unnamed):
                raise InputError(
                    f"{sheet.name} has several values of {sheet.headers[name]}: "
                    f"{some(map(repr, kinds))}. Choose with {key}.where."
                )
    return stated


def _described(sheet: Sheet, layout: layouts.Layout) -> tuple[str, str]:
    """Return the name and unit that the file gives, as in `RICE YIELD (Kg per ha)`."""

    def stated(names: tuple[str, ...]) -> str:
        column = sheet.column(names)
        texts = sheet.rows[column].unique() if column else []
        return str(texts[0]) if len(texts) == 1 else ""

    words = sheet.headers.get(layout.label, layout.label).replace("_", " ")
    if layout.is_unnamed:
        words = re.sub(r" \d+/$", "", stated((*_DESCRIPTIONS, "description")))
    name, unit, *_ = (
        *re.split(r"\s*\(|, MEASURED IN ", words, maxsplit=1),
        stated(layouts.UNIT_COLUMNS),
    )
    name = name.lower() if name.isupper() and len(name) > 4 else name  # GDP stays as it is.
    name = re.sub(r"\b[A-Z][a-z]+\b", lambda word: word[0].lower(), name)
    return name or Outcome().name, unit.split(")")[0]


def _require_one_measure(readings: list[Reading], source: str, options: OutcomeTable) -> None:
    """Refuse files that differ in what they measure, or seem to in how they write numbers."""

    def said(reading: Reading) -> str:
        return ", ".join(filter(None, reading.measure))

    first, *others = readings
    for other in others:
        if plain_name(said(other)) != plain_name(said(first)):
            raise InputError(
                f"{source} mixes tables or releases: {first.sheet.name} has {said(first)!r}, but "
                f"{other.sheet.name} has {said(other)!r}. Keep the files of one."
            )
    if not others or options.decimal:
        return
    values = {reading.sheet.name: reading.values["value"].dropna() for reading in readings}
    whole = [name for name, held in values.items() if (held % 1 == 0).all() and held.any()]
    for reading in readings if whole else []:
        held = values[reading.sheet.name]
        if len(fractions := held[held % 1 != 0]):
            lines = reading.sheet.rows.loc[fractions.index.unique()]
            if lines.stack().str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").sum() >= len(held):
                raise InputError(
                    f"{reading.sheet.name} has numbers such as {fractions.iloc[0]:.3f}, whose "
                    f"point may mark thousands, as {whole[0]} has only whole numbers. Set "
                    f'{options.key}.decimal to the decimal mark: "." or ",".'
                )


def refuse_changed_ids(table: pd.DataFrame, regions: Regions, source: str) -> None:
    """Refuse a table in which whole years have ids of another form, which match no region."""
    is_known = regions.knows(table[REGION])
    is_matched_year = table[YEAR].isin(table[YEAR][is_known].unique())
    matched, unmatched = table[is_matched_year], table[~is_matched_year]
    new = unmatched[~unmatched[REGION].isin(matched[REGION].unique())]
    if is_known.any() and new[REGION].nunique() > table[REGION][is_known].nunique() / 2:
        raise InputError(
            f"{source}: the ids of {some(sorted(new[YEAR].unique()))}, such as "
            f"{new[REGION].iloc[0]}, match no {regions.naming.unit}, but those of other years, "
            f"such as {table[REGION][is_known].iloc[0]}, do. Write ids in one form in all years."
        )


def _require_years(held: pd.Series, years: range, source: str) -> None:
    """Require the first and last years. The panel counts the rows lost to a gap between them."""
    if held.empty:
        raise InputError(f"{source} has no value for any region. Check the column that is read.")
    if not years:
        return
    first, last = held.min(), held.max()
    remedies = []
    if first > years[0]:
        remedies.append(f"raise years.first by {first - years[0]}")
    if last < years[-1]:
        remedies.append(f"set years.last to {last}")
    if remedies or not held.between(years[0], years[-1]).any():
        remedy = " and ".join(remedies) or "change years"
        raise Unavailable(
            f"{source} covers {first}-{last}, but the study and its lags need "
            f"{years[0]}-{years[-1]}. Use a longer table, or {remedy}."
        )
    if absent := sorted(set(years) - set(held.unique())):
        log.warning("%s has no value at all for %s.", source, some(absent))


def _studied(rows: pd.DataFrame, regions: Regions, years: range) -> pd.DataFrame:
    return rows[regions.knows(rows[REGION]) & rows[YEAR].between(years[0], years[-1])]


def _refuse_undeclared_mark(
    rows: pd.DataFrame, regions: Regions, options: OutcomeTable, what: str = ""
) -> None:
    if suspected := tables.undeclared_mark(rows["value"], options):
        is_mark, problem = suspected
        first = _first(rows[is_mark], regions, what)
        raise InputError(f"{first} ({is_mark.sum():,} such values), which {problem}")


def _check_sizes(sizes: pd.DataFrame, regions: Regions, options: OutcomeTable, what: str) -> None:
    if len(negative := sizes[sizes["value"] < 0]):
        raise InputError(
            f"{_first(negative, regions, what)}. If that is a mark for a gap, list it in "
            f"{options.key}.missing."
        )
    _refuse_undeclared_mark(sizes, regions, options, what)


def _count_marks(
    rows: pd.DataFrame, source: str, options: OutcomeTable
) -> tuple[dict[str, int], dict[str, int]]:
    """Count by mark the values that were read as missing, and those that were read as zero."""
    is_gap = rows["value"].isna()
    as_missing, as_zero = (
        {str(mark) or "empty": int(count) for mark, count in marks.value_counts().items()}
        for marks in (rows["mark"][is_gap], rows["mark"][~is_gap])
    )
    for dash in _DASHES:
        if dash in as_missing and dash not in (options.missing or []):
            log.warning(
                "%s: %s values are %r, and are read as missing. If it means zero, as in SIDRA's "
                "tables, list it in %s.zero.",
                *(source, f"{as_missing[dash]:,}", dash, options.key),
            )
    return as_missing, as_zero


def _first(rows: pd.DataFrame, regions: Regions, what: str = "") -> str:
    row, time = rows.iloc[0], time_of(rows, Time.MONTH)
    return (
        f"{row['file']}, line {row.name}: {regions.naming.unit} {row[REGION]} has "
        f"{what}{row['value']:.12g} in {time.label(time.periods_of(rows)[0])}"
    )


def _duplicates(
    repeated: pd.DataFrame, readings: list[Reading], time: Time, key: str
) -> InputError:
    region, each = repeated[REGION].iloc[0], time.periods_of(repeated)
    rows, period = repeated[(repeated[REGION] == region) & (each == each[0])], time.label(each[0])
    if len(files := rows["file"].unique()) > 1:
        places = some(f"{file}, line {line}" for line, file in rows["file"].items())
        return InputError(f"There are duplicate rows for {region} {period}: {places}. Keep one.")
    sheet = next(reading.sheet for reading in readings if reading.sheet.name == files[0])
    if between := [n for n in sheet.repeated_headers if rows.index.min() < n < rows.index.max()]:
        return InputError(
            f"{sheet.name} holds several tables, one under the other: the header is repeated at "
            f"line {between[0]}, and each has {region} in {period}. Save the one that is needed as "
            "a file of its own."
        )
    cells = sheet.rows.loc[rows.index.unique()]
    differ = [
        name for name in cells if cells[name].nunique() > 1 and name not in periods.YEAR_COLUMNS
    ]
    remedy = "Keep one of each."
    # The column that tells them apart has few distinct values, as a list of crops has.
    apart = min(differ, key=lambda name: sheet.rows[name].nunique(), default=None)
    if finer := periods.finer_remedy(replace(sheet, rows=cells), time):
        remedy = finer
    elif apart:
        remedy = (
            f"They differ in {sheet.headers[apart]} ({some(cells[apart].unique(), 3)}). "
            f"Keep one of each, or choose rows with {key}.where."
        )
    return InputError(
        f"{sheet.name} has duplicate rows for {region} {period} (lines {some(rows.index)}). "
        + remedy
    )
