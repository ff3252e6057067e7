"""Staging weather as it is really stored, against reading and decompressing it once.

Run it alone: it needs no study. Without --grid the weather is made up, on ERA5's cells in the US.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from common import timed

from heatwave_econ.config.weather import FileWeather
from heatwave_econ.core.allocator import reuse_freed_memory
from heatwave_econ.core.regions import Regions
from heatwave_econ.sources.weather.staging import find_overlaps, stage_weather
from heatwave_econ.sources.weather.weather_files import WeatherFiles

LATITUDE, LONGITUDE = np.arange(50, 23.9, -0.25), np.arange(-125, -65.9, 0.25)
OVAL = shapely.affinity.scale(shapely.Point(-95.5, 37).buffer(1), 25, 11)  # 55% of the cells
# How the days are split into files, and the chunks of each.
LAYOUTS = {
    "One file, chunked by day": ("100YS", (1, 105, 237)),
    "One file, chunked along time": ("100YS", (10**6, 10, 10)),
    "A file a month": ("MS", (1, 105, 237)),
    "A file a day": ("D", (1, 105, 237)),
}


def invent(years):
    dates = pd.date_range("2001", f"{2000 + years}-12-31")
    shape = (len(dates), len(LATITUDE), len(LONGITUDE))
    season = -12 * np.cos(dates.day_of_year.to_numpy("f4") / 58)[:, None, None]
    tmax = 292 + season + 3 * np.random.default_rng(0).standard_normal(shape, np.float32)
    axes = {"time": dates, "latitude": LATITUDE, "longitude": LONGITUDE}
    kelvin = {"tmax": tmax, "tmin": tmax - 10}
    return xr.Dataset({v: (list(axes), k, {"units": "K"}) for v, k in kelvin.items()}, axes)


def read_once(paths):
    for path in paths:
        with netCDF4.Dataset(path) as file:
            file.set_auto_maskandscale(False)
            for variable in file.variables.values():
                variable[:]


def stage(folder, first, last):
    regions = Regions(pd.Index(["a"]), np.array(["a"]), outlines=np.array([OVAL]))
    options = FileWeather(source="file", path=[f"{folder}/in*"], utc_offset_hours=0)
    weather = WeatherFiles.of_user(options, ["tmax", "tmin"])
    overlaps = find_overlaps(weather, regions)
    stage_weather(weather, overlaps, regions, first, last, folder / "store.nc")


def main(grid):
    reuse_freed_memory()  # as every job does
    years = grid["time"].dt.year.values[[0, -1]].tolist()
    print("| Layout | Reading once | Staging | Ratio |\n|---|---|---|---|")
    for name, (period, chunks) in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for i, (_, part) in enumerate(grid.resample(time=period)):
                sizes = tuple(map(min, chunks, part[next(iter(part))].shape, strict=True))
                packing = {"zlib": True, "complevel": 1, "chunksizes": sizes}
                part.to_netcdf(folder / f"in{i:05}.nc", encoding=dict.fromkeys(part, packing))
            paths = sorted(folder.iterdir())
            runs = []
            for _ in range(4):
                both = partial(read_once, paths), partial(stage, folder, *years)
                runs.append([timed(work).cpu for work in both])
                (folder / "store.nc").unlink()
            bare, ours = np.min(runs, axis=0)
            print(f"| {name} | {bare:.2f} | {ours:.2f} | {ours / bare:.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=6)
    parser.add_argument("--grid", help="a daily NetCDF file over the US, to take years from")
    given = parser.parse_args()
    if given.grid:
        with xr.open_dataset(given.grid) as whole:
            main(whole.sel(time=slice("2001", str(2000 + given.years))).drop_encoding().load())
    else:
        main(invent(given.years))
