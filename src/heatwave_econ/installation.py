"""Where the library and its workflow are, in a checkout or a wheel."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
LOGGER_PLUGIN = PACKAGE.with_name("snakemake_logger_plugin_heatwave")
PIPELINE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SNAKEFILE = PIPELINE / "Snakefile"
DEFAULT_CONFIG = PACKAGE / "config" / "defaults.yaml"

_PROGRAMS = (".py", ".smk", ".r", ".jl", ".do")
_LIBRARY_DATA = (
    ".yaml",
    ".typed",
    ".md",
    ".bib",
    ".lua",
    ".tex",
    ".typ",
    ".xml",
    ".html",
    ".css",
    ".js",
)


def code_files(path: Path) -> list[Path]:
    """List a folder's code, without the notes, data or hidden files that may lie beside it."""
    if not path.is_dir():
        return [path]
    kinds = (*_PROGRAMS, *_LIBRARY_DATA) if path.is_relative_to(PACKAGE) else _PROGRAMS
    return [
        file
        for child in sorted(path.iterdir())
        if not child.name.startswith(".") and child != PIPELINE
        if child.is_dir() or child.suffix.lower() in kinds
        for file in code_files(child)
    ]
