"""No job may delete or overwrite a file that a person wrote, by any path, link or flag."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from heatwave_econ.config.locations import contents
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.workflow.records import JobRecord, is_for_people

_MARKS = (b"format_version", b"synthetic")  # Every stored file has one of these near an end.
_END_BYTES = 2**24

Identity = tuple[int, int]


def identity(path: Path) -> Identity | None:
    """Give what all names of one file share, by any link or letter case. None means absent."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


class NamedFiles:
    """This knows the files that the settings name, and the folders that hold them."""

    def __init__(self, named: Iterable[tuple[str, Path]]) -> None:
        self._owners: dict[Identity | None, tuple[str, Path]] = {}
        for key, path in named:
            files = [path, *contents(path)]
            folders = {folder for file in files for folder in _folders_above(file)}
            self._owners |= {identity(place): (key, path) for place in [*files, *folders]}
        self._owners.pop(None, None)

    def refuse(self, places: Iterable[Path]) -> None:
        """Stop if writing any of these places would lose a named file."""
        for place in places:
            if owner := self._owners.get(identity(place)):
                raise InputError(
                    f"{owner[1]}, named by {owner[0]}, would be lost when the workflow writes "
                    f"{place}. Nothing was touched. Move it elsewhere, and name it there."
                )


def refuse_foreign_files(outputs: Iterable[Path], made: JobRecord | None) -> None:
    """A file that nobody names may be the user's too, if it lies where working files go."""
    for path in (path for path in outputs if path.parts[0] == "data" and path.is_file()):
        # The sample's tables can bear no mark, so only a record can show that one was replaced.
        is_plain = not (made and made.code) and path.suffix in (".csv", ".zip")
        if not (is_plain or (made and made.holds(path)) or _is_marked(path)):
            raise InputError(
                f"{path} is not as the workflow left it, and would be overwritten. Nothing was "
                "touched. Move it elsewhere, or delete it if it is not yours."
            )


def refuse_edited_results(places: Iterable[Path], made: JobRecord | None) -> None:
    """Stop a job that would overwrite a paper, table or figure that someone has since edited."""
    if made is None:
        return
    results = [path for path in map(Path, made.outputs) if is_for_people(path) and path.is_file()]
    # Earlier releases wrote no Word file, so one that a finished job did not write is the user's.
    results += [
        path for path in places if path.suffix == ".docx" and made.outputs and path.is_file()
    ]
    if edited := [path for path in dict.fromkeys(results) if not made.holds(path)]:
        raise InputError(
            f"{some(edited)} was edited after the workflow wrote it, and would be overwritten. "
            "Nothing was touched. Move it out of results/, or delete it. Text in paper/ goes "
            "into every new paper."
        )


def refuse_edited_package(folder: Path, made: JobRecord | None) -> None:
    """Stop a rebuild of a package's folder that holds anything but what was packed from it."""
    try:
        with ZipFile(folder.with_suffix(".zip")) as archive:
            packed = {folder.parent / item.filename: item.CRC for item in archive.infolist()}
    except OSError, BadZipFile:
        packed = {}

    def is_ours(file: Path) -> bool:
        if made and made.holds(file):
            return True
        return file in packed and packed[file] == zlib.crc32(file.read_bytes())

    files = (file for file in sorted(folder.rglob("*")) if file.is_file() or file.is_symlink())
    if theirs := [f.relative_to(folder) for f in files if f.name != ".DS_Store" and not is_ours(f)]:
        raise InputError(
            f"{folder} is rebuilt whole, but {some(theirs)} in it was added or edited. Nothing was "
            "touched. Put your statement in paper/replication/statement.md and your other files "
            f"beside it, from where they go into every package. Then move or delete {folder}."
        )


def _folders_above(path: Path) -> set[Path]:
    """Deleting a folder that holds only a link to a file would lose its name, too."""
    parent = path.parent.resolve()
    return {parent, *parent.parents, *(path.resolve().parents if path.is_symlink() else ())}


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(path.stat().st_size - _END_BYTES, 0))
        return any(mark in end for end in (start, file.read()) for mark in _MARKS)
