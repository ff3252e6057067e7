"""Put outlines in degrees, make them valid, cut them at the date line and find centroids."""

from typing import TYPE_CHECKING

import numpy as np
import shapely
from shapely.affinity import translate

from heatwave_econ.core.errors import InputError
from heatwave_econ.core.sphere import KM_PER_DEGREE

if TYPE_CHECKING:
    from geopandas import GeoSeries

_ROUNDING_DEGREES = 0.01
_SLIVER_DEGREES = 1e-4
_NEARLY_ALL = 0.9


def in_degrees(geometry: GeoSeries, source: str) -> np.ndarray:
    """Return flat shapes in longitude and latitude. A missing one is empty."""
    crs = geometry.crs
    if crs is not None and (
        crs.is_projected or (crs.is_geographic and crs.prime_meridian.longitude)
    ):
        geometry = geometry.to_crs(4326)
    shapes = shapely.force_2d(geometry.to_numpy())
    shapes[shapely.is_missing(shapes)] = shapely.Polygon()
    if shapely.is_empty(shapes).all():
        raise InputError(f"{source} holds no shapes. Give a shapefile, GeoPackage or GeoJSON.")
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    if len(broken := owners[~np.isfinite(points).all(axis=1)]):
        raise InputError(
            f"{source}: outline {broken[0] + 1} has a point that is nowhere on Earth. "
            "Mend it, or check the projection."
        )
    west, south, east, north = shapely.total_bounds(shapes)
    if max(-west, east) > 360 + _ROUNDING_DEGREES or max(-south, north) > 90 + _ROUNDING_DEGREES:
        if max(-west, east) <= 90 and max(-south, north) <= 360:
            raise InputError(f"{source} has latitude before longitude. Swap its coordinates.")
        if crs is None:
            raise InputError(f"{source} is not in degrees and names no projection. Add its .prj.")
        raise InputError(f"{source} is not in {crs.name}, as it says. Give it its true projection.")
    return shapes


def mended(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return valid polygons within ±180°, and which of them had collapsed to a line or a point.

    Those are widened by some ten metres, so that they get the weather of the place where they lie.
    """
    shapes = shapes.copy()
    for wide in np.flatnonzero(_widths(shapes) > 180):
        shapes[wide] = _unwrapped(shapes[wide])
    valid = shapely.make_valid(shapes, method="structure", keep_collapsed=False)
    for mixed in np.flatnonzero(
        shapely.get_type_id(valid) == shapely.GeometryType.GEOMETRYCOLLECTION
    ):
        parts = shapely.get_parts(valid[mixed])
        valid[mixed] = shapely.union_all(parts[shapely.area(parts) > 0])
    collapsed = ~(shapely.area(valid) > 0) & ~shapely.is_empty(shapes)
    valid[collapsed] = shapely.buffer(shapely.centroid(shapes[collapsed]), _SLIVER_DEGREES)
    west, _, east, _ = shapely.bounds(valid).T
    for beyond in np.flatnonzero((west < -180) | (east > 180)):
        valid[beyond] = _cut(valid[beyond])
    return valid, collapsed


def centres(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each centroid's latitude and longitude, with both sides of the date line as one."""
    points = shapely.centroid(shapes)
    latitude, longitude = shapely.get_y(points), shapely.get_x(points)
    for wide in np.flatnonzero(_widths(shapes) > 180):
        parts = shapely.get_parts(shapes[wide])
        parts = parts[np.argsort(shapely.bounds(parts)[:, 0])]
        west, _, east, _ = shapely.bounds(parts).T
        reach = np.maximum.accumulate(east)
        gaps = west - np.r_[reach[-1] - 360, reach[:-1]]
        first = gaps.argmax()
        moved = [*parts[first:], *(translate(part, 360) for part in parts[:first])]
        longitude[wide] = (shapely.MultiPolygon(moved).centroid.x + 180) % 360 - 180
    return latitude, longitude


def square_km(shapes: np.ndarray) -> np.ndarray:
    cosine = np.cos(np.radians(shapely.get_y(shapely.centroid(shapes))))
    return np.asarray(shapely.area(shapes) * cosine * KM_PER_DEGREE**2)


def nested(shapes: np.ndarray) -> dict[int, np.ndarray]:
    """Find the shapes that are mostly made up of smaller ones, and give the positions of those.

    A county whose outline has no hole for a city within it is not such a shape.
    """
    area = shapely.area(shapes)
    outer, inner = shapely.STRtree(shapely.point_on_surface(shapes)).query(shapes, "contains")
    is_smaller = area[inner] < _NEARLY_ALL * area[outer]
    outer, inner = outer[is_smaller], inner[is_smaller]
    shared = shapely.area(shapely.intersection(shapes[outer], shapes[inner]))
    is_within = shared > _NEARLY_ALL * area[inner]
    outer, inner = outer[is_within], inner[is_within]
    covered = np.bincount(outer, area[inner], len(shapes))
    return {int(whole): inner[outer == whole] for whole in np.flatnonzero(covered > area / 2)}


def _widths(shapes: np.ndarray) -> np.ndarray:
    west, _, east, _ = shapely.bounds(shapes).T
    return np.asarray(east - west)


def _unwrapped(shape: shapely.Geometry) -> shapely.Geometry:
    """An edge from 179° to -179° takes the short way. A ring around a pole is left as it is."""
    polygons = []
    for part in shapely.get_parts(shapely.get_parts(shape)):
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(part)]
        for ring in rings:
            east = np.unwrap(ring[:, 0], period=360)
            if abs(east[0] - east[-1]) < 180 and 0 < np.ptp(east) < 360 - _ROUNDING_DEGREES:
                turns = (
                    0 if ring is rings[0] else round((rings[0][:, 0].mean() - east.mean()) / 360)
                )
                ring[:, 0] = east + 360 * turns
        polygons += [shapely.Polygon(rings[0], rings[1:])] if rings else []
    return shapely.MultiPolygon(polygons) if polygons else shape


def _cut(shape: shapely.Geometry) -> shapely.Geometry:
    """Move what lies beyond ±180° to the other side, unless it is a mere rounding error."""
    west, _, east, _ = shape.bounds
    is_rounding = west < 180 and east > -180 and max(-west, east) < 180 + _ROUNDING_DEGREES
    world = shapely.box(-180, -90, 180, 90)
    sides = [translate(shape, shift) for shift in ((0,) if is_rounding else (-360, 0, 360))]
    pieces = shapely.get_parts(shapely.intersection(shapely.make_valid(sides), world))
    return shapely.union_all(pieces[shapely.area(pieces) > 0])
