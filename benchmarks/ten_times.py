"""Measure how every step grows with ten times the regions, periods, features or models.

Run it alone: it makes up its studies, each with one real effect, since that is the slow case. The
axis `months` has twelve times the periods, and three times the percentiles to keep the features.
"""

import argparse
import os
import re
import subprocess
import tempfile
import tracemalloc
from dataclasses import dataclass, replace
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import shapely
import xarray as xr
from common import ONE_THREAD, SNAKEMAKE, header, row, timed
from pipeline import run
from threadpoolctl import threadpool_limits
from warming import write_patterns

import heatwave_econ as he

SECTIONS = ["methods", "warming", "channel", "joint_extremes"]
AXES = ["regions", "years", "months", "percentiles", "models", "indices", "exposures"]
LAST, BASELINE_YEARS, PLANTED = 2019, 10, "tmax_p95_w15_d3_moving_count"


@dataclass(frozen=True)
class Size:
    regions: int
    years: int = 15
    indices: int = 3
    exposures: int = 1
    percentiles: int = 2
    models: int = 2
    time: str = "year"

    def larger(self, axis):
        if axis == "months":
            return replace(self, time="month", percentiles=3 * self.percentiles)
        return replace(self, **{axis: 10 * getattr(self, axis)})

    @property
    def heatwaves(self):
        percentiles = np.linspace(95, 90, self.percentiles).round(2).tolist()
        return {"baseline_years": BASELINE_YEARS, "percentiles": percentiles}

    @property
    def span(self):
        return LAST - self.years + 1, LAST

    @property
    def index_settings(self):
        kinds = [
            lambda i: {"kind": "degree_days", "edges": [10, 25 + i / 10]},
            lambda i: {"kind": "bins", "edges": [0, 5, 10, 15, 20, 25 + i / 10]},
            lambda i: {"kind": "days_above", "thresholds": [25 + i / 10, 30 + i / 10]},
        ]
        return {f"index{i}": kinds[i % 3](i) for i in range(self.indices)}

    @property
    def exposure_names(self):
        return [f"share{i}" for i in range(self.exposures)]


def invent(size, folder):
    """Square regions that each take a quarter of four cells, with weather shared by neighbours."""
    rng, side = np.random.default_rng(0), round(size.regions**0.5)
    axis = np.linspace(20, 45, side + 1)
    years = size.span[0] - 1, LAST  # one more, for the lag
    time = pd.date_range(str(years[0] - BASELINE_YEARS), f"{LAST}-12-31")
    fronts = rng.standard_normal((len(time) + 4, 6, 6), np.float32)
    blend = np.exp(-((np.linspace(0, 5, side + 1)[:, None] - np.arange(6)) ** 2)).astype("f4")
    tmax = blend @ sum(fronts[lag : lag + len(time)] for lag in range(5)) @ blend.T
    tmax += rng.standard_normal(tmax.shape, np.float32)
    tmax += 18 - 10 * np.cos(time.day_of_year.to_numpy("f4") / 58)[:, None, None]
    tmin = tmax - 8 - 3 * rng.random(tmax.shape, np.float32)
    axes = {"time": time, "lat": axis, "lon": axis}
    arrays = {"tmax": tmax, "tmin": tmin}
    daily = xr.Dataset({v: (list(axes), x, {"units": "degC"}) for v, x in arrays.items()}, axes)
    daily.to_netcdf(folder / "weather.nc")

    i, j = np.divmod(np.arange(side**2), side)
    names = {
        "region": [f"r{k}" for k in range(side**2)],
        "parent": i * 7 // side * 7 + j * 7 // side,
    }
    outlines = shapely.box(axis[i], axis[j], axis[i + 1], axis[j + 1])
    regions = geopandas.GeoDataFrame(names, geometry=outlines, crs=4326)
    regions.to_file(folder / "regions.gpkg")

    settings = size.heatwaves | {"percentiles": [95], "variables": ["tmax"]}
    spells = he.heatwaves(daily, years=years, time=size.time, **settings)
    heat = he.aggregate(spells[[PLANTED]], regions)
    crop = rng.normal(0, 0.1, len(heat)) - 0.05 * heat[PLANTED]
    for name, value in {"crop": crop, "income": crop / 5 + rng.normal(0, 0.02, len(heat))}.items():
        table = heat.drop(columns=PLANTED).assign(value=100 * np.exp(value))
        table.to_csv(folder / f"{name}.csv", index=False)
    shares = {name: rng.random(side**2) for name in size.exposure_names}
    pd.DataFrame({"region": names["region"], **shares}).to_csv(folder / "shares.csv", index=False)
    write_patterns(folder / "patterns.nc", size.models)


