"""A digest of the code that a script runs. Snakemake follows a script, but not what it imports."""

import hashlib
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from heatwave_econ.installation import PACKAGE, code_files

# These packages are installed under another name than they are imported by.
_DISTRIBUTIONS = {
    "sklearn": "scikit-learn",
    "causallearn": "causal-learn",
    "ee": "earthengine-api",
    "PIL": "pillow",
    "yaml": "pyyaml",
    "pypandoc": "pypandoc-binary",
}
# Parsing all of the library would take half a second at every start.
_IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from +([\w.]+) +)?import\b *(\((?:#.*|[^)])*\)|(?:\\\n|[^\n#;])+)", re.M
)


def code_digest(sources: Iterable[Path]) -> str:
    """Digest these files and folders, all of the library that they import, and other packages'
    versions. Where the code is installed plays no part."""
    files = [file for source in sources for file in code_files(source)]
    modules = imported_by(files)
    files += filter(None, map(module_file, modules))
    packages = {name.partition(".")[0] for name in modules} - {PACKAGE.name, ""}
    versions = [f"{name} {_version(name)}" for name in packages - sys.stdlib_module_names]
    parts = sorted({*map(_checksum, files), *versions})
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:20]


def imported_by(files: Iterable[Path]) -> set[str]:
    """Name the modules that these files import, directly or through the library."""
    found: set[str] = set()
    waiting = [name for file in files for name in _imports(file)]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            if file := module_file(name):
                waiting += _imports(file)
    return found


@cache
def module_file(module: str) -> Path | None:
    """Find a module of the library without importing it. Any other name gives None."""
    top, *parts = module.split(".")
    if top != PACKAGE.name:
        return None
    inside = PACKAGE.joinpath(*parts)
    return next(filter(Path.is_file, [Path(f"{inside}.py"), inside / "__init__.py"]), None)


@cache
def _imports(file: Path) -> list[str]:
    if file.suffix != ".py":
        return []
    text = file.read_text("utf-8", errors="replace")
    modules = re.findall(rf'import_module\("({PACKAGE.name}[\w.]*)"', text)
    for source, listed in _IMPORT.findall(text):
        names = re.findall(r"(?:^|,)\W*(\w[\w.]*)", re.sub("#.*", "", listed))
        # A name that is imported from a package may be a module too.
        modules += [source, *(f"{source}.{n}" for n in names if n.islower())] if source else names
    return modules


@cache
def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def _version(package: str) -> str | None:
    try:
        return version(_DISTRIBUTIONS.get(package, package))
    except PackageNotFoundError:
        return None
