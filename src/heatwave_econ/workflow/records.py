"""The record of what each finished job was made from: its settings, its code and its files.

Snakemake's own notes lie in `.snakemake/` and know neither imports nor a file replaced by an older
one. These records lie beside the results, so a copied or archived folder keeps them.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from heatwave_econ.config.locations import DOWNLOADS, contents
from heatwave_econ.io.files import FORMAT_VERSION, write_text

PRIVATE = "private"
"""The param of this name cannot change a result, and is never recorded."""
UNRECORDED_INPUTS = ("stamp", "after", "alike")
"""The inputs of these names tell Snakemake when to run a job, or spare it work. None can change a
result."""

_HASHED_BYTES = 50_000_000
_END_BYTES = 2**16


class JobRecord(BaseModel):
    format_version: int = FORMAT_VERSION
    settings: dict[str, Any] = {}
    """These are the rule's params, under dotted keys such as `panel.lags`."""
    code: str = ""
    """This digest is empty if the job did not finish, or if an earlier release ran it."""
    files: dict[str, str | None] = {}
    """Each file that the job reads has its version here."""
    outputs: dict[str, str | None] = {}
    """Each file that the job wrote has its fingerprint here."""

    @property
    def version(self) -> str:
        return digest(self.settings, self.code, sorted(self.files.items()))

    def holds(self, path: Path) -> bool:
        """Tell whether the file is as the job left it."""
        name = path.as_posix()
        is_there = name in self.outputs and path.is_file()
        return is_there and self.outputs[name] in (None, fingerprint(path))

    def write(self, path: Path) -> None:
        write_text(self.model_dump_json(indent=2) + "\n", path)


Makers = Mapping[str, JobRecord]
"""This maps each file's path to the record of the job that wrote it."""


def describe(
    params: Mapping[str, Any], inputs: Iterable[Path], code: str, makers: Makers
) -> JobRecord:
    """Say what a job would be made from now. Each `Path` in its params is a file it reads."""
    settings = dict(_dotted({key: params[key] for key in params if key != PRIVATE}))
    paths = [*inputs, *(path for value in settings.values() for path in _paths_in(value))]
    as_json = json.loads(json.dumps(settings, default=_as_text))
    return JobRecord(settings=as_json, code=code, files=_versions(paths, makers))


@contextmanager
def recording(job: Any) -> Iterator[list[Path]]:
    """Record a Snakemake job that has a stamp, if the block ends well.

    The block adds to the list any files that the job wrote besides its declared outputs.
    """
    others: list[Path] = []
    if (stamp := job.input.get("stamp")) is None:
        yield others
        return
    path, code, outputs = record_path(Path(job.log[0])), code_in(stamp), [*map(Path, job.output)]
    _forget_other_makers(path, outputs)
    # Until the job ends, its record only tells any output that Snakemake kept from an edited one.
    JobRecord(outputs=_fingerprints(outputs)).write(path)
    made = describe(dict(job.params.items()), recorded_inputs(job.input), code, read_makers())
    yield others
    made.outputs = _fingerprints([*outputs, *others])
    made.write(path)


def code_in(stamp: str | Path) -> str:
    """Read the digest of a job's code from its stamp. It is empty if there is no stamp yet."""
    try:
        return str(json.loads(Path(stamp).read_bytes())["code"])
    except OSError, ValueError, KeyError:
        return ""


def adopt(job: Any) -> None:
    """Record a job's existing results as current, which is what `--touch` asks for."""
    made = read_job_record(record_path(Path(job.log[0])))
    with recording(job) as others:
        others += map(Path, made.outputs if made else ())


def recorded_inputs(inputs: Any) -> list[Path]:
    """Take a Snakemake job's inputs, less those that only say when it runs."""
    skipped = [inputs.get(name) or [] for name in UNRECORDED_INPUTS]
    names = {name for given in skipped for name in ([given] if isinstance(given, str) else given)}
    return [Path(name) for name in inputs if name not in names]


def what_changed(made: JobRecord | None, now: JobRecord, outputs: list[Path]) -> list[str]:
    """Name what makes a job's results outdated. Snakemake itself remakes an absent output."""
    if made is None or not made.code:
        return ["it has no record"] if any(map(Path.exists, outputs)) else []
    changed = [*_differing(made.settings, now.settings), *_differing(made.files, now.files)]
    if made.code != now.code:
        changed.append("the code")
    if not changed and made.version != now.version:
        changed.append("the order of its settings")
    for path in {*map(Path, made.outputs), *outputs}:
        if path.exists():
            if not is_for_people(path) and not made.holds(path):
                changed.append(path.as_posix())
        elif path not in outputs:
            changed.append(path.as_posix())
    return changed


