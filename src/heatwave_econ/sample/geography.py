"""Invent a region: its counties and their residents."""

import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from heatwave_econ.io.files import AnyPath, atomically

WEST, SOUTH, EAST, NORTH = -104.0, 32.0, -84.0, 44.0
STATES = ["20", "29", "17", "18", "40", "05", "47", "51", "31", "19", "21", "48"]
SMALL_CITY, ITS_COUNTY = "51540", "51003"  # BEA combines them.
OUTLYING = {"02020": (-150.0, 61.0), "15003": (-158.0, 21.5), "11001": (-77.0, 38.9)}


def invent_counties(seed: int) -> dict[str, shapely.Geometry]:
    """Draw irregular counties in rectangular states, a city smaller than a cell, AK, HI and DC."""
    rng = np.random.default_rng([seed, 1])
    width, height = (EAST - WEST) / 4, (NORTH - SOUTH) / 3
    # The codes are odd, and BEA would combine none with a city that is not here.
    numbers = [1, 3, 7, 9, 11, 13, 17, 19, 21, 23, 25, 27, 29, 33, 37]
    counties: dict[str, shapely.Geometry] = {}
    for index, state in enumerate(STATES):
        west, south = WEST + index % 4 * width, SOUTH + index // 4 * height
        border = shapely.box(west, south, west + width, south + height)
        lattice = np.mgrid[:5, :3].reshape(2, -1).T + rng.uniform(0.15, 0.85, (len(numbers), 2))
        seats = shapely.multipoints(lattice * (width / 5, height / 3) + (west, south))
        shapes = shapely.voronoi_polygons(seats, extend_to=border, ordered=True).geoms
        counties |= {f"{state}{n:03d}": s & border for n, s in zip(numbers, shapes, strict=True)}
    counties[SMALL_CITY] = counties[ITS_COUNTY].centroid.buffer(0.04, quad_segs=2)
    counties[ITS_COUNTY] -= counties[SMALL_CITY]
    return counties | {f: shapely.Point(at).buffer(0.1, quad_segs=2) for f, at in OUTLYING.items()}


def write_counties(counties: dict[str, shapely.Geometry], path: AnyPath) -> None:
    """Write a zipped shapefile, as the Census Bureau does."""
    import geopandas

    table = geopandas.GeoDataFrame(
        {"GEOID": list(counties), "NAME": [f"Sample {fips}" for fips in counties]},
        geometry=list(counties.values()),
        crs=4269,
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        atomically(path) as scratch,
        zipfile.ZipFile(scratch, "w") as archive,
    ):
        table.to_file(Path(folder, "counties.shp"), DBF_DATE_LAST_UPDATE="2018-01-01")
        for file in sorted(Path(folder).iterdir()):
            archive.writestr(zipfile.ZipInfo(file.name), file.read_bytes())


def write_tract_centres(counties: dict[str, shapely.Geometry], seed: int, path: AnyPath) -> None:
    rng = np.random.default_rng([seed, 2])
    rows = []
    for fips, shape in counties.items():
        centre, corners = np.array(shape.centroid.coords[0]), shapely.get_coordinates(shape)
        for tract, corner in enumerate(rng.choice(corners, 3), start=1):
            x, y = centre + rng.uniform(0, 0.8) * (corner - centre)
            rows.append((fips[:2], fips[2:], f"{tract:06d}", int(rng.lognormal(8, 1)), y, x))
    columns = ["STATEFP", "COUNTYFP", "TRACTCE", "POPULATION", "LATITUDE", "LONGITUDE"]
    pd.DataFrame(rows, columns=columns).round(6).to_csv(path, index=False)
