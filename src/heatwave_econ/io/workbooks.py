"""Read the tables that are not text: workbooks, Stata's files and Parquet."""

import io
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (*WORKBOOK_SUFFIXES, ".parquet", ".pq", ".dta")
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
MAX_WORKSHEET_CELLS = 10_000_000
_MAX_WORKBOOK_XML_BYTES = 1_000_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_EXACT_IN_SINGLE_PRECISION = 2**24

File = Path | zipfile.Path


def read_pages(file: File, wanted: str | None) -> dict[str, pd.DataFrame]:
    """Return each worksheet, or the one `wanted`, as text with its header among the rows."""
    data, suffix = io.BytesIO(file.read_bytes()), file.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return _worksheets(file, data, wanted)
    table = _stata(file, data) if suffix == ".dta" else _parquet(file, data)
    rows = pd.DataFrame({i: _as_text(column) for i, (_, column) in enumerate(table.items())})
    return {file.stem: pd.concat([pd.DataFrame([map(str, table)]), rows], ignore_index=True)}


def _worksheets(file: File, data: io.BytesIO, wanted: str | None) -> dict[str, pd.DataFrame]:
    from python_calamine import CalamineError

    if zipfile.is_zipfile(data):
        _limit_worksheets(file, zipfile.ZipFile(data))
    data.seek(0)
    try:
        with pd.ExcelFile(data, engine="calamine") as book:
            names = list(map(str, book.sheet_names))
            if wanted is not None and wanted not in names:
                raise InputError(f"{file} has no sheet {wanted!r}. It has {some(names, 20)}.")
            chosen = names if wanted is None else [wanted]
            return pd.read_excel(book, chosen, header=None, dtype=str, na_filter=False)
    except CalamineError as error:
        raise ValueError(error) from None


def _limit_worksheets(file: File, book: zipfile.ZipFile) -> None:
    """Refuse a worksheet that is too large. It takes memory for every cell up to its last."""
    if sum(member.file_size for member in book.infolist()) > _MAX_WORKBOOK_XML_BYTES:
        raise InputError(f"{file} is over the limit of 1 GB, unzipped. Save the table as CSV.")
    for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, book.namelist()):
        last_row, columns = 0, {b"A"}
        with book.open(name) as stream:
            carried = b""
            while part := stream.read(2**22):
                if filled := _FILLED_CELL.findall(carried + part):
                    last_row = int(filled[-1][1])
                    columns.update(column for column, _ in filled)
                carried = part[-200:]
        letters = max(columns, key=lambda column: (len(column), column))
        width = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(letters[::-1]))
        if width * last_row > MAX_WORKSHEET_CELLS:
            raise InputError(
                f"{file} has a sheet that reaches to column {letters.decode()} and row {last_row}, "
                f"over the limit of {MAX_WORKSHEET_CELLS:,} cells. Delete any stray cell there, "
                "or save the table as CSV."
            )


def _parquet(file: File, data: io.BytesIO) -> pd.DataFrame:
    import pyarrow.parquet as pq

    about = pq.read_metadata(data)
    _limit(file, about.num_rows, about.num_columns)
    table = pd.read_parquet(data)
    return table.reset_index(drop=table.index.names == [None])


def _stata(file: File, data: io.BytesIO) -> pd.DataFrame:
    """Give a labelled column as Stata shows it, and its numbers as `<name> number`.

    Names that repeat cannot stand for their numbers, so such a column gives its numbers twice.
    """
    with pd.read_stata(data, convert_categoricals=False, iterator=True) as reader:
        try:
            table = reader.read(MAX_ROWS + 1)
        except StopIteration:
            raise InputError(f"{file} has a header but no rows. Save it again.") from None
        _limit(file, *table.shape)
        label_sets = reader.value_labels()
        # Pandas has no public way to tell which set of labels a column has.
        set_of_column = dict(zip(table.columns, reader._lbllist, strict=True))
    shown = {}
    for name, column in table.items():
        if labels := label_sets.get(set_of_column[name]):
            shown[f"{name} number"] = column
            used = pd.Series({n: labels[n] for n in column.unique() if n in labels}, dtype=str)
            if used.is_unique or used.str.isdigit().all():
                column = column.map(used).fillna(_as_text(column))
        shown[str(name)] = column
    return pd.DataFrame(shown)


def _limit(file: File, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{file} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
            "Keep the rows and columns that are needed."
        )


def _as_text(column: pd.Series) -> pd.Series:
    """Write whole numbers in single precision in full, as long as they can be exact."""
    if column.dtype.kind not in "iufM":
        return column.astype(str)
    index, values = pd.factorize(column, use_na_sentinel=False)  # Long tables repeat their values.
    distinct = pd.Series(values, dtype=column.dtype)
    text = distinct.astype(str)
    if column.dtype in (np.float32, pd.Float32Dtype()):
        wide = distinct.astype(float)
        is_exact = (wide % 1 == 0) & (wide.abs() <= _EXACT_IN_SINGLE_PRECISION)
        text[is_exact] = wide[is_exact].astype(str)
    return text.take(index).set_axis(column.index)
