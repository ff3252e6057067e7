"""The files that the authors keep under paper/, for the paper and for its replication package."""

from functools import cache
from pathlib import Path

from heatwave_econ.config.locations import contents
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.runs import Run

OWN_TEXT = Path("paper")
PACKAGE_FOLDER = "replication"
"""Under a dataset's results it holds the package, and under paper/ the authors' additions."""


def every_file() -> list[Path]:
    """List all that the authors keep, read or not, so that no job writes over any of it."""
    return contents(OWN_TEXT) if OWN_TEXT.is_dir() else []


@cache
def text_for(run: Run) -> dict[str, Path]:
    """Check the authors' files before any job starts, and give those that this paper reads."""
    if not OWN_TEXT.is_dir():
        return {}
    from heatwave_econ.report.own_text import check_own_text

    return check_own_text(OWN_TEXT, SECTIONS.values(), run.sections)


def for_package() -> list[Path]:
    """List what the authors have written to go into every replication package."""
    folder = OWN_TEXT / PACKAGE_FOLDER
    if not folder.is_dir():
        return []
    from heatwave_econ.report.own_text import inside

    return [inside(path, OWN_TEXT.parent) for path in contents(folder)]
