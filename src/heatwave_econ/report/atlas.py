"""County and state outlines on an equal-area projection, simplified to what a page can show."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyproj
import shapely

_DETAIL = 1500  # distinguishable steps across the map


class Atlas:
    def __init__(self, areas: pd.DataFrame) -> None:
        self.areas = areas
        south, north = areas["latitude"].quantile([0.1, 0.9])
        self.project = pyproj.Proj(
            proj="aea", lat_1=south, lat_2=north, lon_0=areas["longitude"].median(), ellps="GRS80"
        )
        self._exact = shapely.transform(
            shapely.from_wkb(areas["outline"].to_numpy()), self.project, interleaved=False
        )
        self.bounds = shapely.total_bounds(self._exact)
        self.step = (self.bounds[2:] - self.bounds[:2]).max() / _DETAIL

    @property
    def aspect(self) -> float:
        """Height over width."""
        width, height = self.bounds[2:] - self.bounds[:2]
        return float(height / width)

    @cached_property
    def counties(self) -> list[list[np.ndarray]]:
        """Each area's rings, with holes wound against their shells."""
        return [self._rings(shape) for shape in self._exact]

    @cached_property
    def state_borders(self) -> list[np.ndarray]:
        valid = shapely.make_valid(self._exact, method="structure")
        states = (
            shapely.union_all(valid[rows]) for rows in self.areas.groupby("state").indices.values()
        )
        # Closing by a hair removes the slivers that projecting leaves between neighbours.
        closed = (state.buffer(self.step / 10, quad_segs=1) for state in states)
        return [ring for state in closed for ring in self._rings(state)]

    def _rings(self, shape: shapely.Geometry) -> list[np.ndarray]:
        simple = shapely.orient_polygons(shapely.simplify(shape, self.step))
        return [
            shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(simple))
        ]
