"""Record which files a study read."""

import datetime
import hashlib
from pathlib import Path

from heatwave_econ.config.locations import contents, is_url, without_secrets
from heatwave_econ.core.origin import SourceFile

_PIECE_BYTES = 2**24


def describe_files(
    role: str, origin: str, paths: list[Path], release: str | None = None
) -> list[SourceFile]:
    """Give each file's size, SHA-256 and date. A download's date is when it was fetched."""
    records = []
    files = (file for path in paths for file in (contents(path) if path.is_dir() else [path]))
    for file in dict.fromkeys(files):
        records.append(
            SourceFile(
                role=role,
                file=file.name,
                origin=without_secrets(origin) if is_url(origin) else "local file",
                release=release,
                date=str(date_saved(file)),
                bytes=file.stat().st_size,
                sha256=checksum(file),
            )
        )
    return records


def checksum(file: Path) -> str:
    """Give a file's SHA-256. Large pieces let this run beside a thread that is busy in Python."""
    digest = hashlib.sha256()
    with file.open("rb", buffering=0) as stream:
        piece = memoryview(bytearray(min(_PIECE_BYTES, file.stat().st_size + 1)))
        while size := stream.readinto(piece):
            digest.update(piece[:size])
    return digest.hexdigest()


def date_saved(file: Path) -> datetime.date:
    return datetime.datetime.fromtimestamp(file.stat().st_mtime, datetime.UTC).date()
