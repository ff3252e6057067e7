"""Read the user's own variables by region and year, such as rainfall."""

import logging
from dataclasses import replace
from pathlib import Path

import pandas as pd

from heatwave_econ.config.inputs import CovariatesFile
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.io import cells
from heatwave_econ.io.sheets import Sheet, naming_the_encoding, plain_name
from heatwave_econ.sources import tables, yearly
from heatwave_econ.sources.keys import YEAR_COLUMNS, Keys, is_id_like

log = logging.getLogger(__name__)


def read_covariates(
    path: Path, regions: Regions, needed: list[str], options: CovariatesFile | None = None
) -> pd.DataFrame:
    """Return `region`, `year`, the `needed` columns as spelt there, and any other of numbers.

    A table without years has none here either: its values hold in every year.
    """
    options = options or CovariatesFile(path=str(path))
    keys = Keys(regions, f"{options.key}.id_column", options.id_column)

    def is_header(names: list[str]) -> bool:
        return len(names) > 1 and keys.in_header(names)

    expected = f"ids (name them with {keys.setting}), a year and your variables"
    with naming_the_encoding(options.key):
        sheets = tables.read_sheets(path, options, is_header, expected)
        if len(sheets) > 1:
            raise InputError(f"covariates: {path} holds several tables. Name one file.")
        (sheet,) = tables.selected(sheets, options.where, options.key, str(path))
        return _read(sheet, keys, needed, options)


def _read(sheet: Sheet, keys: Keys, needed: list[str], options: CovariatesFile) -> pd.DataFrame:
    columns = keys.columns(sheet)
    year = yearly.find_year_column(sheet, options.year_column, options)
    offered = [name for name in sheet.rows if name not in (*columns, year, REGION, *YEAR_COLUMNS)]
    if absent := [name for name in needed if plain_name(name) not in offered]:
        listed = some(offered, 20)
        raise InputError(f"covariates: {sheet.name} has no {some(absent)}; it has {listed}.")
    sheet, ids, _ = keys.read(sheet, columns, [*offered, *filter(None, [year])])
    keys.require_some(ids, sheet.name)
    ids = ids[ids != ""]
    sheet = replace(sheet, rows=sheet.rows.loc[ids.index])
    table = ids.to_frame(REGION)
    if year:
        table[YEAR] = cells.years(sheet, year, options)
    cells.refuse_duplicates(table, sheet.name)

    def numbers(name: str) -> pd.Series:
        values = tables.read_values(sheet, [name], ids, options)[0][name]
        if suspected := tables.undeclared_mark(values, options):
            is_mark, problem = suspected
            raise sheet.error(sheet.rows[name][is_mark], problem)
        return values

    found = {name: numbers(plain_name(name)) for name in needed}
    for name in offered:
        if not is_id_like(name) and name not in map(plain_name, needed):
            try:
                if (column := numbers(name)).notna().any():
                    found[name] = column
            except InputError as error:
                if sheet.rows[name].str.fullmatch(r"[-\d.,]*").mean() > 0.5:
                    log.warning("A covariate is left out. %s", error)
    return table.join(pd.DataFrame(found, table.index)).reset_index(drop=True)
