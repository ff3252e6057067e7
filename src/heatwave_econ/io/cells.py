"""Read years and numbers from a sheet's text. What is ambiguous is refused."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.config.inputs import TableFile
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.io.sheets import Sheet

MISSING = {
    *("", ".", "..", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none"),
    *("(na)", "(nm)", "(d)", "(l)", "(t)", "(s)", "(x)", "(n)", ":", "...", "…", "n.a.", "<na>"),
    *("missing", "suppressed", "unreliable", "not applicable", "not available"),
}

_SPACE = " \u00a0\u2009\u202f"
_CURRENCY = f"[{_SPACE}]*[$€£₹][{_SPACE}]*"
_GROUPING = f"[{_SPACE}'’]"
_SPACED_THOUSANDS = rf"'?[-+]?{_GROUPING}?\d{{1,3}}(?:{_GROUPING}\d{{3}})*(?:[.,]\d*)?"
_NUMBER = {
    mark: rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{other}]\d{{2,3}})*[{other}]\d{{3}})"
    rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    for mark, other in (".,", ",.")
}
_YEAR = r"^([12])[,.\s']?(\d{3})(?:[.,]0+|-01-01.*|-12-31.*)?$"
_TWO_YEARS = r"^(?:[A-Z]Y ?)?([12]\d{3}) ?[-–/_] ?(\d\d|\d{4})$"


def split_notes(
    sheet: Sheet, key: str, values: list[str], *, is_part: bool = False
) -> tuple[Sheet, list[str]]:
    """Separate footnotes from data: a note has words, or nothing, for a key and no number."""
    rows = sheet.rows
    wordy = rows[
        by_spelling(rows[key], lambda s: s.str.contains(r"^\D*$|[A-Za-z]{2}.*\s|\s.*[A-Za-z]{4}"))
    ]
    has_number = wordy[values].astype(str).stack().str.fullmatch(r"[-−+$]*[\d.,\s]*\d(?:[eE].\d+)?")
    notes = wordy.drop(has_number[has_number].index.get_level_values(0))
    if len(notes) == len(rows) and not is_part:
        raise InputError(f"{sheet.name} has a header but no rows. Download or export it again.")
    lines = [" ".join(filter(None, row)) for row in notes.to_numpy()]
    return replace(sheet, rows=rows.drop(notes.index)), lines


def years(sheet: Sheet, column: str, options: TableFile | None = None) -> pd.Series:
    """Read a column of years. A crop year such as 2001-02 needs `options` to say which it is."""
    cells = sheet.rows[column]
    found = by_spelling(cells, single_years)
    first = by_spelling(cells, first_of_crop_years)
    if options and options.crop_year:
        found = found.fillna(first + (1 if options.crop_year == "second" else 0))
    elif options and first.notna().any():
        raise sheet.error(cells[first.notna()], f"is not one year. {crop_year_remedy(options)}")
    if found.isna().any():
        raise sheet.error(cells[found.isna()], "is not one year. Write it as 2019.")
    return found.astype(int)


def single_years(text: pd.Series) -> pd.Series:
    """Return the year that each cell holds, or NaN for any other text."""
    digits = text.str.extract(_YEAR)
    return (digits[0] + digits[1]).astype(float)


def first_of_crop_years(text: pd.Series) -> pd.Series:
    """Return the year in which each crop year begins, or NaN for any other text.

    >>> first_of_crop_years(pd.Series(["1999/00", "2001-2002", "2001-05"])).tolist()
    [1999.0, 2001.0, nan]
    """
    both = text.str.extract(_TWO_YEARS).astype(float)
    return both[0].where((both[1] == both[0] + 1) | (both[1] == (both[0] + 1) % 100))


def crop_year_remedy(options: TableFile) -> str:
    return (
        f"For crop years, set {options.key}.crop_year to first or second: the year whose weather "
        "they are to be matched with."
    )


def numbers(
    sheet: Sheet,
    columns: list[str],
    *,
    large: bool = False,
    only: pd.Series | None = None,
    section: str | None = None,
) -> pd.DataFrame:
    """Read columns that share one way of writing numbers; a mark of missing data becomes NaN.

    Where every number could be read either way, as 1,234 can, it is a decimal fraction unless
    values are `large` enough to have thousands. If `only` some rows are read, the others can still
    settle that. Messages name the settings `missing` and `decimal` under `section`, if it is given.
    """
    whole, sheet = sheet, sheet if only is None else replace(sheet, rows=sheet.rows[only])
    index, spellings = pd.factorize(sheet.rows[columns].to_numpy(object).ravel())
    text = _bare_numbers(pd.Series(spellings, dtype=str))
    fits = {mark: text.str.fullmatch(pattern) for mark, pattern in _NUMBER.items()}

    def blame(is_bad: pd.Series, problem: str) -> InputError:
        cells = is_bad.to_numpy()[index].reshape(-1, len(columns))
        position = np.argwhere(cells)[0, 1]
        return sheet.error(sheet.rows[columns[position]][cells[:, position]], problem)

    is_marked = text.str.contains("[.,]")
    mark = sheet.decimal or max(fits, key=lambda mark: fits[mark].sum())
    if not sheet.decimal and is_marked.any() and fits["."].all() and fits[","].all():
        if only is not None:
            return numbers(whole, columns, large=large, section=section)[only]
        if (likely := _likely_decimal_mark(text, sheet.separator, large=large)) is None:
            remedy = "Write numbers without thousands marks, and with more or fewer than 3 decimals"
            if section:
                remedy = f'Set {section}.decimal to the decimal mark: "." or ","'
            raise blame(is_marked, f"may hold a decimal or a thousands mark. {remedy}.")
        mark = likely
    standard = text.str.replace("," if mark == "." else ".", "").str.replace(mark, ".")
    values = pd.to_numeric(standard, errors="coerce").astype(float)
    if (unread := (text != "") & ~(fits[mark] & np.isfinite(values))).any():
        gap = f"list it in {section}.missing" if section else "empty it"
        raise blame(
            unread, f"is not a number as the others are. Mend it, or {gap} if it marks a gap."
        )
    shaped = values.to_numpy()[index].reshape(-1, len(columns))
    return pd.DataFrame(shaped, sheet.rows.index, columns)


def _bare_numbers(text: pd.Series) -> pd.Series:
    """Empty the marks for a gap, and drop currency signs and the spaces between thousands.

    >>> _bare_numbers(pd.Series(["$ 1 234,5", "(D)", "826 2"])).tolist()
    ['1234,5', '', '826 2']
    """
    text = text.str.replace(_CURRENCY, "", regex=True)
    text = text.mask(text.str.lower().isin(MISSING), "").str.replace("[−–]", "-", regex=True)
    is_grouped = text.str.fullmatch(_SPACED_THOUSANDS)
    return text.mask(is_grouped, text.str.replace(_GROUPING, "", regex=True)).str.lstrip("'")


def _likely_decimal_mark(text: pd.Series, separator: str, *, large: bool) -> str | None:
    """Choose the decimal mark of numbers that all fit either, or return None if it is in doubt."""
    has_comma, has_point = (text.str.contains(mark, regex=False).any() for mark in ",.")
    if has_comma and has_point:
        return None
    if not large:
        return "," if has_comma else "."
    if separator != ",":
        return None
    # Beside 995, 1.008 may well be a thousand and eight; beside 5000, 1,234 may be a fraction.
    doubtful_company = r"[-+]?\d{4,}" if has_comma else r"[-+]?\d*[1-9]\d*"
    return None if text.str.fullmatch(doubtful_company).any() else "."


def refuse_cut_off(sheet: Sheet, values: pd.DataFrame, ids: pd.Series) -> None:
    """Refuse a file that stops within its last row. `values` are as `numbers` gives them.

    A last number is suspected if no line break follows it, and it has far less size or fewer
    decimals than every other value of its region.
    """
    end = sheet.open_end
    if end is None or end.line not in values.index:
        return
    is_cut = end.lacks_columns
    if not is_cut and end.column in values:
        is_peer = ids[values.index] == ids[end.line]
        peers = (values[is_peer] if values[is_peer].size > 1 else values).stack().dropna()
        last = (end.line, end.column)
        if last in peers.index and len(peers) > 3:
            text = sheet.rows.loc[peers.index.unique(0), values.columns].stack()[peers.index]
            decimals = text.str.replace(r"^[^.,]*(?:[.,]\d+[.,])?", "", regex=True).str.len()
            is_shortest = len(text[last]) < text.drop([last]).str.len().min()
            is_small = 3 * abs(peers[last]) < peers.drop([last]).abs().min()
            has_fixed_decimals = decimals.drop([last]).nunique() == 1
            lacks_decimals = has_fixed_decimals and decimals[last] < decimals.max()
            is_cut = (is_shortest and is_small) or lacks_decimals
    if is_cut:
        problem = "seems cut off. Copy the file again or, if it is whole, end it with a line break."
        raise sheet.error(sheet.rows[end.column].loc[[end.line]], problem)


def refuse_duplicates(keys: pd.DataFrame, source: str, remedy: str | None = None) -> None:
    """Refuse rows with equal `keys`, which are indexed by their lines in `source`."""
    repeated = keys[keys.duplicated(keep=False)]
    if len(repeated):
        first = repeated[(repeated == repeated.iloc[0]).all(axis=1)]
        raise InputError(
            f"{source} has duplicate rows for {' '.join(map(str, first.iloc[0]))} "
            f"(lines {some(first.index)}). {remedy or 'Keep one of each.'}"
        )


def by_spelling(cells: pd.Series, read: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Read each distinct spelling once: a long table repeats few codes and dates."""
    index, spellings = pd.factorize(cells, use_na_sentinel=False)
    return read(pd.Series(spellings).astype(str)).take(index).set_axis(cells.index)