def is_for_people(path: Path) -> bool:
    """Tell whether a result is one that people open and may edit, and that no estimate reads."""
    return path.parts[0] == "results" and path.suffix not in (".parquet", ".json")


def record_path(log: Path) -> Path:
    """A job's record is named after its log."""
    return log.parent.with_name("records") / f"{log.stem}.json"


def read_job_record(path: Path) -> JobRecord | None:
    try:
        return JobRecord.model_validate_json(path.read_bytes())
    except OSError, ValueError:
        return None


def read_makers(*folders: Path) -> dict[str, JobRecord]:
    """Read the records of these runs' folders, or of every run in the study."""
    folders = folders or (*Path("results").glob("*"), *Path("results").glob("*/robustness/*"))
    paths = (path for folder in folders for path in folder.glob("records/*.json"))
    records = filter(None, map(read_job_record, sorted(paths, key=_date)))
    return {name: record for record in records for name in record.outputs}


def is_consistent(made: JobRecord, makers: Makers) -> bool:
    """Tell whether every result behind this one is still of the version that went into it."""

    @cache
    def holds_up(name: str, version: str | None) -> bool:
        if (maker := makers.get(name)) is None or Path(name).is_relative_to(DOWNLOADS):
            return True
        return maker.version == version and all(holds_up(*pair) for pair in maker.files.items())

    return bool(made.code) and all(holds_up(*pair) for pair in made.files.items())


def current_results(folder: Path) -> dict[str, Path]:
    """Give a run's results by stem, without any that an earlier version of another went into."""
    makers = read_makers(folder)
    homes = {Path(name).parent for name in makers if name.endswith("/heatwaves.parquet")}
    own = (Path(name) for name, made in makers.items() if Path(name).parent in homes)
    return {
        path.stem: folder / path.name
        for path in own
        if (folder / path.name).exists() and is_consistent(makers[path.as_posix()], makers)
    }


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=_as_text).encode()).hexdigest()[:20]


def fingerprint(path: Path) -> str:
    """Digest an output's size and both of its ends, which is quick and survives a copy."""
    with path.open("rb") as file:
        start, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(size - _END_BYTES, 0))
        return digest(size, hashlib.sha256(start + file.read()).hexdigest())


def _forget_other_makers(record: Path, outputs: list[Path]) -> None:
    """Remove the record of any rule that made these files under other settings, such as `tiles`."""
    for other in {*record.parent.glob("*.json")} - {record}:
        made = read_job_record(other)
        if made and made.outputs and {*map(Path, made.outputs)} <= {*outputs}:
            other.unlink()


def _date(record: Path) -> float:
    try:
        return record.stat().st_mtime
    except FileNotFoundError:
        return 0  # A job that runs beside this one has just removed it.


def _fingerprints(files: Iterable[Path]) -> dict[str, str | None]:
    return {file.as_posix(): fingerprint(file) for file in files if file.is_file()}


def _versions(paths: Iterable[Path], makers: Makers) -> dict[str, str | None]:
    """A result has its job's version, even once it is deleted. Any other file goes by its content,
    up to a budget that covers all but large weather, and beyond that by its size and date."""
    versions: dict[str, str | None] = {}
    raw: dict[str, list[Path]] = {}
    for path in dict.fromkeys(paths):
        maker = None if path.is_relative_to(DOWNLOADS) else makers.get(path.as_posix())
        if maker and (not path.exists() or maker.holds(path)):
            versions[path.as_posix()] = maker.version
        else:
            raw[path.as_posix()] = [file for file in contents(path) if file.is_file()]

    stats = {file: file.stat() for files in raw.values() for file in files}
    marks: dict[Path, object] = {}
    budget = _HASHED_BYTES
    for file, stat in sorted(stats.items(), key=lambda pair: (pair[1].st_size, pair[0])):
        budget -= max(stat.st_size, _END_BYTES)
        if budget > 0:
            marks[file] = hashlib.sha256(file.read_bytes()).hexdigest()
        else:
            marks[file] = stat.st_size, int(stat.st_mtime)  # Archives keep only whole seconds.
    for name, files in raw.items():
        versions[name] = digest([(file, marks[file]) for file in files]) if files else None
    return versions


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _paths_in(value: object) -> list[Path]:
    values = value if isinstance(value, list) else [value]
    return [path for path in values if isinstance(path, Path)]


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key, ...) != new.get(key, ...)]


def _as_text(value: object) -> str:
    return value.as_posix() if isinstance(value, Path) else str(value)
