"""Make a group of exhibits and write their files."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from heatwave_econ.core.declarations import Exhibit
from heatwave_econ.io.files import atomically, write_record, write_text
from heatwave_econ.io.parquet import write_safe_csv
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.drawn import Drawn, record_path
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.latex import table_environment
from heatwave_econ.report.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chart(NamedTuple):
    """A figure carries its caption, so that the code which draws a mark is what mentions it."""

    figure: Figure
    caption: str


def draw_exhibits(
    exhibits: Iterable[Exhibit], results: Results, folder: Path, group: str
) -> list[Path]:
    """Write a group's exhibits and its record, and remove those that have nothing to show."""
    from heatwave_econ.plots.style import house_style

    captions, tables, files = {}, {}, []
    for exhibit in exhibits:
        first, second = (folder / file for file in exhibit.files)
        with house_style():
            made = make(exhibit, results) if results.draws(exhibit) else None
            if isinstance(made, Chart):
                _save_chart(made, results, first, second)
                captions[exhibit.key] = made.caption
            elif isinstance(made, Table):
                _save_table(made, exhibit, results, first, second)
                tables[exhibit.key] = made
            else:
                first.unlink(missing_ok=True)
                second.unlink(missing_ok=True)
                continue
        files += exhibit.files
    write_record(Drawn(captions=captions, tables=tables, files=files), record_path(folder, group))
    return [folder / file for file in files]


def make(exhibit: Exhibit, results: Results) -> Any:
    """Return a `Chart`, a `Table`, or None if there is nothing to show."""
    return resolve_name(exhibit.function)(results)


def _save_chart(chart: Chart, results: Results, *paths: Path) -> None:
    from heatwave_econ.plots.style import stamp
    from heatwave_econ.report.exhibits.rendering import rendered

    source = textwrap.shorten(f"Weather: {results.weather_name}", 110, placeholder="…")
    mark = words.SYNTHETIC if results.synthetic else source
    stamp(chart.figure, mark, is_warning=results.synthetic)
    files = rendered(chart.figure)
    for path in paths:
        with atomically(path) as scratch:
            scratch.write_bytes(files[path.suffix.removeprefix(".")])


def _save_table(table: Table, exhibit: Exhibit, results: Results, csv: Path, tex: Path) -> None:
    write_safe_csv(table.data.assign(synthetic=results.synthetic), csv)
    remark = words.SYNTHETIC if results.synthetic else ""
    write_text(table_environment(table, exhibit.name, remark), tex)
