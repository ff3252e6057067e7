"""Find the table in a file as people save it: any separator, titles above, notes below."""

import csv
import gzip
import io
import logging
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from pathlib import Path
from typing import IO, cast

import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.io.text import best_reading

MAX_TABLE_BYTES = 500_000_000
MAX_COLUMNS = 2000
_HEAD_BYTES = 2**22
_HEADER_WITHIN_LINES = 200
_CELLS_AT_ONCE = 4_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".dta")
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
)

File = Path | zipfile.Path
HeaderTest = Callable[[list[str]], bool]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sheet:
    """Rows of stripped text under plain lower-case column names, indexed by line number."""

    name: str
    titles: list[str]
    rows: pd.DataFrame
    separator: str = ","
    headers: dict[str, str] = field(default_factory=dict)
    """Each column's name as the file spells it."""
    decimal: str | None = None
    """The decimal mark, where it is known."""

    def column(self, names: Iterable[str]) -> str | None:
        return first_of(names, self.rows.columns)

    def error(self, cells: pd.Series, problem: str) -> InputError:
        """Blame the first of `cells`."""
        more = f" ({len(cells) - 1:,} more like it.)" if len(cells) > 1 else ""
        return InputError(
            f"{self.name}, line {cells.index[0]}, column {cells.name}: "
            f"{str(cells.iloc[0])[:60]!r} {problem}{more}"
        )


def plain_name(header: object) -> str:
    """
    >>> plain_name(" Observation Date "), plain_name("Tmax (°C)")
    ('observation_date', 'tmax_c')
    """
    return re.sub(r"[\W_]+", "_", str(header).lower()).strip("_")


def first_of(names: Iterable[str], columns: Iterable[str]) -> str | None:
    present = set(columns)
    return next((name for name in names if name in present), None)


def read_sheet(file: File, is_header: HeaderTest, expected: str, page: str | None = None) -> Sheet:
    """Read a table whole. `expected` describes the header that `is_header` seeks."""
    sheets = list(stream_sheets(file, is_header, expected, MAX_TABLE_BYTES, page))
    rows = pd.concat([sheet.rows for sheet in sheets])
    return replace(sheets[0], rows=rows)


def stream_sheets(
    file: File, is_header: HeaderTest, expected: str, max_bytes: int, page: str | None = None
) -> Iterator[Sheet]:
    """Read a table of any length in parts. `page` names one of a workbook's sheets."""
    try:
        if _size(file, max_bytes) > max_bytes:
            raise InputError(f"{file} is over the limit of {max_bytes / 1e6:,.0f} MB. Cut it down.")
        if file.suffix.lower() in _NOT_TEXT:
            yield _workbook_sheet(file, is_header, expected, page)
        else:
            yield from _text_sheets(file, is_header, expected)
    except InputError:
        raise
    except _UNREADABLE as error:
        reason = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f"{file} cannot be read: {reason}. Mend it or save it again.") from None


def _size(file: File, enough: int) -> int:
    if not isinstance(file, Path):
        return file.root.getinfo(file.at).file_size
    if file.suffix.lower() != ".gz":
        return file.stat().st_size
    with _open(file) as stream:
        return stream.seek(enough + 1)  # stops at the end of the text


def _open(file: File) -> IO[bytes]:
    if isinstance(file, Path) and file.suffix.lower() == ".gz":
        return cast(IO[bytes], gzip.open(file))
    return file.open("rb")


def _text_sheets(file: File, is_header: HeaderTest, expected: str) -> Iterator[Sheet]:
    with _open(file) as stream:
        start = bytearray(stream.read(_HEAD_BYTES))
        while start[-1:] >= b"\x80" and (more := stream.read(2)):  # end on a whole character
            start += more
    head = best_reading(start, _ENCODINGS)
    if head is None:
        raise InputError(f"{file} is not text. Save it as CSV or as an Excel workbook.")
    lines = list(islice(io.StringIO(str(head), newline=None), _HEADER_WITHIN_LINES))

    def split(line: str, separator: str) -> list[str]:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))

    tried = product(range(len(lines)), ",;\t|")
    found = next(
        ((i, mark) for i, mark in tried if _is_header(split(lines[i], mark), is_header)), None
    )
    if found is None:
        raise _no_header(file, expected, lines)
    header, separator = found
    records = [split(line, separator) for line in lines]

    width = max(map(len, records[header:])) + 1
    if width > MAX_COLUMNS:
        raise InputError(f"{file} is over the limit of {MAX_COLUMNS:,} columns. Keep those needed.")
    with io.TextIOWrapper(_open(file), head.encoding, errors="replace") as text:
        for _ in range(header + 1):
            text.readline()
        parts = pd.read_csv(
            text,
            sep=separator,
            names=range(width),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
            low_memory=False,
            chunksize=_CELLS_AT_ONCE // width,
        )
        for cells in parts:
            cells.index += header + 2
            yield _sheet(file, records[: header + 1], cells, separator)


