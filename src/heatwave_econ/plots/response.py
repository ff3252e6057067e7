"""Draw a response, to one day's weather or over the years, with its confidence bands."""

import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from heatwave_econ.plots.style import GREY, LEADING, VERDICT, house_style, new_figure

_POINTWISE, _SIMULTANEOUS = "#94c4df", "#d9eaf3"  # These are tints of the curve's blue.
_BAR_SHARE = 0.94  # A white outline would hide the lowest bars, so a gap parts them.


class Response(NamedTuple):
    """A response has an estimate at each `x`, and a low and a high end for each band."""

    x: ArrayLike
    effect: ArrayLike
    pointwise: ArrayLike
    simultaneous: ArrayLike
    edges: ArrayLike | None = None
    """A response to bins is constant between these, of which there is one more than of `x`."""


class Histogram(NamedTuple):
    edges: ArrayLike
    days: ArrayLike
    """A region has this many days a year between each pair of edges."""
    label: str = "Days a year"


@house_style()
def response_plot(
    curve: Response,
    histogram: Histogram | None,
    along: str,
    unit: str,
    *,
    level: float = 0.05,
    reference: float | None = None,
    marked: float | None = None,
) -> Figure:
    """Draw the curve above the histogram of days, and only where that has any.

    `along` and `unit` label the axes. The curve is zero at `reference`, and `marked` is a value to
    point out. The bands cover with probability 1 - `level`.
    """
    figure = new_figure(3.0 if histogram is None else 3.8)
    if histogram is None:
        above = below = figure.subplots()
    else:
        above, below = figure.subplots(2, sharex=True, height_ratios=(3.4, 1))
        _draw_histogram(below, histogram)
    x, values = _outline(curve, histogram)
    _draw_bands(above, x, values)
    is_drawn = np.isfinite(values[:, 0])
    for place, face in ((reference, "white"), (marked, VERDICT)):
        if place is not None and is_drawn.any():
            height = np.interp(place, x[is_drawn], values[is_drawn, 0])
            above.plot(place, height, "o", color=VERDICT, markerfacecolor=face, markersize=4.5)
    above.set_ylabel(textwrap.fill(unit, 44), linespacing=LEADING)
    below.set_xlabel(along)
    figure.align_ylabels()
    _explain_bands(figure, level)
    return figure


@house_style()
def responses_plot(
    curves: Mapping[str, tuple[Response, Histogram | None]],
    along: str,
    unit: str,
    *,
    level: float = 0.05,
) -> Figure:
    """Draw curves side by side on the same scales, each under its title and where it has days."""
    columns = len(curves) if len(curves) <= 3 else 2 if len(curves) == 4 else 3
    rows = -(-len(curves) // columns)
    figure = new_figure(1.0 + 1.7 * rows)
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, (title, (curve, histogram)) in zip(grid, curves.items(), strict=False):
        _draw_bands(axes, *_outline(curve, histogram))
        axes.set_title(textwrap.shorten(title, 105 // columns, placeholder="…"))
    for axes in grid[len(curves) :]:
        axes.set_visible(False)
    for axes in grid[len(curves) - columns : len(curves)]:
        axes.set_xlabel(textwrap.fill(along, 105 // columns), linespacing=LEADING)
        axes.tick_params(labelbottom=True)
    for axes in grid[::columns]:
        axes.set_ylabel(textwrap.fill(unit, 30), linespacing=LEADING)
    _explain_bands(figure, level)
    return figure


@house_style()
def dynamic_plot(
    response: Response, unit: str, *, level: float = 0.05, periods: str = "years"
) -> Figure:
    """Draw what is left of an effect after each number of periods, which `response.x` gives."""
    figure = new_figure(2.5)
    axes = figure.subplots()
    x, values = _outline(response, None)
    _draw_bands(axes, x, values)
    axes.plot(x, values[:, 0], "o", color=VERDICT, markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True))
    axes.set_xlabel(f"{periods.capitalize()} after the weather shock")
    axes.set_ylabel(textwrap.fill(unit, 36), linespacing=LEADING)
    _explain_bands(figure, level)
    return figure


def _outline(curve: Response, histogram: Histogram | None) -> tuple[np.ndarray, np.ndarray]:
    """Give the points to join, with the estimate and the four ends of the bands in columns.

    The values are missing wherever the histogram has no days.
    """
    values = np.column_stack([curve.effect, curve.pointwise, curve.simultaneous]).astype(float)
    values[~np.isfinite(values)] = np.nan
    knots = np.asarray(curve.x if curve.edges is None else curve.edges, float)
    if histogram is None and curve.edges is None:
        return knots, values
    cuts = knots if histogram is None else np.union1d(knots, np.asarray(histogram.edges, float))
    cuts = cuts[np.isfinite(cuts) & (knots[0] <= cuts) & (cuts <= knots[-1])]
    # Each stretch between two cuts has its own two ends, so that it can be left out alone.
    x, middles = np.repeat(cuts, 2)[1:-1], np.repeat((cuts[:-1] + cuts[1:]) / 2, 2)
    if curve.edges is None:
        values = np.column_stack([np.interp(x, knots, column) for column in values.T])
    else:
        values = values[np.searchsorted(knots, middles) - 1]
    if histogram is not None:
        days = np.pad(np.asarray(histogram.days, float), 1)
        values[days[np.searchsorted(np.asarray(histogram.edges), middles)] == 0] = np.nan
    return x, values


def _draw_bands(axes: Axes, x: np.ndarray, values: np.ndarray) -> None:
    effect, low, high, lowest, highest = values.T
    axes.fill_between(x, lowest, highest, color=_SIMULTANEOUS, linewidth=0)
    axes.fill_between(x, low, high, color=_POINTWISE, linewidth=0)
    axes.plot(x, effect, color=VERDICT, linewidth=1.5)
    axes.axhline(0, color="black", linewidth=0.5, zorder=1.5)
    axes.margins(x=0.01)


def _draw_histogram(axes: Axes, histogram: Histogram) -> None:
    edges, days = np.asarray(histogram.edges, float), np.asarray(histogram.days, float)
    has_days = days > 0
    starts, widths = edges[:-1][has_days], _BAR_SHARE * np.diff(edges)[has_days]
    axes.bar(starts, days[has_days], widths, align="edge", color=GREY, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(12, steps=(1, 2, 5, 10)))
    axes.set_ylabel(histogram.label)
    axes.locator_params(axis="y", nbins=3)
    axes.margins(x=0.01)


def _explain_bands(figure: Figure, level: float) -> None:
    confidence = f"{100 * (1 - level):.6g}%"
    key = [
        Line2D([], [], color=VERDICT, linewidth=1.5, label="Estimate"),
        Patch(color=_POINTWISE, label=f"{confidence} pointwise band"),
        Patch(color=_SIMULTANEOUS, label=f"{confidence} simultaneous band"),
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
