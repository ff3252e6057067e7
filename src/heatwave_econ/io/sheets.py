"""Find the table in a file as people save it: any separator, titles above, notes below."""

import codecs
import csv
import gzip
import io
import logging
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import compress, islice, product
from pathlib import Path
from typing import IO, NamedTuple, cast

import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.io import workbooks
from heatwave_econ.io.workbooks import File

MAX_TABLE_BYTES = 500_000_000
MAX_COLUMNS = 2000
UNDECODED = "\ufffd"
"""This stands for bytes that are no letter in the encoding. It is harmless in an unused cell."""
_HEAD_CHARACTERS = 2**22
_TAIL_BYTES = 2**16
_HEADER_WITHIN_LINES = 200
_HEADER_ROWS_ABOVE = 2
_CELLS_AT_ONCE = 4_000_000
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_EUROSTAT_KEYS = re.compile(r"(\w+(?:,\w+)*)\\(?:TIME_PERIOD|time)", re.IGNORECASE)
_SDMX_CODE_AND_LABEL = r"^([\w.-]+): ?\D.*"
_UNREADABLE = (
    OSError,
    EOFError,
    ValueError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
)

HeaderTest = Callable[[list[str]], bool]

log = logging.getLogger(__name__)


class OpenEnd(NamedTuple):
    """The last line of a file has no line break, so the file may have been cut off in it."""

    line: int
    column: str
    """The line stops in this column."""
    lacks_columns: bool


@dataclass(frozen=True)
class Sheet:
    """A sheet holds rows of stripped text under plain lower-case names, indexed by line number."""

    name: str
    titles: list[str]
    rows: pd.DataFrame
    separator: str = ","
    headers: dict[str, str] = field(default_factory=dict)
    """This gives each column's name as the file spells it."""
    decimal: str | None = None
    """This is the decimal mark, where it is known."""
    repeated_headers: tuple[int, ...] = ()
    """The header stands again in these lines."""
    open_end: OpenEnd | None = None
    line_word: str = "line"
    """Messages call a row this."""

    def column(self, names: Iterable[str]) -> str | None:
        return first_of(names, self.rows.columns)

    def error(self, cells: pd.Series, problem: str) -> InputError:
        """Blame the first of `cells`."""
        more = f" ({len(cells) - 1:,} more like it.)" if len(cells) > 1 else ""
        return InputError(
            f"{self.name}, {self.line_word} {cells.index[0]}, column {cells.name}: "
            f"{str(cells.iloc[0])[:60]!r} {problem}{more}"
        )


def plain_name(header: object) -> str:
    """Write a column's name in lower case, with underscores for all but letters and digits.

    >>> plain_name(" Observation Date "), plain_name("Tmax (°C)")
    ('observation_date', 'tmax_c')
    """
    return re.sub(r"[\W_]+", "_", str(header).lower()).strip("_")


def first_of(names: Iterable[str], columns: Iterable[str]) -> str | None:
    present = set(columns)
    return next((name for name in names if name in present), None)


def named_column(headers: Mapping[str, str], name: str, setting: str, source: str) -> str:
    """Find the column that a setting names, whatever its letter case and punctuation.

    `headers` maps plain names to the file's spellings, and the plain name is returned.
    """
    exact = (plain for plain, spelt in headers.items() if spelt == name)
    if (found := next(exact, plain_name(name))) not in headers:
        near = get_close_matches(found, list(headers), 1)
        listed = f"It has {some(headers.values(), 20)}."
        hint = f"Did you mean {headers[near[0]]!r}?" if near else listed
        raise InputError(f"{setting}: {source} has no column {name!r}. {hint}")
    return found


@contextmanager
def naming_the_encoding(section: str | None) -> Iterator[None]:
    """Add the remedy to any message that shows text which could not be decoded."""
    try:
        yield
    except InputError as error:
        if UNDECODED not in str(error):
            raise
        setting = f", or set {section}.encoding (such as cp1252 or gbk)" if section else ""
        raise type(error)(f"{error} For {UNDECODED}, save the file as UTF-8{setting}.") from None


