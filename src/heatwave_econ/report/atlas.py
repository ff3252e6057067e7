"""Put a study's regions on an equal-area projection that fits them, anywhere on Earth."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
import pyproj
import shapely
from PIL import Image, ImageDraw

from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.report.results import Results

PIXELS = 1600
"""A map has so many pixels along its longer side."""
OUTSIDE = -1
_MARGIN = 0.006


class Atlas:
    """Coordinates are pixels from the top left corner.

    It frames the studied regions and their parents. It also shows the parents, or without parents
    the regions, that lie wholly among those, so that a gap shows as one.
    """

    def __init__(self, regions: Regions, studied: Iterable[str]) -> None:
        assert regions.outlines is not None
        is_framed = regions.ids.isin(studied)
        if regions.parents is not None:
            is_framed = np.isin(regions.parents, np.unique(regions.parents[is_framed]))
        self._project = fitting_projection(regions.outlines[is_framed])
        # A parallel is straight in degrees and curved on the map, so long edges need vertices.
        outlines = shapely.segmentize(regions.outlines, 1)
        metres = shapely.transform(outlines, self._project, interleaved=False)
        frame = shapely.total_bounds(metres[is_framed])
        frame += _MARGIN * (frame[2:] - frame[:2]).max() * np.array([-1, -1, 1, 1])
        bounds = shapely.bounds(metres)
        fits = ((bounds[:, :2] >= frame[:2]) & (bounds[:, 2:] <= frame[2:])).all(axis=1)
        if regions.parents is not None:
            fits = ~np.isin(regions.parents, np.unique(regions.parents[~fits]))

        self.regions = regions.take(np.flatnonzero(fits))
        self._corner = frame[[0, 3]]
        self._scale = PIXELS / (frame[2:] - frame[:2]).max() * np.array([1, -1])
        self.width, self.height = np.ceil((frame[2:] - frame[:2]) * self._scale[0]).astype(int)
        self.shapes = shapely.transform(metres[fits], self._in_pixels)

    @classmethod
    def globe(cls) -> Atlas:
        """Make an atlas of one region that covers the Earth."""
        earth = np.array([shapely.box(-180, -90, 180, 90)])
        return cls(Regions(pd.Index(["Earth"]), np.array(["Earth"]), outlines=earth), ["Earth"])

    @cached_property
    def pixels(self) -> np.ndarray:
        """Give the position of the region at each `[row, column]`, or `OUTSIDE`."""
        image = Image.new("I", (self.width, self.height), OUTSIDE)
        pen = ImageDraw.Draw(image)
        parts, owners = shapely.get_parts(self.shapes, return_index=True)
        rings, part_of = shapely.get_rings(parts, return_index=True)
        is_shell = np.diff(part_of, prepend=-1) > 0
        # The largest come first, so that a hole is cut after its shell and before what fills it.
        sizes = shapely.area(shapely.polygons(rings)) * np.where(is_shell, 1, 1 + 1e-3)
        points = _split(rings)
        for ring in np.argsort(-sizes, kind="stable"):
            owner = int(owners[part_of[ring]]) if is_shell[ring] else OUTSIDE
            pen.polygon(points[ring].ravel().tolist(), fill=owner)
        return np.asarray(image)

    def borders(self, every: int, *, of_parents: bool) -> np.ndarray:
        """Mark the borders in `pixels[::every, ::every]`. A region with no parent is its own."""
        owners = self.pixels[::every, ::every]
        if of_parents and self.regions.parents is not None:
            parents = np.unique(self.regions.parents, return_inverse=True)[1]
            owners = np.append(parents, OUTSIDE)[owners]
        is_edge = np.zeros(owners.shape, bool)
        is_edge[1:] = owners[1:] != owners[:-1]
        is_edge[:, 1:] |= owners[:, 1:] != owners[:, :-1]
        return is_edge

    def degrees(self, every: int) -> tuple[np.ndarray, np.ndarray]:
        """Give longitude and latitude at the centres of squares of so many pixels."""
        x, y = np.meshgrid(*(np.arange(0, n, every) + every / 2 for n in (self.width, self.height)))
        east, north = x / self._scale[0] + self._corner[0], y / self._scale[1] + self._corner[1]
        return self._project(east, north, inverse=True)

    def rings(self, tolerance: float) -> list[list[np.ndarray]]:
        """List each region's shells and holes, largest first, to within `tolerance` pixels."""
        return _rings(self.shapes, tolerance)

    def parent_rings(self, tolerance: float) -> list[np.ndarray]:
        """List the outlines of the parents, if there are any."""
        parents = self.regions.parents
        if parents is None:
            return []
        valid = shapely.make_valid(self.shapes, method="structure", keep_collapsed=False)
        whole = [shapely.union_all(valid[parents == parent]) for parent in np.unique(parents)]
        # Growing and shrinking closes the slivers between neighbours, and a cut at the date line.
        closed = shapely.simplify(whole, tolerance / 2)
        for distance in (tolerance, -tolerance):
            closed = shapely.buffer(closed, distance, join_style="mitre", mitre_limit=2)
        return [ring for rings in _rings(closed, tolerance / 2) for ring in rings]

    def _in_pixels(self, metres: np.ndarray) -> np.ndarray:
        return (metres - self._corner) * self._scale


@lru_cache(maxsize=1)
def atlas_of(results: Results) -> Atlas:
    """Fit an atlas to the regions in scope that have both weather and an outcome."""
    history, regions = results.history, results.studied_regions
    measured = results.levels.ids
    observed = history.table[REGION][history.values.notna()].unique()
    return Atlas(regions, regions.ids.intersection(measured).intersection(observed))


def fitting_projection(outlines: np.ndarray) -> pyproj.Proj:
    """Choose Lambert's azimuthal projection for a continent or less, and Equal Earth for more."""
    west, south, east, north = shapely.bounds(shapely.get_parts(outlines)).T
    order = np.argsort(west)
    reached = np.maximum.accumulate(east[order])
    gaps = np.append(west[order][1:], west.min() + 360) - reached
    span = 360 - gaps.max()
    # The map's middle lies opposite the widest stretch of longitude that has no region.
    middle = (reached[gaps.argmax()] - span / 2 + 180) % 360 - 180
    if span < 150 and north.max() - south.min() < 110:
        return pyproj.Proj(proj="laea", lon_0=middle, lat_0=(south.min() + north.max()) / 2, R=6371)
    return pyproj.Proj(proj="eqearth", lon_0=middle if span < 270 else 0, R=6371)


def _rings(shapes: np.ndarray, tolerance: float) -> list[list[np.ndarray]]:
    parts, owners = shapely.get_parts(shapely.simplify(shapes, tolerance), return_index=True)
    order = np.argsort(-shapely.area(parts), kind="stable")
    rings, part_of = shapely.get_rings(parts[order], return_index=True)
    found: list[list[np.ndarray]] = [[] for _ in shapes]
    for owner, points in zip(owners[order][part_of], _split(rings), strict=True):
        found[owner].append(points)
    return found


def _split(rings: np.ndarray) -> list[np.ndarray]:
    ends = np.cumsum(shapely.get_num_coordinates(rings))
    return np.split(shapely.get_coordinates(rings), ends)[:-1]
