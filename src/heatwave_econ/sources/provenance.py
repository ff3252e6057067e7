"""Record which files a study read."""

import datetime
import hashlib
from pathlib import Path

from heatwave_econ.config.locations import contents, is_url, without_secrets
from heatwave_econ.core.origin import SourceFile


def describe_files(
    role: str, origin: str, paths: list[Path], release: str | None = None
) -> list[SourceFile]:
    """Give each file's size, SHA-256 and date. A download's date is when it was fetched."""
    records = []
    for file in (file for path in paths for file in (contents(path) if path.is_dir() else [path])):
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        records.append(
            SourceFile(
                role=role,
                file=file.name,
                origin=without_secrets(origin) if is_url(origin) else "local file",
                release=release,
                date=str(date_saved(file)),
                bytes=file.stat().st_size,
                sha256=digest,
            )
        )
    return records


def date_saved(file: Path) -> datetime.date:
    return datetime.datetime.fromtimestamp(file.stat().st_mtime, datetime.UTC).date()