def read_sheet(
    file: File,
    is_header: HeaderTest,
    expected: str,
    page: str | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Read a table whole. `expected` describes the header that `is_header` seeks."""
    sheets = list(stream_sheets(file, is_header, expected, MAX_TABLE_BYTES, page, encoding))
    whole = replace(
        sheets[0],
        rows=pd.concat([sheet.rows for sheet in sheets]),
        repeated_headers=sum((sheet.repeated_headers for sheet in sheets), ()),
    )
    return replace(whole, open_end=_open_end(file, whole, encoding))


def stream_sheets(
    file: File,
    is_header: HeaderTest,
    expected: str,
    max_bytes: int,
    page: str | None = None,
    encoding: str | None = None,
) -> Iterator[Sheet]:
    """Read a table of any length in parts. `page` names one of a workbook's sheets.

    Text is UTF-8, unless a byte-order mark or `encoding` says otherwise.
    """
    try:
        if _size(file, max_bytes) > max_bytes:
            raise InputError(f"{file} is over the limit of {max_bytes / 1e6:,.0f} MB. Cut it down.")
        if file.suffix.lower() in workbooks.SUFFIXES:
            yield _workbook_sheet(file, is_header, expected, page)
        else:
            yield from _text_sheets(file, is_header, expected, encoding)
    except InputError:
        raise
    except _UNREADABLE as error:
        reason = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f"{file} cannot be read: {reason}. Mend it or save it again.") from None


def _size(file: File, enough: int) -> int:
    if file.suffix.lower() == ".gz":
        with _open(file) as stream:
            return stream.seek(enough + 1)  # The seek stops at the end of the text.
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


@contextmanager
def _open(file: File) -> Iterator[IO[bytes]]:
    with file.open("rb") as stream:
        is_gzipped = file.suffix.lower() == ".gz"
        yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_gzipped else stream


def _declared_encoding(stream: IO[bytes], encoding: str | None) -> str:
    """Return the stream's encoding, and leave the stream after any byte-order mark."""
    start = stream.read(len(codecs.BOM_UTF8))
    mark = next(filter(start.startswith, _BYTE_ORDER_MARKS), b"")
    stream.seek(len(mark))
    return _BYTE_ORDER_MARKS.get(mark) or encoding or "utf-8"


@contextmanager
def _open_text(file: File, encoding: str | None) -> Iterator[IO[str]]:
    with _open(file) as stream:
        encoding = _declared_encoding(stream, encoding)
        with io.TextIOWrapper(stream, encoding, errors="replace") as text:
            yield text


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _text_sheets(
    file: File, is_header: HeaderTest, expected: str, encoding: str | None
) -> Iterator[Sheet]:
    with _open_text(file, encoding) as text:
        lines = list(islice(io.StringIO(text.read(_HEAD_CHARACTERS)), _HEADER_WITHIN_LINES))
    if lines and lines[0].count("\0") > 1:
        raise InputError(
            f"{file} is not text in {encoding or 'UTF-8'}. Save it as UTF-8 CSV or as a workbook."
        )
    for header, separator in product(range(len(lines)), ",;\t|"):
        if _is_header(_split(lines[header], separator), is_header):
            break
    else:
        raise _no_header(file, expected, lines)
    if _EUROSTAT_KEYS.fullmatch(lines[header].partition("\t")[0]):
        separator = "\t"
    records = [_split(line, separator) for line in lines]

    width = max(map(len, records[header:])) + 1
    if width > MAX_COLUMNS:
        raise InputError(f"{file} is over the limit of {MAX_COLUMNS:,} columns. Keep those needed.")
    with _open_text(file, encoding) as text:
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
            yield _sheet(file, records, header, cells, separator)


def _open_end(file: File, sheet: Sheet, encoding: str | None) -> OpenEnd | None:
    """Describe a last line without a line break. A compressed file has its own check."""
    is_plain_text = file.suffix.lower() not in (*workbooks.SUFFIXES, ".gz")
    if not (isinstance(file, Path) and is_plain_text) or sheet.rows.empty:
        return None
    with file.open("rb") as stream:
        encoding = _declared_encoding(stream, encoding)
        stream.seek(max(file.stat().st_size - _TAIL_BYTES, 0) // 2 * 2)
        last_line = re.split("[\r\n]", stream.read().decode(encoding, "replace"))[-1]
    filled = [cell.strip() for cell in _split(last_line, sheet.separator)]
    if not any(filled) or last_line.endswith('"'):
        return None
    last_row = sheet.rows.iloc[-1]
    columns = last_row.index[last_row != ""]
    lacks_columns = len(filled) < len(last_row) and last_row.iloc[-1] == ""
    if lacks_columns or filled[-1] == last_row[columns[-1]]:
        return OpenEnd(int(sheet.rows.index[-1]), columns[-1], lacks_columns)
    return None


def _workbook_sheet(file: File, is_header: HeaderTest, expected: str, wanted: str | None) -> Sheet:
    pages = workbooks.read_pages(file, wanted)
    tables, records = {}, []
    for name, page in pages.items():
        records = page.head(_HEADER_WITHIN_LINES).fillna("").to_numpy().tolist()
        if headers := [i for i, record in enumerate(records) if _is_header(record, is_header)]:
            tables[name] = records, headers[0]
    if not tables:
        raise _no_header(file, expected, [", ".join(filter(None, record)) for record in records])
    (name, (records, header)), *others = tables.items()
    if others:
        log.warning("%s: of the sheets %s, only the first is read.", file, some(tables))
    by_line = pages[name].set_axis(pages[name].index + 1)
    return _sheet(file, records, header, by_line[header + 1 :], ",")


def _is_header(record: list[str], is_header: HeaderTest) -> bool:
    return is_header(list(filter(None, _plain_names(_spelt_names(record)))))


def _no_header(file: File, expected: str, lines: list[str]) -> InputError:
    first = next((line.strip() for line in lines if line.strip()), "")
    return InputError(f"{file} has no header row with {expected}. It begins {first[:70]!r}.")


def _is_sdmx(record: list[str]) -> bool:
    return any(name.partition(":")[0].strip() == "OBS_VALUE" for name in record)


def _spelt_names(record: list[str]) -> list[str]:
    """Return the columns' names, without SDMX's labels and with Eurostat's keys apart."""
    names: list[str] = []
    is_sdmx = _is_sdmx(record)
    for name in map(str.strip, record):
        if keys := _EUROSTAT_KEYS.fullmatch(name):
            names += keys[1].split(",")
        else:
            names.append(name.partition(":")[0] if is_sdmx else name)
    return names


def _with_upper_rows(names: list[str], above: list[list[str]]) -> list[str]:
    """Where names repeat, put before them the rows above that make them distinct, if any do.

    A cell of such a row stands for the empty ones to its right, as a merged cell does.
    """

    def repeat(names: list[str]) -> bool:
        plain = list(filter(None, _plain_names(names)))
        return len(set(plain)) < len(plain)

    if not repeat(names):
        return names
    is_repeated = [names.count(name) > 1 and name != "" for name in names]
    joined = names
    for record in reversed(above[-_HEADER_ROWS_ABOVE:]):
        row = [cell.strip() for cell in record[: len(names)]]
        row += ["" for _ in names[len(row) :]]
        spans = pd.Series(row, dtype=str).replace("", None).ffill().fillna("").tolist()
        if len(set(row) - {""}) < 2 or not all(compress(spans, is_repeated)):
            break
        joined = [
            name and f"{span} {name}".strip() for span, name in zip(spans, joined, strict=True)
        ]
    return names if repeat(joined) else joined


def _plain_names(spelt: list[str]) -> list[str]:
    """Make names plain. SDMX has a code's label beside it: `Measure` becomes `measure_label`."""
    names = [plain_name(name) for name in spelt]
    for i in range(1, len(names)):
        if names[i] == names[i - 1] and spelt[i - 1].isupper() and not spelt[i].isupper():
            names[i] += "_label"
    return names


def _sheet(
    file: File, records: list[list[str]], header: int, cells: pd.DataFrame, separator: str
) -> Sheet:
    """Name the `cells` below the header. `records` are the file's first lines, the header's too."""
    spelt = _with_upper_rows(_spelt_names(records[header]), records[:header])
    names = _plain_names(spelt)
    named = {name: position for position, name in enumerate(names) if name}
    if repeated := {name for name in named if names.count(name) > 1}:
        raise InputError(f"{file} has the column {some(sorted(repeated))} twice. Keep one.")
    cells = cells.apply(lambda column: column.astype(str).fillna("").str.strip())
    cells, repeated_headers = _without_headers(file, records, header, cells)
    if (keys := len(spelt) - len(records[header]) + 1) > 1:  # Eurostat joins its keys by commas.
        apart = cells[0].str.split(",", n=keys - 1, expand=True).reindex(columns=range(keys))
        apart = apart.astype(str).fillna("")
        cells = pd.concat([apart, cells.drop(columns=0)], axis=1, ignore_index=True)
    rows = cells[list(named.values())].set_axis(list(named), axis=1)
    if _is_sdmx(records[header]):
        rows = rows.apply(_without_labels)
    titles = [" ".join(record).strip() for record in records[:header]]
    headers = {name: spelt[position] for name, position in named.items()}
    sheet = Sheet(str(file), titles, rows, separator, headers, repeated_headers=repeated_headers)

    # A number past the last header means that a decimal or thousands comma has split a cell.
    for position in cells.columns[len(names) :]:
        stray = cells[position][cells[position].str.fullmatch(r"[-\d.]+")]
        if len(stray):
            problem = "has no header. Quote any number that holds the separator."
            raise sheet.error(stray.rename(position + 1), problem)
    return replace(sheet, rows=rows[(rows != "").any(axis=1)])


def _without_labels(column: pd.Series) -> pd.Series:
    """Keep the codes of an SDMX column that is written as `AUS: Australia`."""
    if not column.str.fullmatch(_SDMX_CODE_AND_LABEL).all():
        return column
    return column.str.replace(_SDMX_CODE_AND_LABEL, r"\1", regex=True)


def _without_headers(
    file: File, records: list[list[str]], header: int, cells: pd.DataFrame
) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """Drop the rows that repeat or continue the header, and give the lines of the repeats.

    A row that begins as the header does, and goes on otherwise, heads another table.
    """

    def filled(record: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(plain_name, record)))

    position, first = next((i, n.strip()) for i, n in enumerate(records[header]) if plain_name(n))
    last = header
    while last + 1 < len(records) and records[last + 1][position : position + 1] == [first]:
        last += 1
    known = {filled(record) for record in records[: last + 1]} | {filled([first])}
    alike = cells[cells[position] == first]
    for line, record in zip(alike.index, alike.to_numpy(), strict=True):
        if filled(record) not in known:
            raise InputError(
                f"{file} holds several tables, one under the other: line {line} is the header of "
                "another. Save the one that is needed as a file of its own."
            )
    return cells.drop(alike.index), tuple(alike.index[alike.index > last + 1])
