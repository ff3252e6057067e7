"""Store what a drawing job made, so that the paper need not make it again."""

from pathlib import Path

from heatwave_econ.core.declarations import Exhibit
from heatwave_econ.core.records import Record
from heatwave_econ.io.files import read_record
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.results import Results


class Drawn(Record):
    """These are the exhibits of one group that had something to show, each under its key."""

    captions: dict[str, str]
    """A figure has only its caption here."""
    tables: dict[str, Table]
    files: list[str]
    """These are relative to the results' folder."""


def record_path(folder: Path, group: str) -> Path:
    return folder / "drawn" / f"{group}.json"


def read_drawn(results: Results, folder: Path) -> dict[Exhibit, str | Table]:
    """Give each table of this run's paper and each figure's caption, in the paper's order."""
    made: dict[str, str | Table] = {}
    for group in ("maps", "charts", *(section.name for section in results.sections)):
        drawn = read_record(Drawn, record_path(folder, group))
        made |= {**drawn.captions, **drawn.tables}
    return {exhibit: made[exhibit.key] for exhibit in results.exhibits if exhibit.key in made}
