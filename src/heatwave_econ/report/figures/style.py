"""What all figures share: size, type, colours, the mark of their source, and how they are saved."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heatwave_econ.report import words
from heatwave_econ.report.results import Results

WIDTH_INCHES, MAX_HEIGHT_INCHES = 6.5, 7.8
# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#e69f00",
)
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, YELLOW)
GREY = "#b8b8b8"
MAX_LABELS = 56
_STAMP_INCHES = 0.2
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.4,
    "text.parse_math": False,  # a name with dollar signs stays text
    "axes.formatter.useoffset": False,
    "text.hinting": "none",  # so that text is as wide in the PDF as where it was laid out
    "figure.constrained_layout.w_pad": 0.06,
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
}

Drawing = Callable[[Results], Figure]


def new_figure(height_inches: float) -> Figure:
    height = min(height_inches, MAX_HEIGHT_INCHES) + _STAMP_INCHES
    figure = Figure((WIDTH_INCHES, height))
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - _STAMP_INCHES / height))
    return figure


def save_figures(drawings: dict[str, Drawing], results: Results, paths: list[str]) -> None:
    """Draw each figure that `paths` name, and write it as PDF and PNG."""
    for path in (Path(path) for path in paths if path.endswith(".pdf")):
        with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE, "backend": "agg"}):
            figure = drawings[path.stem](results)
            source = textwrap.shorten(f"Weather: {results.weather_name}", 110, placeholder="…")
            stamp, colour = (words.SYNTHETIC, ORANGE) if results.synthetic else (source, "#555555")
            figure.text(0.995, 0.995, stamp, ha="right", va="top", size=7, color=colour)
            figure.savefig(
                path.with_suffix(".png"),
                metadata={"Software": None, "Title": stamp},
                pil_kwargs={"compress_level": 3},
            )
            figure.set_layout_engine(None)  # laid out once, for both
            figure.savefig(path, metadata={"CreationDate": None})


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name rows from the top down; every few of them, if there are too many to read."""
    every = -(-len(labels) // MAX_LABELS)
    axes.set_yticks(range(0, len(labels), every), labels[::every])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def draw_intervals(
    axes: Axes,
    estimates: Sequence[float | None],
    intervals: Sequence[Sequence[float | None]],
    colour: str,
    label: str = "",
    *,
    width: float = 1.2,
    first_row: int = 0,
) -> None:
    """A point and a bar for each row. An interval with no bounds is dotted across the axes."""
    rows, points = first_row + np.arange(len(estimates)), np.array(estimates, float)
    ends = np.array(intervals, float).reshape(-1, 2)
    axes.hlines(rows, ends[:, 0], ends[:, 1], colour, linewidth=width, label=label)
    for row in rows[np.isnan(ends).any(axis=1) & np.isfinite(points)]:
        axes.axhline(row, color=colour, linewidth=0.8, linestyle=":")
    axes.plot(points, rows, "o", color="black", markersize=2.5, zorder=5)
    axes.axvline(0, color="black", linewidth=0.5, zorder=0)
    axes.update_datalim([(0, first_row)])
    axes.margins(x=0.08)  # so that no tick label hangs over the figure's edge
    axes.locator_params(axis="x", nbins=5)