def config_of(size):
    dataset = {
        "weather": {"source": "file", "path": "weather.nc"},
        "regions": {"path": "regions.gpkg", "parent_column": "parent"},
        **{"outcome": "income.csv", "channel": "crop.csv", "covariates": "shares.csv"},
        "warming": "patterns.nc",
    }
    return {
        "dataset": "own",
        "datasets": {"own": dataset},
        "years": dict(zip(("first", "last"), size.span, strict=True)),
        "time": size.time,
        "heatwaves": size.heatwaves,
        "indices": size.index_settings,
        "panel": {"transform": "log", "lags": 1},
        "model": {"exposures": size.exposure_names},
        "joint_extremes": {"covariates": size.exposure_names[:5]},
    }


def through_snakemake(size, folder, sections):
    """Give each job's seconds, its peak of memory, and that as a share of what it declares."""
    measured = run(folder, config_of(size), "all", *sections, cores=1).result
    command = [*SNAKEMAKE[:-2], "--cores", "2", "--dry-run", "--forceall", "all", *sections]
    planned = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    declared = dict(re.findall(r"benchmarks/(\w+)\.tsv.*?mem_mb=(\d+)", planned, re.S))
    return {
        job: (cost["seconds"], cost["peak_mb"], cost["peak_mb"] / int(declared[job]))
        for job, cost in measured.items()
    }


def through_python(size, folder):
    """Each function's CPU seconds, and the peak of the memory that it takes."""
    costs, when = {}, {"years": size.span, "time": size.time}

    def call(function, *arguments, **keywords):
        tracemalloc.start()  # which slows the call, so that it is timed apart
        function(*arguments, **keywords)
        peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        timing = timed(lambda: function(*arguments, **keywords))
        costs[f"he.{function.__name__}"] = timing.cpu, peak_mb, 0
        return timing.result

    regions, indices = geopandas.read_file(folder / "regions.gpkg"), size.index_settings
    with xr.open_dataset(folder / "weather.nc") as daily:
        spells = call(he.heatwaves, daily, **when, **size.heatwaves)
        features = xr.merge([spells, call(he.indices, daily, indices, **when)])
    heat = call(he.aggregate, features, regions)
    income, shares = (pd.read_csv(folder / f"{name}.csv") for name in ("income", "shares"))
    settings = {"transform": "log", "lags": 1, "indices": indices, "covariates": shares}
    panel = call(he.build_panel, income, heat, regions, time=size.time, **settings)
    call(he.regress, panel, call(he.select, panel).feature)
    assert call(he.infer, panel, exposures=size.exposure_names).search.significant
    return costs


def main(base, axes, sections, keep):
    sizes = {"Base": base} | {axis: base.larger(axis) for axis in axes}
    costs = {}
    for name, size in sizes.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(keep or scratch, name)
            folder.mkdir(parents=True, exist_ok=True)
            invent(size, folder)
            costs[name] = through_snakemake(size, folder, sections) | through_python(size, folder)
    title = f"Seconds and peak MB for {base.regions:,} regions, and their ratios with more"
    header(title, "Step", *sizes, "Most of its declared memory")
    for step, (seconds, peak_mb, _) in sorted(costs["Base"].items()):
        each = [of_size[step] for of_size in costs.values() if step in of_size]
        ratios = [
            f"{own[step][0] / seconds:.1f}×, {own[step][1] / peak_mb:.1f}×" if step in own else ""
            for own in map(costs.get, axes)
        ]
        share = max(cost[2] for cost in each)
        row(step, f"{seconds:.2f}, {peak_mb:,.0f}", *ratios, f"{share:.0%}" if share else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regions", type=int, default=1000, help="before they are multiplied")
    parser.add_argument("--axes", nargs="*", default=AXES[:5], choices=AXES)
    parser.add_argument("--sections", nargs="*", default=["warming"], choices=SECTIONS)
    parser.add_argument("--keep", help="a folder to leave the studies in")
    given = parser.parse_args()
    os.environ.update(ONE_THREAD)
    with threadpool_limits(1):
        main(Size(given.regions), given.axes, given.sections, given.keep)
