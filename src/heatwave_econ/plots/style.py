"""Set the size, type and colours that all figures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH_INCHES, MAX_HEIGHT_INCHES = 6.5, 7.4
# Okabe and Ito's colours stay apart under colour blindness. Each has one meaning.
VERDICT = "#0072b2"
"""Blue marks what allows for neighbours, and for the search where there is one."""
PUBLISHED = "#e69f00"
"""Amber marks the published procedure, with its winner and its errors by region."""
HOT = "#d55e00"
"""Vermilion marks heat itself, and synthetic data."""
DARK, GREY, SHADE = "#404040", "#b8b8b8", "#f0f0f0"
MAX_LABELS = 56
LEADING = 1.1
"""This spaces lines of text. The font's own spacing leaves room for formulas."""
PIXELS_AN_INCH = 200
FONTS = ["STIXGeneral", "DejaVu Sans"]
"""Both come with Matplotlib. The first suits the paper's text."""
_STAMP_INCHES = 0.2
_STYLE: dict[Any, Any] = {
    "font.family": FONTS,
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # Otherwise every tick is measured again to place the title.
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "hatch.linewidth": 0.4,
    "text.parse_math": False,  # A name with dollar signs stays text.
    "axes.formatter.useoffset": False,
    "text.hinting": "none",  # Text is then as wide in the PDF as where it was laid out.
    "figure.constrained_layout.w_pad": 0.06,
    "image.composite_image": False,  # Maps that share axes are not drawn anew as one image.
    "savefig.dpi": PIXELS_AN_INCH,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Apply the style, whatever the user's matplotlibrc says. This serves as a decorator too."""
    usual: dict[Any, Any] = {
        key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"
    }
    with matplotlib.rc_context({**usual, **_STYLE}):
        yield


def new_figure(height_inches: float, *, lays_out: bool = True) -> Figure:
    """Make a figure as wide as the text, with a strip at the top for `stamp`.

    Unless it `lays_out` its axes itself, the caller places them.
    """
    height = min(height_inches, MAX_HEIGHT_INCHES) + _STAMP_INCHES
    figure = Figure((WIDTH_INCHES, height))
    if lays_out:
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - _STAMP_INCHES / height))
    return figure


def stamp(figure: Figure, text: str, *, is_warning: bool) -> None:
    colour = HOT if is_warning else "#555555"
    figure.text(0.995, 0.995, text, ha="right", va="top", size=8, color=colour)


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name rows from the top down, or every few of them if there are too many to read."""
    every = -(-len(labels) // MAX_LABELS)
    axes.set_yticks(range(0, len(labels), every), labels[::every], linespacing=LEADING)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
