"""Find the region that each row of a table belongs to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.io import cells
from heatwave_econ.io.periods import YEAR_COLUMNS
from heatwave_econ.io.sheets import UNDECODED, Sheet, named_column, plain_name
from heatwave_econ.sources.id_schemes import IdScheme, names_a_code, scheme_of

PLACE_WORDS = (
    *("country", "continent", "subregion", "region", "state", "province", "prefecture"),
    *("department", "division", "county", "district", "municipality", "zone", "city"),
)
_ID_LIKE = re.compile(
    rf"(.*_)?(id|g?id_\d|code|name|iso[_a\d]*|nuts\d?|geo|ref_area|entity|{'|'.join(PLACE_WORDS)})"
    r"|(geo|country|region|state|dist|district)(code|name|id)"
)
_ROUNDED = r"\d[.,]\d+[eE]\+\d+"
_TOTAL = r"(?i)(grand |sub-?)?totals?:?"


def rows_where(
    columns: list[pd.Series], wanted: list[str], name: str, section: str, source: str
) -> list[pd.Series]:
    """Mark the rows that one entry of `where` keeps, in the column `name` of each file."""

    def plain(text: pd.Series) -> pd.Series:
        return text.str.strip().str.lower().str.replace(r"^0*(\d+)(?:\.0+)?$", r"\1", regex=True)

    asked, held = plain(pd.Series(wanted)), pd.concat(columns).drop_duplicates()
    if len(absent := pd.Series(wanted)[~asked.isin(plain(held))]):
        raise InputError(
            f"{section}.where: {source} has no row whose {name} is {absent.iloc[0]!r}. "
            f"It has {some(map(repr, held[held != '']), 10)}."
        )
    return [plain(column).isin(asked) for column in columns]


def is_id_like(name: str) -> bool:
    """Tell whether a column of this plain name holds ids or names, as opposed to values."""
    return name not in YEAR_COLUMNS and bool(_ID_LIKE.fullmatch(name) or names_a_code(name))


def as_text(values: Iterable[object]) -> pd.Series:
    """Return ids as text: 7.0 is "7", and one that is missing is empty."""
    values = [float(value) if isinstance(value, np.floating) else value for value in values]
    text = pd.Series(values, dtype=object).astype(str).fillna("").str.strip()
    is_float = np.array([not isinstance(value, str) for value in values], bool)
    return text.mask(is_float, text.str.removesuffix(".0"))


def joined(parts: list[pd.Series]) -> pd.Series:
    """Make one id from several columns, as "14-7". It is empty where any of them is."""
    plain = [part.str.replace(r"^0*(\d+)(?:\.0)?$", r"\1", regex=True) for part in parts]
    is_whole = pd.concat(plain, axis=1).ne("").all(axis=1)
    return plain[0].str.cat(plain[1:], sep="-").where(is_whole, "")


@dataclass(frozen=True)
class Keys:
    """Keys find the columns in which a table names regions, and read them."""

    regions: Regions
    setting: str | None = None
    """This setting names the id column, if any does."""
    named: list[str] | None = None
    own_scheme: IdScheme | None = None
    """The table's ids follow this scheme, where it is not that of the regions."""

    @property
    def scheme(self) -> IdScheme:
        return self.own_scheme or scheme_of(self.regions)

    def in_header(self, names: list[str]) -> bool:
        wanted = {plain_name(name) for name in [*(self.named or []), self.regions.naming.unit]}
        return any(name in wanted or is_id_like(name) for name in names)

    def columns(self, sheet: Sheet) -> list[str]:
        """Return the columns named, else those with an id's name that hold the most regions."""
        if self.named:
            return [
                named_column(sheet.headers, n, str(self.setting), sheet.name) for n in self.named
            ]
        names = list(sheet.rows)
        usual = [[name] for name in (REGION, "id") if name in names]
        plain = self.scheme.id_columns(names, usual)
        others = [[name] for name in names if self.in_header([name]) and [name] not in plain]
        if len(plain + others) == 1 or (sheet.rows.empty and plain + others):
            return (plain + others)[0]

        found: list[tuple[int, list[str], pd.Series]] = []
        for columns in plain + others:
            ids = self.ids(sheet.rows[columns])
            ids = ids[self.regions.knows(ids)]
            if self.scheme.is_decisive(columns) and len(ids) > len(sheet.rows) / 2:
                return columns
            if columns in plain or ids.nunique() > len(self.regions) / 2:
                # A parent's code matches in many rows but few regions; a row's number, the reverse.
                found.append((len(ids) * ids.nunique(), columns, ids))
        found.sort(key=lambda candidate: -candidate[0])
        rivals = [ids for score, _, ids in found if score > found[0][0] / 2]
        if not found or (rivals and (pd.concat(rivals).groupby(level=0).nunique() > 1).any()):
            remedy = (
                f"Name it with {self.setting}"
                if self.setting
                else f"Call it `{REGION}`, and drop any like it"
            )
            example = f", such as {self.regions.ids[0]}" if len(self.regions) else ""
            raise InputError(
                f"{sheet.name}: which column holds the ids of the {self.regions.naming.units}"
                f"{example}? {remedy}. It has {some(sheet.headers.values(), 20)}."
            )
        return found[0][1]

    def read(
        self, sheet: Sheet, columns: list[str], values: list[str]
    ) -> tuple[Sheet, pd.Series, list[str]]:
        """Return the sheet without its notes, each row's id, and the notes.

        The id is empty for a total or an aggregate. One that is no region's stays as it is.
        """
        ids = self.ids(sheet.rows[columns])
        is_known = self.regions.knows(ids)
        unknown = replace(sheet, rows=sheet.rows[~is_known])
        others, notes = cells.split_notes(unknown, columns[-1], values, is_part=True)
        sheet = replace(sheet, rows=sheet.rows[is_known | ids.index.isin(others.rows.index)])
        if sheet.rows.empty:
            raise InputError(f"{sheet.name} has a header but no rows. Download or export it again.")

        strays = ids[others.rows.index]
        is_aside = says_total(others.rows[columns])
        is_aside[strays == ""] |= says_total(others.rows[strays == ""])
        is_aggregate = self.scheme.is_aggregate
        is_aside |= cells.by_spelling(strays, lambda s: s.map(is_aggregate)).astype(bool)
        if malformed := self.scheme.malformed(strays):
            is_wrong, problem = malformed
            is_wrong &= ~is_aside
        else:  # A few rows without an id are aggregates; many are cells that were merged.
            is_wrong = (strays == "") & ~is_aside
            is_wrong &= is_wrong.sum() >= len(sheet.rows) / 2
            problem = "is no id. Give one in every row."
        if is_wrong.any():
            raise sheet.error(others.rows[columns[-1]][is_wrong], problem)
        ids[strays.index[is_aside]] = ""
        return sheet, ids[sheet.rows.index], notes

    def require_some(self, ids: pd.Series, source: str) -> None:
        """Refuse ids that are damaged, or of which none is a region's."""
        is_known = self.regions.knows(ids)
        strays = ids[~is_known.to_numpy()].drop_duplicates()
        if len(garbled := strays[strays.str.contains(UNDECODED)]):
            raise InputError(f"{source} has the ids {some(garbled, 3)}, which are not UTF-8 text.")
        if len(rounded := strays[strays.str.fullmatch(_ROUNDED)]):
            raise InputError(
                f"{source} has the ids {some(rounded, 3)}, which may have lost digits. Store ids "
                "as text or, in Stata, as long or double."
            )
        if is_known.any():
            return
        units = self.regions.naming.units
        if (ids == "").all():
            larger = self.scheme.aggregates
            raise InputError(f"{source} has {larger}, but no {units}. Give a table of {units}.")
        remedy = f"Check {self.setting}, and" if self.setting else "Check"
        raise InputError(
            f"{source} has the ids {some(ids[ids != ''].unique(), 3)}, but the {units} have "
            f"{some(self.regions.ids, 3)}. {remedy} the id_column of the outlines."
        )

    def ids(self, columns: pd.DataFrame) -> pd.Series:
        """Return each row's id, from the text of its id columns."""
        parts = [columns[name] for name in columns]
        if len(parts) == 1:
            return cells.by_spelling(parts[0], self._recognise)
        if len(parts) == 2 and (paired := self.scheme.from_pair(*parts)) is not None:
            return cells.by_spelling(paired, self._recognise)
        ids = cells.by_spelling(joined(parts), self._recognise)
        if self.regions.knows(ids).any():
            return ids
        # The outlines have the parts run together in one column.
        padded = [part.str.zfill(int(part[ids != ""].str.len().max())) for part in parts]
        return cells.by_spelling(
            padded[0].str.cat(padded[1:]).where(ids != "", ""), self._recognise
        )

    def _recognise(self, spellings: pd.Series) -> pd.Series:
        ids = pd.Series(self.regions.recognise(spellings), dtype=str)
        unknown = ids[~self.regions.knows(ids)]
        ids[unknown.index] = self.regions.recognise(list(map(self.scheme.standard, unknown)))
        return ids


def says_total(rows: pd.DataFrame) -> pd.Series:
    index, spellings = pd.factorize(rows.to_numpy(object).ravel())
    is_total = pd.Series(spellings, dtype=str).str.fullmatch(_TOTAL).to_numpy(bool)
    return pd.Series(is_total[index].reshape(rows.shape).any(axis=1), rows.index)
