"""Draw estimates with their intervals, one to a row."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from heatwave_econ.plots.style import (
    DARK,
    GREY,
    LEADING,
    SHADE,
    VERDICT,
    house_style,
    label_rows,
    new_figure,
)

_WIDEST = 5  # An interval wider than so many times the median does not set the scale.


class Row(NamedTuple):
    label: str
    estimate: float
    interval: tuple[float, float]
    colour: str = VERDICT
    note: str = ""
    """The note is written at the right."""


class Rows(NamedTuple):
    """These estimates have one unit, and share an axis."""

    rows: Sequence[Row]
    unit: str
    title: str = ""


def draw_rows(axes: Axes, rows: Sequence[Row], unit: str, *, width: float = 1.6) -> None:
    """An interval that leaves the axes, or has no bound, ends in an arrow."""
    low, high = _limits(rows)
    ends = np.clip([row.interval for row in rows], low, high)
    places = np.arange(len(rows))
    axes.hlines(
        places, ends[:, 0], ends[:, 1], colors=[row.colour for row in rows], linewidth=width
    )
    for place, row in enumerate(rows):
        for end, is_cut, marker in (
            (low, row.interval[0] < low, 8),
            (high, row.interval[1] > high, 9),
        ):
            if is_cut:
                axes.plot(end, place, marker=marker, color=row.colour, markersize=5, clip_on=False)
    axes.plot([row.estimate for row in rows], places, "o", color="black", markersize=3, zorder=5)
    axes.axvline(0, color="black", linewidth=0.5, zorder=0)
    label_rows(axes, [row.label for row in rows])
    if any(row.note for row in rows):
        notes = axes.secondary_yaxis("right")
        notes.set_yticks(places, [row.note for row in rows])
        notes.tick_params(length=0, pad=8)
        notes.spines["right"].set_visible(False)
    axes.set_xlim(low, high)
    axes.set_xlabel(unit, linespacing=LEADING)
    axes.locator_params(axis="x", nbins=5)


def is_cut(rows: Sequence[Row]) -> bool:
    """Tell whether `draw_rows` draws an arrow."""
    low, high = _limits(rows)
    return any(row.interval[0] < low or row.interval[1] > high for row in rows)


def shade_row(axes: Axes, place: int) -> None:
    axes.axhspan(place - 0.5, place + 0.5, color=SHADE, zorder=-1, linewidth=0)


def colour_key(figure: Figure, meanings: dict[str, str]) -> None:
    """Say under the figure what each colour means."""
    lines = [Line2D([], [], color=colour, lw=2, label=text) for colour, text in meanings.items()]
    figure.legend(handles=lines, loc="outside lower center", ncols=len(lines))


@house_style()
def interval_plot(panels: Sequence[Rows], key: dict[str, str] | None = None) -> Figure:
    """Draw one panel above another, each with its own scale."""
    heights = [0.1 + sum(0.08 + 0.115 * (r.label.count("\n") + 1) for r in p.rows) for p in panels]
    margins = sum(0.5 + 0.2 * bool(panel.title) for panel in panels)
    figure = new_figure(sum(heights) + margins + 0.25 * bool(key))
    column = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, panel in zip(column, panels, strict=True):
        draw_rows(axes, panel.rows, textwrap.fill(panel.unit, 72))
        axes.set_title(textwrap.fill(panel.title, 70), loc="left", weight="bold", color=DARK)
    if key:
        colour_key(figure, key)
    return figure


@house_style()
def verdict_plot(
    effects: Sequence[Row], unit: str, t: Mapping[str, float], critical: float
) -> Figure:
    """Draw the effects beside `t`, each weighting's largest statistic, and its `critical` value."""
    figure = new_figure(1.05 + 0.32 * max(len(effects), len(t), 3))
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    wrapped = [row._replace(label=textwrap.fill(row.label, 22)) for row in effects]
    draw_rows(left, wrapped, textwrap.fill(unit, 54), width=2.2)
    left.set_title("(a) Effect", loc="left")

    colours = [VERDICT if value > critical else GREY for value in t.values()]
    right.barh(range(len(t)), list(t.values()), min(0.55, 0.18 * len(t)), color=colours)
    label_rows(right, [textwrap.fill(view, 30, break_long_words=False) for view in t])
    if math.isfinite(critical):
        right.axvline(critical, color=DARK, linestyle="--", linewidth=0.9)
        right.set_xlim(0, 1.1 * max(critical, *t.values()))
    right.set_xlabel("Test statistic")
    right.set_title("(b) Sign-flip test", loc="left")
    return figure


def _limits(rows: Sequence[Row]) -> tuple[float, float]:
    bounded = [row.interval for row in rows if math.isfinite(row.interval[1] - row.interval[0])]
    widest = _WIDEST * float(np.median([high - low for low, high in bounded] or [0]))
    shown = [end for ends in bounded if ends[1] - ends[0] <= widest for end in ends]
    shown += [0, *(row.estimate for row in rows if math.isfinite(row.estimate))]
    margin = (max(shown) - min(shown) or 1) * (0.06 if bounded else 1)
    return min(shown) - margin, max(shown) + margin
