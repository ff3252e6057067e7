"""Draw a figure of maps. Regions become pixels once, so that a map is a table look-up."""

import textwrap
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator
from PIL import Image

from heatwave_econ.plots.style import MAX_HEIGHT_INCHES, WIDTH_INCHES, new_figure
from heatwave_econ.report.atlas import OUTSIDE, Atlas
from heatwave_econ.report.scales import Legend, fitting_scale

_PIXELS_AN_INCH = 200
_CELL_PIXELS = 2
"""A grid is sampled at every so many of the atlas's pixels."""
_MAX_OUTLINED = 400
"""More regions than this would be lost under their own outlines."""
_WHITE, _HATCH, _LINE = np.repeat(np.array([255, 150, 50], np.uint8), 4).view(np.uint32)


class MapSheet:
    """A sheet holds maps of one area, and notes the marks that its caption must explain."""

    def __init__(
        self, atlas: Atlas, titles: Sequence[str], *, own_scales: bool = False, pairs: bool = False
    ) -> None:
        """With `pairs` there are two to a row. Otherwise wide maps get more room, and tall less."""
        self.atlas, columns = atlas, min(2, len(titles))
        if not pairs and len(titles) == 2 and atlas.height < 0.55 * atlas.width:
            columns = 1
        elif not (pairs or own_scales) and len(titles) > 4 and atlas.height > 0.9 * atlas.width:
            columns = 4
        rows = -(-len(titles) // columns)
        map_inches = min(WIDTH_INCHES / columns * atlas.height / atlas.width, 3.2)
        keys_inches = 0.55 * (rows if own_scales else 1)
        map_inches = min(map_inches, (MAX_HEIGHT_INCHES - keys_inches) / rows - 0.3)
        self.figure = new_figure(rows * (map_inches + 0.3) + keys_inches)
        height = round(map_inches * _PIXELS_AN_INCH)
        self._shown_size = max(round(height * atlas.width / atlas.height), 1), max(height, 1)
        self.axes = [self.figure.add_subplot(rows, columns, i + 1) for i in range(len(titles))]
        for axes, title in zip(self.axes, titles, strict=True):
            axes.set_title(textwrap.fill(title, 100 // columns), y=1)
            # Else the layout measures ticks that are never drawn.
            axes.xaxis.set_visible(False)
            axes.yaxis.set_visible(False)
            axes.set_axis_off()
        self._columns, self._has_gaps, self._is_clipped = columns, False, False

    def regions(self, axes: Axes, values: pd.Series, colours: ScalarMappable) -> None:
        """`values` go by id."""
        shown = values.reindex(self.atlas.regions.ids).to_numpy(float)
        self._paint(axes, shown, self.atlas.pixels, colours)

    def cells(
        self, axes: Axes, values: np.ndarray, cell_at: np.ndarray, colours: ScalarMappable
    ) -> None:
        """`cell_at` is from `nearest_cells`."""
        self._paint(axes, np.append(values, np.nan), cell_at, colours)

    def key(self, colours: ScalarMappable, label: str, axes: list[Axes], **options: Any) -> Axes:
        is_wide = self._columns == 1 or len(axes) == len(self.axes)
        label = textwrap.fill(label, 100 if is_wide else 50)
        placed = {
            "location": "bottom",
            "shrink": 0.5 if is_wide else 0.8,
            "pad": 0.02,
        }
        options = {"ticks": MaxNLocator(5, steps=[1, 2, 5, 10]), "aspect": 30, **placed, **options}
        written = FuncFormatter(lambda value, _: f"{round(value, 12) + 0:,.12g}".replace("-", "−"))
        return self.figure.colorbar(colours, ax=axes, label=label, format=written, **options).ax

    def scaled(self, axes: list[Axes], layers: Sequence[pd.Series], legend: Legend) -> None:
        """Draw maps that share a scale, and its key."""
        shown = np.concatenate([values.reindex(self.atlas.regions.ids) for values in layers])
        scale = fitting_scale(shown, legend.colours)
        colours = colour_scale(scale.colours, scale.low, scale.high)
        for one, values in zip(axes, layers, strict=True):
            self.regions(one, values, colours)
        below, above = (shown < scale.low).any(), (shown > scale.high).any()
        self._is_clipped |= bool(below or above)
        extend = ("neither", "min", "max", "both")[int(below) + 2 * int(above)]
        self.key(colours, legend.label, axes, extend=extend)

    def marks(self, gaps: str = "have no value") -> str:
        """Explain the hatching and a clipped scale, for the end of the caption."""
        hatched = f" Hatched areas {gaps}." if self._has_gaps else ""
        pointed = " A pointed end of a scale takes in all values beyond it."
        return hatched + (pointed if self._is_clipped else "")

    def _paint(
        self, axes: Axes, values: np.ndarray, value_at: np.ndarray, colours: ScalarMappable
    ) -> None:
        palette = colours.to_rgba(values, bytes=True).view(np.uint32).ravel()
        image = np.append(palette, _WHITE).take(value_at)  # `OUTSIDE` picks the last.
        if np.isnan(values).any():
            rows, columns = np.nonzero(np.append(np.isnan(values), False).take(value_at))
            period = 8 * self.atlas.height / self._shown_size[1]
            image[rows, columns] = np.where(
                (rows + columns) % period < 0.6 * period, _HATCH, _WHITE
            )
            self._has_gaps |= len(rows) > 0
        if len(self.atlas.regions) <= _MAX_OUTLINED:
            image.put(self.atlas.inner_borders, _HATCH)
        image.put(self.atlas.borders, _LINE)
        size = self.atlas.width, self.atlas.height
        picture = Image.frombuffer("RGBX", size, image, "raw", "RGBX", 0, 1)
        # Scale it here to about the size that it is shown at, which costs Matplotlib far more.
        small = picture.resize(self._shown_size, Image.Resampling.BOX).convert("RGB")
        axes.imshow(np.asarray(small), interpolation="none")


def colour_scale(colours: str | Colormap, low: float, high: float) -> ScalarMappable:
    return ScalarMappable(Normalize(low, high), colours)


def nearest_cells(atlas: Atlas, cells: pd.DataFrame, degrees: tuple[float, float]) -> np.ndarray:
    """Give each pixel in a region its row of `cells`, or their number if no cell lies there."""
    longitude, latitude = atlas.degrees(_CELL_PIXELS)
    row_of, rows, n_rows = _along(cells["latitude"].to_numpy(), latitude, degrees[0])
    column_of, columns, n_columns = _along(cells["longitude"].to_numpy(), longitude, degrees[1])
    lattice = np.full((n_rows + 1, n_columns + 1), len(cells))
    lattice[row_of, column_of] = np.arange(len(cells))
    fine = (
        lattice[rows, columns]
        .repeat(_CELL_PIXELS, 0)
        .repeat(_CELL_PIXELS, 1)[: atlas.height, : atlas.width]
    )
    return np.where(atlas.pixels == OUTSIDE, OUTSIDE, fine)


def _along(
    centres: np.ndarray, points: np.ndarray, size: float
) -> tuple[np.ndarray, np.ndarray, int]:
    """Place each cell and point on a circular axis, or at −1, and give the axis's length."""
    axis, place = np.unique(centres % 360, return_inverse=True)
    wrapped = np.concatenate([axis[-1:] - 360, axis, axis[:1] + 360])
    points = np.nan_to_num(points, posinf=0, neginf=0) % 360
    nearest = np.searchsorted((wrapped[1:] + wrapped[:-1]) / 2, points)
    is_near = np.abs(wrapped[nearest] - points) <= 0.75 * size
    return place, np.where(is_near, (nearest - 1) % len(axis), -1), len(axis)


def lettered(titles: list[str]) -> list[str]:
    if len(titles) == 1:
        return [""]
    return [f"({letter}) {title}" for letter, title in zip(ascii_lowercase, titles, strict=False)]