def _workbook_sheet(file: File, is_header: HeaderTest, expected: str, wanted: str | None) -> Sheet:
    pages = _pages(file)
    if wanted is not None and wanted not in pages:
        raise InputError(f"{file} has no sheet {wanted!r}. It has {some(pages, 20)}.")
    tables, records = {}, []
    for name in pages if wanted is None else [wanted]:
        records = pages[name].head(_HEADER_WITHIN_LINES).fillna("").to_numpy().tolist()
        if headers := [i for i, record in enumerate(records) if _is_header(record, is_header)]:
            tables[name] = records[: headers[0] + 1]
    if not tables:
        raise _no_header(file, expected, [", ".join(filter(None, record)) for record in records])
    (name, top), *others = tables.items()
    if others:
        log.warning("%s: of the sheets %s, only the first is read.", file, some(tables))
    return _sheet(file, top, pages[name].rename(lambda row: row + 1)[len(top) :], ",")


def _pages(file: File) -> dict[str, pd.DataFrame]:
    """Each sheet as text, with its header among the rows."""
    from python_calamine import CalamineError

    data = file.read_bytes()
    if file.suffix.lower() == ".dta":
        table = pd.read_stata(io.BytesIO(data), convert_categoricals=False)
        with suppress(ValueError):  # labels that repeat cannot stand for their numbers
            labels = pd.read_stata(io.BytesIO(data)).select_dtypes("category")
            table = table.rename(columns={name: f"{name} number" for name in labels}).join(labels)
    elif file.suffix.lower() in (".parquet", ".pq"):
        table = pd.read_parquet(io.BytesIO(data))
        table = table.reset_index(drop=table.index.names == [None])
    else:
        try:
            return pd.read_excel(
                io.BytesIO(data), None, header=None, dtype=str, na_filter=False, engine="calamine"
            )
        except CalamineError as error:
            raise ValueError(error) from None
    rows = table.astype(str).set_axis(range(table.shape[1]), axis=1)
    return {file.stem: pd.concat([pd.DataFrame([map(str, table)]), rows], ignore_index=True)}


def _is_header(record: list[str], is_header: HeaderTest) -> bool:
    return is_header(list(filter(None, map(plain_name, record))))


def _no_header(file: File, expected: str, lines: list[str]) -> InputError:
    first = next((line.strip() for line in lines if line.strip()), "")
    return InputError(f"{file} has no header row with {expected}. It begins {first[:70]!r}.")


def _sheet(file: File, top: list[list[str]], cells: pd.DataFrame, separator: str) -> Sheet:
    names = [plain_name(name) for name in top[-1]]
    named = {name: position for position, name in enumerate(names) if name}
    if repeated := {name for name in named if names.count(name) > 1}:
        raise InputError(f"{file} has the column {some(sorted(repeated))} twice. Keep one.")
    cells = cells.apply(lambda column: column.astype(str).fillna("").str.strip())
    rows = cells[list(named.values())].set_axis(list(named), axis=1)
    titles = [" ".join(record).strip() for record in top[:-1]]
    headers = {name: str(top[-1][position]).strip() for name, position in named.items()}
    sheet = Sheet(str(file), titles, rows, separator, headers)

    # A number past the last header means that a decimal or thousands comma has split a cell.
    for position in cells.columns[len(names) :]:
        stray = cells[position][cells[position].str.fullmatch(r"[-\d.]+")]
        if len(stray):
            problem = "has no header. Quote any number that holds the separator."
            raise sheet.error(stray.rename(position + 1), problem)
    is_blank = (rows == "").all(axis=1)
    repeats_header = rows.iloc[:, 0] == top[-1][next(iter(named.values()))].strip()
    return replace(sheet, rows=rows[~(is_blank | repeats_header)])
