"""Invent a region: its counties, their residents, and its weather."""

import datetime
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
import xarray as xr
from scipy.ndimage import gaussian_filter

from heatwave_econ.tables import AnyPath, atomically

WEST, SOUTH, EAST, NORTH = -104.0, 32.0, -84.0, 44.0
CELL_DEGREES = 1.0
STATES = ["20", "29", "17", "18", "40", "05", "47", "51", "31", "19", "21", "48"]
COUNTIES_PER_STATE = 15
SMALL_CITY, ITS_COUNTY = "51540", "51003"  # BEA combines them
OUTLYING = {"02020": (-150.0, 61.0), "15003": (-158.0, 21.5), "11001": (-77.0, 38.9)}
WARMING_DEGC_PER_YEAR = 0.05
BANDS = {"tmax": "maximum_2m_air_temperature", "tmin": "minimum_2m_air_temperature"}


def invent_counties(seed: int) -> dict[str, shapely.Geometry]:
    """Irregular counties in rectangular states, a city smaller than a cell, and AK, HI and DC."""
    rng = np.random.default_rng([seed, 1])
    width, height = (EAST - WEST) / 4, (NORTH - SOUTH) / 3
    # Odd codes, but none that BEA would combine with a city that is not here.
    numbers = [1, 3, 7, 9, 11, 13, 17, 19, 21, 23, 25, 27, 29, 33, 37]
    counties = {}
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
    """A zipped shapefile, as the Census Bureau's."""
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
        table.to_file(Path(folder, "counties.shp"), DBF_DATE_LAST_UPDATE=str(datetime.date(2018, 1, 1)))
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


def write_weather(first_year: int, last_year: int, seed: int, path: AnyPath) -> None:
    """Daily extremes in kelvin, as ERA5's: seasons, warming, and persistence in space and time."""
    latitude = np.arange(NORTH, SOUTH - CELL_DEGREES / 2, -CELL_DEGREES)
    longitude = np.arange(WEST, EAST + CELL_DEGREES / 2, CELL_DEGREES)
    time = pd.date_range(f"{first_year}-01-01", f"{last_year}-12-31")
    shape = (len(time), len(latitude), len(longitude))

    def anomalies(stream: int) -> np.ndarray:
        noise = np.random.default_rng([seed, stream]).standard_normal(shape, np.float32)
        field = gaussian_filter(noise, 1.0, axes=(1, 2))
        for day in range(1, len(field)):
            field[day] += 0.85 * field[day - 1]
        return field / field.std(axis=0)

    season = -np.cos(2 * np.pi * (time.dayofyear.to_numpy() - 15) / 365.25)[:, None, None]
    warming = WARMING_DEGC_PER_YEAR * (time.year.to_numpy() - last_year)[:, None, None]
    northward = (latitude - SOUTH)[:, None]
    normal = 298 - 0.7 * northward + (9 + 0.3 * northward) * season + warming
    by_day = anomalies(3)
    kelvin = {"tmax": normal + 3.5 * by_day, "tmin": normal - 12 + 2 * by_day + 2 * anomalies(4)}
    axes = ("time", "latitude", "longitude")
    grid = xr.Dataset(
        {BANDS[v]: (axes, k.astype(np.float32), {"units": "K"}) for v, k in kelvin.items()},
        {"time": time, "latitude": latitude, "longitude": longitude},
        {"source": "synthetic weather", "synthetic": "true"},
    )
    with atomically(path) as scratch:
        grid.to_netcdf(scratch)
