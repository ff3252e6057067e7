"""Make a group of exhibits and write their files."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PIL import Image

from heatwave_econ.core.declarations import Exhibit
from heatwave_econ.io.files import atomically, write_text
from heatwave_econ.report import words
from heatwave_econ.report.exhibits.table import Table, write_csv
from heatwave_econ.report.latex import table_environment
from heatwave_econ.report.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Chart(NamedTuple):
    """A figure carries its caption, so that the code which draws a mark is what mentions it."""

    figure: Figure
    caption: str


def draw_exhibits(exhibits: Iterable[Exhibit], results: Results, folder: Path) -> list[Path]:
    """Write the exhibits under `folder`, and remove those that have nothing to show."""
    from heatwave_econ.plots.style import house_style

    written = []
    for exhibit in exhibits:
        first, second = (folder / file for file in exhibit.files)
        with house_style():
            made = make(exhibit, results)
            if isinstance(made, Chart):
                _save_chart(made, results, first, second)
            elif isinstance(made, Table):
                _save_table(made, exhibit, results, first, second)
            else:
                first.unlink(missing_ok=True)
                second.unlink(missing_ok=True)
                continue
        written += [first, second]
    return written


def make(exhibit: Exhibit, results: Results) -> Any:
    """Return a `Chart`, a `Table`, or None if there is nothing to show."""
    return resolve_name(exhibit.function)(results)


def saved_caption(exhibit: Exhibit, folder: Path) -> str | None:
    """Read the caption from the figure's file, or return None if it was not drawn."""
    path = folder / f"{exhibit.key}.png"
    if not path.exists():
        return None
    with Image.open(path) as image:
        return str(image.info["Description"])


def _save_chart(chart: Chart, results: Results, pdf: Path, png: Path) -> None:
    from heatwave_econ.plots.style import stamp

    source = textwrap.shorten(f"Weather: {results.weather_name}", 110, placeholder="…")
    mark = words.SYNTHETIC if results.synthetic else source
    stamp(chart.figure, mark, is_warning=results.synthetic)
    about = {"Software": None, "Title": mark, "Description": chart.caption}
    if layout := chart.figure.get_layout_engine():  # Lay it out once for both files.
        layout.execute(chart.figure)
        chart.figure.set_layout_engine(None)
    with atomically(png) as scratch:
        chart.figure.savefig(
            scratch, format="png", metadata=about, pil_kwargs={"compress_level": 3}
        )
    with atomically(pdf) as scratch:
        chart.figure.savefig(scratch, format="pdf", metadata={"CreationDate": None})


def _save_table(table: Table, exhibit: Exhibit, results: Results, csv: Path, tex: Path) -> None:
    write_csv(table.data.assign(synthetic=results.synthetic), csv)
    remark = words.SYNTHETIC if results.synthetic else ""
    write_text(table_environment(table, exhibit.name, remark), tex)
