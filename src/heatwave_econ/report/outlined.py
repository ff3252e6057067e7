"""The regions of the report's map as SVG paths."""

from typing import NamedTuple

import numpy as np
import shapely

from heatwave_econ.report.atlas import PIXELS, Atlas

_UNITS_A_PIXEL = 8
_MAX_VERTICES = 110_000


class Outlined(NamedTuple):
    order: np.ndarray
    """Positions among the atlas's regions, with neighbours near each other."""
    shapes: list[str]
    """In that order."""
    borders: str
    """Of the parents."""
    size: tuple[int, int]


def outlined(atlas: Atlas) -> Outlined:
    """As detailed as is affordable."""
    for tolerance in (0.25, 0.5, 1, 2, 4):
        rings = atlas.rings(tolerance)
        if sum(len(ring) for region in rings for ring in region) <= _MAX_VERTICES:
            break
    order, borders = _along_a_curve(atlas), _path(atlas.parent_rings(tolerance))
    size = atlas.width * _UNITS_A_PIXEL, atlas.height * _UNITS_A_PIXEL
    return Outlined(order, [_path(rings[i]) for i in order], borders, size)


def _along_a_curve(atlas: Atlas) -> np.ndarray:
    """Hilbert's."""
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
