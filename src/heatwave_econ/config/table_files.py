"""List the files that the table reader opens. This module uses only the standard library."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".txt.gz"),
    *(".dta", ".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods"),
)
_HIDDEN = (".", "~$", "__MACOSX")
_DOCUMENTATION = re.compile(
    r"metadata_.*|(read_?me|licen[cs]e|notes|codebook|citation).*\.txt"
    r"|.*\.(md|pdf|html?|xml|docx?)|readme|licen[cs]e",
    re.IGNORECASE,
)
_BEA_FILE = re.compile(r"(CA[A-Z]+\d+[A-Z]?)_+(ALL_AREAS|[A-Z]+)_\d{4}_\d{4}\.csv")
_BEA_LARGER_AREAS = ("US", "MSA", "CSA", "MIC", "MDIV", "PORT")


def table_files(path: Path) -> list[Path]:
    """Return the files that are opened when `path` is read as an outcome, income or a channel.

    That is `path` itself, unless it is a folder. Each table in a folder is read as part of the
    one outcome, or the run stops with its name.
    """
    if not path.is_dir():
        return [path]
    return [path / name for name in tables_among(files_under(path))]


def files_under(folder: Path) -> list[PurePath]:
    """Return the names of the files at any depth of a folder, relative to it."""
    return [file.relative_to(folder) for file in folder.rglob("*") if not file.is_dir()]


def tables_among(names: Iterable[PurePath]) -> list[PurePath]:
    """Choose the tables among the files of a folder or a zip, in order of name.

    BEA's download holds each county twice, and larger areas too. Its file of all areas is taken
    or, without one, its files of states.
    """
    tables = [name for name in _data_files(names) if name.name.lower().endswith(TABLE_SUFFIXES)]
    of_bea = {name: match for name in tables if (match := _BEA_FILE.fullmatch(name.name))}
    complete = {match[1] for match in of_bea.values() if match[2] == "ALL_AREAS"}
    repeated = {
        name
        for name, match in of_bea.items()
        if match[2] in _BEA_LARGER_AREAS or (match[1] in complete and match[2] != "ALL_AREAS")
    }
    return [name for name in tables if name not in repeated] or tables


def other_files_among(names: Iterable[PurePath]) -> list[PurePath]:
    """Choose the files that may hold data, but in a format that is not read as a table."""
    return [name for name in _data_files(names) if not name.name.lower().endswith(TABLE_SUFFIXES)]


def is_hidden(name: PurePath) -> bool:
    """Tell whether a file is hidden, lies in a hidden folder, or is an office program's lock."""
    return any(part.startswith(_HIDDEN) for part in name.parts)


def _data_files(names: Iterable[PurePath]) -> list[PurePath]:
    shown = (name for name in names if not is_hidden(name))
    return sorted((name for name in shown if not _DOCUMENTATION.fullmatch(name.name)), key=str)
