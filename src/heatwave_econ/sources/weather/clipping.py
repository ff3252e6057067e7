"""Find the exact area of outlines within each cell of a grid, without intersecting any shapes.

By Green's theorem, a polygon's area in a cell is a sum over its edges: a piece of edge in the cell
adds the strip below itself, and one in a higher cell of that column adds the cell's whole height.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from heatwave_econ.core.overlaps import Edges, cells_at

_CELLS_AT_ONCE = 1_000_000
_ROUNDING = 1e-11  # Sums of strips may leave this share of a cell in an empty one.


class Pieces(NamedTuple):
    """An outline of several polygons may have several pieces in one cell."""

    outline: np.ndarray
    row: np.ndarray
    column: np.ndarray
    area: np.ndarray
    """This is in square degrees."""


def lines_of(*edges: Edges, wraps: bool = False) -> np.ndarray:
    """Return all the edges in ascending order. Longitudes, which wrap, come within ±180°."""
    lines = np.concatenate([side for pair in edges for side in pair])
    if wraps:
        lines = np.r_[-180, lines - 360 * np.floor((lines + 180) / 360), 180]
    lines = np.unique(lines)
    return lines[np.diff(lines, prepend=-np.inf) > 1e-10]


def cells_between(lines: np.ndarray, edges: Edges, *, wraps: bool = False) -> np.ndarray:
    """Return the row or column that holds each gap between `lines`, or -1."""
    return cells_at((lines[:-1] + lines[1:]) / 2, edges, wraps=wraps)


def clip(outlines: np.ndarray, ys: np.ndarray, xs: np.ndarray) -> Iterator[Pieces]:
    """Cut outlines along the ascending lines `ys` and `xs`. What lies beyond them is left out."""
    polygons, owner = shapely.get_parts(shapely.orient_polygons(outlines), return_index=True)
    west, south, east, north = shapely.bounds(polygons).T
    (row, rows), (column, columns) = _window(ys, south, north), _window(xs, west, east)
    inside = np.flatnonzero(rows * columns > 0)
    batch = np.cumsum((rows * columns)[inside]) // _CELLS_AT_ONCE
    for i in np.split(inside, np.flatnonzero(np.diff(batch)) + 1) if len(inside) else ():
        pieces = _clip(polygons[i], ys, xs, row[i], rows[i], column[i], columns[i])
        yield pieces._replace(outline=owner[i][pieces.outline])


def _window(lines: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first cell that each span touches, and how many it touches."""
    first = (np.searchsorted(lines, low, side="right") - 1).clip(min=0)
    return first, (np.searchsorted(lines, high).clip(max=len(lines) - 1) - first).clip(min=0)


def _clip(
    polygons: np.ndarray,
    ys: np.ndarray,
    xs: np.ndarray,
    first_row: np.ndarray,
    rows: np.ndarray,
    first_column: np.ndarray,
    columns: np.ndarray,
) -> Pieces:
    rings, polygon_of_ring = shapely.get_rings(polygons, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    starts = np.flatnonzero(ring[:-1] == ring[1:])
    (x0, y0), (x1, y1) = points[starts].T, points[starts + 1].T
    edge, x0, x1, y0, y1 = _split(x0, x1, y0, y1, xs)
    part, y0, y1, x0, x1 = _split(y0, y1, x0, x1, ys)
    polygon = polygon_of_ring[ring[starts[edge[part]]]]

    # Each window is laid out column by column, from the top, under a row for all that is above it.
    y = (y0 + y1) / 2
    row = np.searchsorted(ys, y, side="right") - 1
    top = first_row + rows
    down = (top[polygon] - row).clip(min=0)
    across = np.searchsorted(xs, (x0 + x1) / 2, side="right") - 1 - first_column[polygon]
    sizes = (rows + 1) * columns
    offset = np.cumsum(sizes) - sizes
    counts = (across >= 0) & (across < columns[polygon]) & (down <= rows[polygon])
    slot = (offset[polygon] + across * (rows[polygon] + 1) + down)[counts]
    width, strip = (x0 - x1)[counts], (y - ys[row])[counts]
    widths = np.bincount(slot, width, sizes.sum())
    strips = np.bincount(slot, width * strip, sizes.sum())

    polygon = np.repeat(np.arange(len(polygons)), sizes)
    slot = np.arange(len(polygon))
    across, down = np.divmod(slot - offset[polygon], rows[polygon] + 1)
    row, column = top[polygon] - down, first_column[polygon] + across
    above = np.cumsum(widths) - widths
    height = np.diff(ys, append=ys[-1])[row]
    area = strips + (above - above[slot - down]) * height
    kept = (down > 0) & (area > _ROUNDING * height * np.maximum(np.diff(xs)[column], 1))
    return Pieces(polygon[kept], row[kept], column[kept], area[kept])


def _split(
    a0: np.ndarray, a1: np.ndarray, b0: np.ndarray, b1: np.ndarray, lines: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Cut segments where `a` crosses a line. Return each part's segment, and its ends likewise."""
    first = np.searchsorted(lines, np.minimum(a0, a1), side="right")
    cuts = (np.searchsorted(lines, np.maximum(a0, a1)) - first).clip(min=0)
    segment = np.repeat(np.arange(len(a0)), cuts + 1)
    step = np.arange(len(segment)) - (np.cumsum(cuts + 1) - cuts - 1)[segment]
    parts = [end[segment] for end in (a0, a1, b0, b1)]
    later = np.flatnonzero(step)
    s, k = segment[later], step[later]
    a = lines[first[s] + np.where(a1[s] > a0[s], k - 1, cuts[s] - k)]
    b = b0[s] + (a - a0[s]) / (a1[s] - a0[s]) * (b1[s] - b0[s])
    parts[0][later], parts[1][later - 1], parts[2][later], parts[3][later - 1] = a, a, b, b
    return segment, *parts
