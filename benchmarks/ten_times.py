"""How every step grows with ten times the regions, years, indices or exposures.

Run it alone: it makes up its studies, each with one real effect, since that is the slow case.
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

import heatwave_econ as he

SECTIONS = ["methods", "warming", "channel", "joint_extremes"]
AXES = ["regions", "years", "indices", "exposures"]
LAST, BASELINE_YEARS, PLANTED = 2019, 10, "tmax_p95_w15_d3_moving_count"


@dataclass(frozen=True)
class Size:
    regions: int
    years: int = 15
    indices: int = 3
    exposures: int = 1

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

    spells = he.heatwaves(daily, years=years, baseline_years=BASELINE_YEARS)[[PLANTED]]
    heat = he.aggregate(spells, regions)
    crop = rng.normal(0, 0.1, len(heat)) - 0.05 * heat[PLANTED]
    for name, value in {"crop": crop, "income": crop / 5 + rng.normal(0, 0.02, len(heat))}.items():
        table = heat[["region", "year"]].assign(value=100 * np.exp(value))
        table.to_csv(folder / f"{name}.csv", index=False)
    shares = {name: rng.random(side**2) for name in size.exposure_names}
    pd.DataFrame({"region": names["region"], **shares}).to_csv(folder / "shares.csv", index=False)


def config_of(size):
    dataset = {
        "weather": {"source": "file", "path": "weather.nc"},
        "regions": {"path": "regions.gpkg", "parent_column": "parent"},
        **{"outcome": "income.csv", "channel": "crop.csv", "covariates": "shares.csv"},
    }
    return {
        "dataset": "own",
        "datasets": {"own": dataset},
        "years": dict(zip(("first", "last"), size.span, strict=True)),
        "heatwaves": {"baseline_years": BASELINE_YEARS},
        "indices": size.index_settings,
        "panel": {"transform": "log", "lags": 1},
        "model": {"exposures": size.exposure_names},
        "joint_extremes": {"covariates": size.exposure_names[:5]},
    }


def through_snakemake(size, folder, sections):
    """Give each job's seconds, its peak of memory, and that as a share of what it declares."""
    measured = run(folder, config_of(size), "all", *sections).result
    command = [*SNAKEMAKE[:-2], "--cores", "2", "--dry-run", "--forceall", "all", *sections]
    planned = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    declared = dict(re.findall(r"benchmarks/(\w+)\.tsv.*?mem_mb=(\d+)", planned, re.S))
    return {
        job: (cost["seconds"], cost["peak_mb"], cost["peak_mb"] / int(declared[job]))
        for job, cost in measured.items()
    }


def through_python(size, folder):
    """Each function's CPU seconds, and the peak of the memory that it takes."""
    costs, years = {}, size.span

    def call(function, *arguments, **keywords):
        tracemalloc.start()  # which slows the call, so that it is timed apart
        function(*arguments, **keywords)
        peak_mb = tracemalloc.get_traced_memory()[1] >> 20
        tracemalloc.stop()
        timing = timed(lambda: function(*arguments, **keywords))
        costs[f"he.{function.__name__}"] = timing.cpu, peak_mb, 0
        return timing.result

    regions, indices = geopandas.read_file(folder / "regions.gpkg"), size.index_settings
    with xr.open_dataset(folder / "weather.nc") as daily:
        spells = call(he.heatwaves, daily, years=years, baseline_years=BASELINE_YEARS)
        features = xr.merge([spells, call(he.indices, daily, indices, years=years)])
    heat = call(he.aggregate, features, regions)
    income, shares = (pd.read_csv(folder / f"{name}.csv") for name in ("income", "shares"))
    settings = {"transform": "log", "lags": 1, "indices": indices, "covariates": shares}
    panel = call(he.build_panel, income, heat, regions, **settings)
    assert call(he.verdict, panel, exposures=size.exposure_names).significant
    call(he.regress, panel, call(he.select, panel).feature)
    call(he.infer, panel, exposures=size.exposure_names)
    return costs


def main(base, axes, sections, keep):
    sizes = {"Base": base} | {a: replace(base, **{a: 10 * getattr(base, a)}) for a in axes}
    costs = {}
    for name, size in sizes.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(keep or scratch, name)
            folder.mkdir(parents=True, exist_ok=True)
            invent(size, folder)
            costs[name] = through_snakemake(size, folder, sections) | through_python(size, folder)
    header(f"CPU seconds and peak MB, from {base}", "Step", *sizes, "Most of its declared memory")
    for step in sorted(costs["Base"]):
        each = [of_size[step] for of_size in costs.values()]
        share = max(cost[2] for cost in each)
        row(step, *(f"{cpu:.1f}, {mb:,}" for cpu, mb, _ in each), f"{share:.0%}" if share else "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regions", type=int, default=3000, help="before they are multiplied")
    parser.add_argument("--axes", nargs="*", default=AXES, choices=AXES)
    parser.add_argument("--sections", nargs="*", default=SECTIONS, choices=SECTIONS)
    parser.add_argument("--keep", help="a folder to leave the studies in")
    given = parser.parse_args()
    os.environ.update(ONE_THREAD)
    with threadpool_limits(1):
        main(Size(given.regions), given.axes, given.sections, given.keep)
