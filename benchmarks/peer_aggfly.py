# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["aggfly==0.4.0"]
# ///
"""Print aggfly's CPU seconds as JSON, and leave its tables, for the files in a folder."""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path

import aggfly
import dask
import geopandas
import numpy as np
import xarray as xr
from dask.callbacks import Callback

dask.config.set(scheduler="synchronous")
Callback.active.clear()  # This removes its progress bar.
folder = Path(sys.argv[1])
edges, ranges, degree, knots = json.loads(sys.argv[2])
grid = xr.load_dataset(folder / "grid.nc")
regions = aggfly.georegions_from_gdf(geopandas.read_parquet(folder / "regions.parquet"), "region")
seconds = {}


def timed(name, work):
    started = time.process_time()
    result = work()
    seconds[name] = time.process_time() - started
    return result


def dataset(degc):
    # It takes its compiled kernels for small tiles that hold all days.
    steps = degc.sizes["time"]
    chunks = {"time": steps, "latitude": 30, "longitude": 30}
    return aggfly.Dataset(degc.chunk(chunks), lon_is_360=False)


def step(calc, groupby, ddargs=None):
    return "aggregate", {"calc": calc, "groupby": groupby, "ddargs": ddargs}


def weigh():
    weights = aggfly.weights_from_objects(means, regions)
    weights.calculate_weights()
    return weights


def table(daily, **indices):
    return aggfly.aggregate_dataset(weights, daily, engine="numba", **indices)


means = dataset((grid["tmax"] + grid["tmin"]) / 2)
weights = timed("weights", weigh)

# Its bins hold neither end, so each starts at the number just below its edge.
bins = [
    [float(np.nextafter(np.float32(low), np.float32(-np.inf))), high, 0]
    for low, high in pairwise([-99, *edges, 99])
]
cubic = {"transform": "spline", "degree": 3, "knots": knots, "restricted": True}
monthly = {
    "bins": [step("bins", "month", bins)],
    "polynomial": [
        ("transform", {"transform": "power", "exp": np.arange(1, degree + 1)}),
        step("sum", "month"),
    ],
    "spline": [("transform", cubic), step("sum", "month")],
}
yearly = {"bins": [step("bins", "year", bins)], "mean": [step("mean", "year")]}
spans = [[low, high, 0] for low, high in pairwise([*ranges, 99])]
sine = [step("sine_dd", "date", spans), step("sum", "year")]

# Its sine wave takes a day's extremes from the steps of that day.
at_noon = grid["tmax"].assign_coords(time=grid["time"] + np.timedelta64(12, "h"))
both = xr.concat([grid["tmin"], at_noon], "time").sortby("time")
for kinds in (monthly, yearly | {"dd": sine}):
    table(dataset(both[:4]), **kinds)  # This compiles its kernels.

for name, steps in monthly.items():
    found = timed(name, lambda own={name: steps}: table(means, **own))
    found.to_parquet(folder / f"{name}.parquet")
extremes = dataset(both)
found = timed("yearly", lambda: table(extremes, dd=sine).merge(table(means, **yearly)))
found.to_parquet(folder / "yearly.parquet")
print(json.dumps(seconds))
