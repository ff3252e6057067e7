"""Stored files are written whole or not at all, and are marked with their format's version."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.records import Record

FORMAT_VERSION = 1
"""Downloads have this version, as does all else that has none of its own."""

AnyPath = str | Path


@contextmanager
def atomically(path: AnyPath) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        left_by_a_kill.unlink(missing_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        yield scratch
        save_to_disk(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def save_to_disk(path: AnyPath) -> None:
    """Wait until what was written to a file would outlast a loss of power."""
    with Path(path).open("r+b") as written:  # Windows syncs only a file that can be written.
        os.fsync(written.fileno())


def require_version(found: object, path: AnyPath, wanted: int = FORMAT_VERSION) -> None:
    if found != wanted:
        raise InputError(
            f"{path} has format version {found}, and this release reads version {wanted}. "
            "Use the release that wrote it or a later one."
        )


def write_text(text: str, path: AnyPath) -> None:
    with atomically(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_record(record: Record, path: AnyPath) -> None:
    """Write strict JSON, in which what is not finite becomes null."""
    values = {"format_version": FORMAT_VERSION, **json.loads(record.model_dump_json())}
    write_text(json.dumps(values, indent=2) + "\n", path)


def read_record[RecordType: Record](kind: type[RecordType], path: AnyPath) -> RecordType:
    values = json.loads(Path(path).read_bytes())
    require_version(values.pop("format_version", None), path)
    return kind.model_validate(values)
