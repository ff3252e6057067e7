"""Where a path, pattern or URL in the settings points on this machine."""

import glob
import hashlib
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from heatwave_econ.config.table_files import is_hidden
from heatwave_econ.core.errors import InputError

DOWNLOADS = Path("data/downloads")
WEATHER_SUFFIXES = (
    ".nc",
    ".nc4",
    ".netcdf",
    ".cdf",
    ".zarr",
    ".parquet",
    ".pq",
    ".csv",
    ".tsv",
    ".txt",
    ".gz",
)
OUTLINE_SUFFIXES = (
    ".shp",
    ".gpkg",
    ".geojson",
    ".gdb",
    ".fgb",
    ".kml",
    ".gml",
    ".tab",
    ".topojson",
)
_COMPANIONS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".gml": (".xsd", ".gfs"),
}
MAX_FILES = 50_000


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def without_secrets(location: str) -> str:
    """Make a URL fit to print, with no password, and no query value but FRED's series id.

    >>> without_secrets("https://me:pw@example.org/fredgraph.csv?id=CPIAUCSL&api_key=abc")
    'https://example.org/fredgraph.csv?id=CPIAUCSL&api_key=...'
    """
    if not is_url(location):
        return location
    # A password may hold `/` or `#` unescaped, so all before the last `@` goes.
    scheme, _, rest = location.partition("://")
    address, mark, query = rest.partition("?")
    url = urlsplit(f"{scheme}://{address.rpartition('@')[2]}{mark}{query}")
    is_fred = url.path.endswith("/fredgraph.csv")
    pairs = (
        (key, value if is_fred and key == "id" else "...") for key, value in parse_qsl(url.query)
    )
    return url._replace(query="&".join(map("=".join, pairs)), fragment="").geturl()


def local_path(location: str) -> Path:
    """Give the file itself, or the place where a URL's download is kept."""
    if not is_url(location):
        return Path(location).expanduser()
    digest = hashlib.sha256(location.encode()).hexdigest()[:10]
    name = re.sub(r"[^\w.-]", "_", Path(urlsplit(location).path).name)
    return DOWNLOADS / f"{digest}-{name}"


def file_name(location: str) -> str:
    """Give the name of the file at a path or a URL, with no folder and no secret."""
    return Path(urlsplit(without_secrets(location)).path if is_url(location) else location).name


def weather_files(patterns: list[str], key: str) -> list[Path]:
    """Expand files, folders and glob patterns. A Zarr store counts as one file."""
    files: list[Path] = []
    for pattern in patterns:
        if is_url(pattern):
            raise InputError(f"{key}: own weather is read from disk. Download it and give a path.")
        matches = _matching(Path(pattern).expanduser())
        found = sorted(file for match in matches for file in _files_in(match))
        if not found:
            raise InputError(
                f"{key}: no weather file at {pattern}. Check the path. NetCDF, Zarr and tables "
                "are read, so GeoTIFF or GRIB must become NetCDF first."
            )
        files += found
    if len(files) > MAX_FILES:
        raise InputError(f"{key}: over {MAX_FILES:,} files. Join them into one a year.")
    return list(dict.fromkeys(files))


def is_zarr(path: Path) -> bool:
    return (path / "zarr.json").exists() or (path / ".zgroup").exists()


def contents(path: Path) -> list[Path]:
    """List every file that reading `path` may depend on: a folder's, or a file's companions."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        if is_zarr(path):
            return files
        return [file for file in files if not is_hidden(file.relative_to(path))]
    if path.suffix.lower() == ".gpkg":
        # While a GIS has the file open, saved edits lie in its write-ahead log.
        log = path.with_name(f"{path.name}-wal")
        return [path, log] if log.is_file() and log.stat().st_size else [path]
    if suffixes := _COMPANIONS.get(path.suffix.lower()):
        namesakes = sorted(path.parent.glob(f"{glob.escape(path.stem)}.*"))
        return [
            path,
            *(f for f in namesakes if f.stem == path.stem and f.suffix.lower() in suffixes),
        ]
    return [path]


def outline_files(path: Path, layer: str | None) -> list[Path]:
    """List the files from which outlines are read. Of a folder, other files are never opened."""
    if not path.is_dir() or path.suffix.lower() == ".gdb":
        return contents(path)
    inside = [p for p in sorted(path.rglob("*")) if not is_hidden(p.relative_to(path))]
    found = [p for p in inside if p.suffix.lower() in OUTLINE_SUFFIXES]
    found = found or [p for p in inside if p.suffix == ".json"]
    named = [p for p in found if layer and p.stem.lower() == layer.lower()]
    return [file for source in named or found for file in contents(source)]


def _matching(pattern: Path) -> list[Path]:
    """A folder that exists stands for itself, even if its name has brackets, as `wx [1]` has."""
    if pattern.exists():
        return [pattern]
    root = next(folder for folder in pattern.parents if folder.is_dir())
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    return [root / name for name in names]


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir() or is_zarr(path):
        return [path]
    return [
        file
        for child in path.iterdir()
        if not child.name.startswith(".")
        and (child.is_dir() or child.suffix.lower() in WEATHER_SUFFIXES)
        for file in _files_in(child)
    ]
