"""Draw a figure of maps. Regions become pixels once, so that a map is a table look-up."""

import textwrap
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox
from PIL import Image

from heatwave_econ.plots.style import LEADING, PIXELS_AN_INCH, WIDTH_INCHES, new_figure
from heatwave_econ.report.atlas import OUTSIDE, Atlas
from heatwave_econ.report.scales import Legend, fitting_scale

_MAX_SHEET_INCHES = 3.6
"""Two sheets with one key each then share a page, with their captions."""
_MAX_MAP_INCHES, _GAP_INCHES, _LINE_INCHES, _KEY_INCHES = 2.8, 0.06, 0.13, 0.6
_LETTERS_AN_INCH = 19
_CELL_PIXELS = 4
"""A grid is sampled at every so many of the atlas's pixels."""
_MAX_OUTLINED = 400
"""More regions than this would be lost under their own outlines."""
_WHITE, _HATCH, _LINE = np.repeat(np.array([255, 150, 50], np.uint8), 4).view(np.uint32)


class _Grid(NamedTuple):
    """The maps stand in rows and columns. Sizes are in inches."""

    rows: int
    columns: int
    titles: list[str]
    above: float
    """Each row has this much room for its titles."""
    below: float
    """Each row but the last has this much room for its keys. The last always has room."""
    map_height: float

    @classmethod
    def of(cls, titles: Sequence[str], columns: int, aspect: float, *, own_scales: bool) -> _Grid:
        rows, width = -(-len(titles) // columns), WIDTH_INCHES / columns - _GAP_INCHES
        wrapped = [_wrapped(title, width, 3) for title in titles]
        above = _GAP_INCHES + _LINE_INCHES * max(len(title.splitlines()) for title in wrapped)
        below = _KEY_INCHES if own_scales else _GAP_INCHES
        room = (_MAX_SHEET_INCHES - _KEY_INCHES) / rows - above
        return cls(rows, columns, wrapped, above, below, min(width * aspect, room, _MAX_MAP_INCHES))

    @property
    def height(self) -> float:
        return self.rows * (self.above + self.map_height + self.below) - self.below + _KEY_INCHES

    def box(self, place: int) -> Bbox:
        row, column = divmod(place, self.columns)
        bottom = _KEY_INCHES + (self.rows - 1 - row) * (self.above + self.map_height + self.below)
        width = WIDTH_INCHES / self.columns
        return Bbox.from_bounds(column * width, bottom, width, self.map_height)


class MapSheet:
    """A sheet holds maps of one area, and notes the marks that its caption must explain."""

    def __init__(
        self, atlas: Atlas, titles: Sequence[str], *, own_scales: bool = False, columns: int = 0
    ) -> None:
        """Without `columns`, the sheet takes as many as show the maps largest.

        With `own_scales` every row has room for keys, and otherwise only the last.
        """
        aspect = atlas.height / atlas.width
        grids = (
            _Grid.of(titles, n, aspect, own_scales=own_scales)
            for n in ([columns] if columns else range(1, min(len(titles), 4) + 1))
        )
        # A grid with an empty place must show its maps much larger to be chosen.
        grid = max(grids, key=lambda g: g.map_height * len(titles) / (g.rows * g.columns))
        self.atlas, self.figure = atlas, new_figure(grid.height, lays_out=False)
        # One set of axes, in inches, holds every map, since each further set is slow to make.
        self._page = self._add_axes(Bbox.from_bounds(0, 0, WIDTH_INCHES, grid.height))
        self._page.set(xlim=(0, WIDTH_INCHES), ylim=(0, grid.height), autoscale_on=False)
        self._page.set_axis_off()
        self.places = [grid.box(place) for place in range(len(titles))]
        for place, title in zip(self.places, grid.titles, strict=True):
            above = place.intervalx.mean(), place.y1 + _GAP_INCHES / 2
            self._page.text(*above, title, ha="center", va="bottom", size=8, linespacing=LEADING)
        height = grid.map_height * PIXELS_AN_INCH
        self._shown_size = max(round(height / aspect), 1), max(round(height), 1)
        # Two of the atlas's pixels to one that is shown are enough to smooth the edges.
        self._every = max(int(atlas.height / (2 * height)), 1)
        self._borders = [(atlas.borders(self._every, of_parents=True), _LINE)]
        if len(atlas.regions) <= _MAX_OUTLINED:
            self._borders.insert(0, (atlas.borders(self._every, of_parents=False), _HATCH))
        self._has_gaps = self._is_clipped = False

    def regions(self, place: Bbox, values: pd.Series, colours: ScalarMappable) -> None:
        """`values` go by id."""
        shown = values.reindex(self.atlas.regions.ids).to_numpy(float)
        self._paint(place, shown, self.atlas.pixels, colours)

    def cells(
        self, place: Bbox, values: np.ndarray, cell_at: np.ndarray, colours: ScalarMappable
    ) -> None:
        """`cell_at` is from `nearest_cells`."""
        self._paint(place, np.append(values, np.nan), cell_at, colours)

    def key(self, colours: ScalarMappable, label: str, places: list[Bbox], **options: Any) -> Axes:
        """Draw a scale under these maps, and give its axes."""
        maps = Bbox.union(places)
        width = min(0.75 * maps.width, 3)
        bar = self._add_axes(
            Bbox.from_bounds(maps.x0 + (maps.width - width) / 2, maps.y0 - 0.13, width, 0.08)
        )
        self.figure.colorbar(
            colours,
            bar,
            orientation="horizontal",
            format=FuncFormatter(lambda x, _: f"{round(x, 12) + 0:,.12g}".replace("-", "−")),
            **{"ticks": MaxNLocator(3 if width < 2 else 5, steps=[1, 2, 5, 10]), **options},
        )
        bar.tick_params(length=2, pad=1.5)
        bar.set_xlabel(_wrapped(label, maps.width, 2), size=8, labelpad=2, linespacing=LEADING)
        return bar

    def scaled(self, places: list[Bbox], layers: Sequence[pd.Series], legend: Legend) -> None:
        """Draw maps that share a scale, and its key."""
        shown = np.concatenate([values.reindex(self.atlas.regions.ids) for values in layers])
        scale = fitting_scale(shown, legend.colours)
        colours = colour_scale(scale.colours, scale.low, scale.high)
        for one, values in zip(places, layers, strict=True):
            self.regions(one, values, colours)
        below, above = (shown < scale.low).any(), (shown > scale.high).any()
        self._is_clipped |= bool(below or above)
        extend = ("neither", "min", "max", "both")[int(below) + 2 * int(above)]
        self.key(colours, legend.label, places, extend=extend)

    def marks(self, gaps: str = "have no value") -> str:
        """Explain the hatching and a clipped scale, for the end of the caption."""
        hatched = f" Hatched areas {gaps}." if self._has_gaps else ""
        pointed = " A pointed end of a scale takes in all values beyond it."
        return hatched + (pointed if self._is_clipped else "")

    def _add_axes(self, inches: Bbox) -> Axes:
        to_figure = self.figure.dpi_scale_trans + self.figure.transFigure.inverted()
        return self.figure.add_axes(inches.transformed(to_figure).bounds)

    def _paint(
        self, place: Bbox, values: np.ndarray, value_at: np.ndarray, colours: ScalarMappable
    ) -> None:
        palette = colours.to_rgba(values, bytes=True).view(np.uint32).ravel()
        value_at = value_at[:: self._every, :: self._every]
        image = np.append(palette, _WHITE).take(value_at)  # `OUTSIDE` picks the last.
        if np.isnan(values).any():
            rows, columns = np.nonzero(np.append(np.isnan(values), False).take(value_at))
            period = 8 * len(image) / self._shown_size[1]
            is_line = (rows + columns) % period < 0.3 * period
            image[rows, columns] = np.where(is_line, _HATCH, _WHITE)
            self._has_gaps |= len(rows) > 0
        for is_border, colour in self._borders:
            image[is_border] = colour
        picture = Image.frombuffer("RGBX", image.shape[::-1], image, "raw", "RGBX", 0, 1)
        # Scale it here to about the size that it is shown at, which costs Matplotlib far more.
        small = picture.resize(self._shown_size, Image.Resampling.BOX).convert("RGB")
        half = place.height * self.atlas.width / self.atlas.height / 2
        middle = place.intervalx.mean()
        extent = middle - half, middle + half, place.y0, place.y1
        self._page.imshow(np.asarray(small), interpolation="none", extent=extent, aspect="auto")


def _wrapped(text: str, inches: float, lines: int) -> str:
    width = int(inches * _LETTERS_AN_INCH)
    return textwrap.fill(text, width, max_lines=lines, placeholder="…", break_on_hyphens=False)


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
