"""Read tables of regions by their settings: which files, which rows, and which marks are gaps."""

import logging
import zipfile
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from heatwave_econ.config import table_files
from heatwave_econ.config.inputs import TableFile, Where
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.missing_marks import suspected_mark, with_single_precision
from heatwave_econ.io import cells, workbooks
from heatwave_econ.io.sheets import HeaderTest, Sheet, named_column, read_sheet
from heatwave_econ.io.workbooks import File
from heatwave_econ.sources.keys import rows_where

_EUROSTAT_FLAGS = r"^(?:(-?[\d.,]+) +(?:[bcdefiprsuz]{1,4}|n)|(:) +[a-z]{1,4})$"
_WITHHELD = "withheld"

log = logging.getLogger(__name__)


def read_sheets(
    path: Path, options: TableFile, is_header: HeaderTest, expected: str
) -> list[Sheet]:
    """Read a file, or each table of a folder or a zip."""
    files = _tables_in(path)
    suffixes = {file.suffix.lower() for file in files}
    if options.sheet and suffixes.isdisjoint(workbooks.WORKBOOK_SUFFIXES):
        raise InputError(f"{options.key}.sheet: {path} is no workbook. Leave the setting out.")
    if options.encoding and suffixes <= set(workbooks.SUFFIXES):
        raise InputError(f"{options.key}.encoding: {path} is not text. Leave the setting out.")
    sheets = []
    for file in files:
        try:
            sheet = read_sheet(file, is_header, expected, options.sheet, options.encoding)
        except InputError as error:
            if len(files) == 1:
                raise
            raise InputError(f"{error} Every table in {path} is read: move out others.") from None
        sheets.append(replace(sheet, decimal=options.decimal))
    return sheets


def _tables_in(path: Path) -> list[File]:
    tables: list[File]
    if path.is_dir():
        names, tables = table_files.files_under(path), [*table_files.table_files(path)]
    elif path.suffix.lower() == ".zip":
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is not a whole zip file. Download it again.")
        archive = zipfile.ZipFile(path)
        members = {PurePath(m.filename): m.filename for m in archive.infolist() if not m.is_dir()}
        names = list(members)
        tables = [zipfile.Path(archive, members[name]) for name in table_files.tables_among(names)]
    else:
        return [path]
    if not tables:
        kinds = ", ".join(table_files.TABLE_SUFFIXES)
        raise InputError(f"{path} holds no table ({kinds}). Name the file itself.")
    if others := table_files.other_files_among(names):
        log.warning("%s: these files are no tables, and are not read: %s.", path, some(others))
    return tables


def selected(sheets: list[Sheet], where: Where, section: str, source: str) -> list[Sheet]:
    """Keep the rows that `where` asks for, and the sheets that have any."""
    for name, wanted in where.items():
        columns = [
            sheet.rows[named_column(sheet.headers, name, f"{section}.where", sheet.name)]
            for sheet in sheets
        ]
        masks = rows_where(columns, wanted, name, section, source)
        sheets = [
            replace(sheet, rows=sheet.rows[is_kept])
            for sheet, is_kept in zip(sheets, masks, strict=True)
            if is_kept.any()
        ]
    return sheets


def read_values(
    sheet: Sheet, columns: list[str], ids: pd.Series, options: TableFile
) -> tuple[pd.DataFrame, np.ndarray]:
    """Read the numbers in the rows that `ids` has, with the declared marks as NaN or zero.

    The second result has the same shape. It holds the mark that stood in each cell, or None.
    """
    missing, zero = (
        pd.Series(marks, dtype=str).str.strip().str.lower()
        for marks in (options.missing or [], options.zero)
    )
    if len(both := missing[missing.isin(zero)]):
        raise InputError(f"{options.key}: {some(both)} is in both missing and zero. Choose one.")
    text = sheet.rows[columns]
    if "geo" in sheet.rows:  # Eurostat writes flags after values, as in `1046 p` and `: c`.
        text = text.replace(_EUROSTAT_FLAGS, r"\1\2", regex=True)
    is_read = pd.Series(text.index.isin(ids.index), text.index)
    blanked = text.mask(_says(text, [*missing, *zero]), "") if len(missing) or len(zero) else text
    read = cells.numbers(
        replace(sheet, rows=blanked), columns, large=True, only=is_read, section=options.key
    )
    cells.refuse_cut_off(sheet, read, ids)

    def spelt_otherwise(marks: pd.Series) -> np.ndarray:
        return np.isin(read, with_single_precision(pd.to_numeric(marks, "coerce").dropna()))

    text = text[is_read]
    is_zero = _says(text, list(zero)) | spelt_otherwise(zero)
    values = np.select([is_zero, spelt_otherwise(missing)], [0, np.nan], read.to_numpy())
    marks = np.where(np.isnan(values) | is_zero, text.to_numpy(object), np.array(None))
    if "disclosure_code" in sheet.rows:  # QCEW writes a value that it withholds as 0.
        is_withheld = (sheet.rows["disclosure_code"] == "N")[is_read].to_numpy()
        values[is_withheld], marks[is_withheld] = np.nan, _WITHHELD
    return pd.DataFrame(values, read.index, columns), marks


def _says(text: pd.DataFrame, marks: list[str]) -> np.ndarray:
    """Tell which cells hold one of these lower-case marks, whatever their own letter case."""
    if not marks:
        return np.zeros(text.shape, bool)
    return text.apply(lambda column: column.str.lower().isin(marks)).to_numpy(bool)


def undeclared_mark(values: pd.Series, options: TableFile) -> tuple[pd.Series, str] | None:
    """Find the values that look like a mark for a gap, and say what to do about them."""
    if options.missing == []:
        return None
    accepted = [number for number in options.not_missing if isinstance(number, float)]
    if (mark := suspected_mark(values.to_numpy(float), accepted)) is None:
        return None
    return values == mark, (
        f"looks like a mark for a gap. If it is one, list it in {options.key}.missing; if it is a "
        f"true value, in {options.key}.not_missing."
    )
