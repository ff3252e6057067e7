"""Draw the regions of the report's map as SVG paths."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from heatwave_econ.report.atlas import PIXELS, Atlas

_UNITS_A_PIXEL = 8
_MAX_VERTICES = 110_000


class SvgOutlines(NamedTuple):
    shapes: list[str]
    """Each region has a path."""
    borders: str
    """This path outlines the parents."""
    size: tuple[int, int]


def svg_outlines(atlas: Atlas) -> tuple[pd.Index, SvgOutlines]:
    """Give the regions' ids, neighbours near each other, and as much of their detail as fits."""
    for tolerance in (0.25, 0.5, 1, 2, 4):
        rings = atlas.rings(tolerance)
        if sum(len(ring) for region in rings for ring in region) <= _MAX_VERTICES:
            break
    order, borders = _hilbert_order(atlas), _path(atlas.parent_rings(tolerance))
    size = int(atlas.width) * _UNITS_A_PIXEL, int(atlas.height) * _UNITS_A_PIXEL
    return atlas.regions.ids[order], SvgOutlines([_path(rings[i]) for i in order], borders, size)


def _hilbert_order(atlas: Atlas) -> np.ndarray:
    """Order the regions along a Hilbert curve."""
    x, y = shapely.get_coordinates(shapely.centroid(atlas.shapes)).astype(int).T
    distance = np.zeros(len(x), int)
    for side in 2 ** np.arange(PIXELS.bit_length())[::-1]:
        right, low = (x & side) > 0, (y & side) > 0
        distance += side * side * ((3 * right) ^ low)
        x, y = np.where(low, (x, y), np.where(right, (~y, ~x), (y, x)))
    return np.argsort(distance, kind="stable")


def _path(rings: list[np.ndarray]) -> str:
    paths = []
    for ring in rings:
        points = np.rint(ring[:-1] * _UNITS_A_PIXEL).astype(int)
        x, y, *moves = np.concatenate([points[:1], points[1:] - points[:-1]]).ravel().tolist()
        paths.append(f"M{x} {y}l{' '.join(map(str, moves))}z".replace(" -", "-"))
    return "".join(paths)
