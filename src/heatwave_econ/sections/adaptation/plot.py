"""Draw the estimates of every design on one scale."""

import textwrap
from collections.abc import Mapping

import pandas as pd
from matplotlib.figure import Figure

from heatwave_econ.plots.intervals import Row, draw_rows
from heatwave_econ.plots.style import DARK, house_style, label_rows, new_figure


def plotted_rows(table: pd.DataFrame) -> list[Row]:
    """Give each design a row for its title, which has no estimate, above its own rows."""
    rows = []
    for design, part in table[table["design"] != "overall"].groupby("design", sort=False):
        rows.append(Row(str(design), float("nan"), (float("nan"), float("nan"))))
        rows += [Row(*values) for values in part[["label", "estimate", "interval"]].to_numpy()]
    return rows


@house_style()
def adaptation_plot(table: pd.DataFrame, unit: str, titles: Mapping[str, str]) -> Figure:
    """`table` is that of `AdaptationResult.tidy`. A dashed line marks the main estimate."""
    rows = plotted_rows(table)
    figure = new_figure(0.7 + 0.2 * len(rows))
    axes = figure.subplots()
    draw_rows(axes, rows, textwrap.fill(unit, 72))
    axes.axvline(table["estimate"].iloc[0], color=DARK, linestyle="--", linewidth=0.8, zorder=0)
    label_rows(axes, [titles.get(row.label, row.label) for row in rows])
    for label, row in zip(axes.get_yticklabels(), rows, strict=True):
        if row.label in titles:
            label.set(weight="bold", color=DARK)
    return figure
