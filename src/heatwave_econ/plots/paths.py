"""Draw regularisation paths, which show how groups of features enter as a penalty falls."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from heatwave_econ.plots.style import DARK, GREY, LEADING, PUBLISHED, house_style, new_figure


class PenaltyPath(NamedTuple):
    title: str
    sizes: pd.DataFrame
    """These are the norms of the coefficients, with a row a penalty and a column a group."""
    entries: Mapping[str, float]
    leaders: Mapping[str, str]
    """This maps the winner and any runner-up to their names in words."""


@house_style()
def path_plot(paths: Sequence[PenaltyPath]) -> Figure:
    figure = new_figure(3.1)
    for half, path in zip(figure.subfigures(1, len(paths), squeeze=False)[0], paths, strict=True):
        axes, penalties = half.subplots(), path.sizes.index.to_numpy()
        lines = [np.column_stack([penalties, size]) for _, size in path.sizes.items() if size.any()]
        axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.6))
        roles = (("First", PUBLISHED), ("Second", DARK))
        for (name, words), (role, colour) in zip(path.leaders.items(), roles, strict=False):
            entry = path.entries[name]
            line = pd.concat([path.sizes[name], pd.Series({entry: 0.0})]).sort_index()[:entry]
            label = f"{role}, at {entry:.4g}:\n{textwrap.fill(words, 55)}"
            axes.plot(line, color=colour, linewidth=1.6, label=label)
            axes.plot(entry, 0, "o", color=colour, markersize=4.5, clip_on=False, zorder=5)
        first = max(path.entries.values())
        axes.set(xscale="log", xlim=(1.2 * first, penalties.min()), ylim=(0, None))
        axes.set(title=path.title, xlabel="Penalty (logarithmic scale, reversed)")
        axes.set_ylabel("Norm of the coefficients")
        # The winner can dwarf the rest, whose entries would then not show.
        largest = path.sizes.max()
        if (second := largest[list(path.leaders)].min()) < 0.15 * largest.max() and second > 0:
            axes.set_yscale("function", functions=(lambda y: np.sqrt(abs(y)), np.square))
            axes.set_ylabel("Norm of the coefficients (root scale)")
        is_short = penalties.min() > first / 30
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5) if is_short else (1,)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        for text in half.legend(loc="outside lower center").get_texts():
            text.set_linespacing(LEADING)
    return figure
