"""A digest of the code that a script runs. Snakemake follows a script, but not what it imports."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator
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
}


def code_digest(sources: Iterable[Path]) -> str:
    """Digest these files and folders, all of the library that they import, and other packages'
    versions. Where the code is installed plays no part."""
    files = [file for source in sources for file in code_files(source)]
    modules = imported_by(files)
    files += filter(None, map(module_file, modules))
    packages = {name.partition(".")[0] for name in modules} - {PACKAGE.name}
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
    return list(_imports_under(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []


def _imports_under(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield str(node.module)
        yield from (f"{node.module}.{a.name}" for a in node.names if a.name.islower())
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for statement in getattr(node, field, ()):
            yield from _imports_under(statement)


@cache
def _checksum(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def _version(package: str) -> str | None:
    try:
        return version(_DISTRIBUTIONS.get(package, package))
    except PackageNotFoundError:
        return None
