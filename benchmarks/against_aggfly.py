"""Time indices from a grid to regions beside aggfly, and compare their values."""

import json
import tempfile
import warnings
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import xarray as xr
from common import header, row, run_peer, timed

import heatwave_econ as he
from heatwave_econ.api.daily import variables_in
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.units import to_stored
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps, read_regions
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.shares import region_shares, stored_shares
from heatwave_econ.sources.weather.matching import grid_overlaps

YEARS = {"first": 2010, "last": 2019}
EDGES, RANGES, DEGREE, KNOTS = list(range(-10, 31, 5)), [10, 29], 4, [0, 10, 20, 28]
MONTHLY = {
    "bins": {"kind": "bins", "edges": EDGES},
    "polynomial": {"kind": "polynomial", "degree": DEGREE},
    "spline": {"kind": "spline", "knots": KNOTS},
}
YEARLY = {
    "dd": {"kind": "degree_days", "edges": RANGES},
    "bins": MONTHLY["bins"],
    "mean": {"kind": "mean"},
}
CASES = {
    "Monthly bins, polynomial and spline": ("month", MONTHLY, list(MONTHLY)),
    **{f"Monthly {name} alone": ("month", {name: own}, [name]) for name, own in MONTHLY.items()},
    "Yearly degree days, bins and mean": ("year", YEARLY, ["yearly"]),
}
"""Each case has its kind of period, its indices, and the names of aggfly's tables."""


def grid_in_memory(path):
    """Read the study's one NetCDF file, which is in kelvin, as °C."""
    with xr.open_dataset(path) as whole:
        held = variables_in(whole.sel(time=slice(*map(str, YEARS.values()))))
        degc = {v: held[v].copy(data=to_stored(held[v].values, "K")) for v in ("tmax", "tmin")}
    return xr.Dataset({v: data.assign_attrs(units="degC") for v, data in degc.items()})


def run_aggfly(grid, regions):
    """Return its CPU seconds and its tables, each by name."""
    with tempfile.TemporaryDirectory() as folder:
        grid.to_netcdf(Path(folder, "grid.nc"))
        names = {"region": regions.ids}
        outlines = geopandas.GeoDataFrame(names, geometry=regions.outlines, crs=4326)
        outlines.to_parquet(Path(folder, "regions.parquet"))
        settings = json.dumps([EDGES, RANGES, DEGREE, KNOTS])
        seconds = json.loads(run_peer("peer_aggfly.py", folder, settings))
        tables = {n: pd.read_parquet(Path(folder, f"{n}.parquet")) for n in [*MONTHLY, "yearly"]}
    return seconds, tables


def largest_difference(ours, tables, time):
    """Return the largest difference in any feature, as a share of that feature's largest value."""
    theirs = []
    for table in tables:
        dates = table["time"].dt
        keys = [table["region"], dates.year, *([dates.month] if time == "month" else [])]
        theirs.append(table.drop(columns=["region", "time"]).set_index(keys))
    theirs = pd.concat(theirs, axis=1)
    theirs[theirs.filter(like="spline_term").columns] /= np.ptp(KNOTS) ** 2  # This is Harrell's scale.
    ours = ours.set_index(list(ours.columns[: theirs.index.nlevels]))
    gaps = abs(ours.to_numpy() - theirs.reindex(ours.index).to_numpy())
    return (gaps.max(axis=0) / ours.abs().max().to_numpy()).max()


def main(study):
    warnings.simplefilter("ignore")
    weather = study.settings.datasets[study.name].weather
    [path] = getattr(weather, "all_patterns", [f"data/{study.name}/raw/weather.nc"])
    grid = grid_in_memory(study.folder / path)
    regions = read_regions(study.file("regions"))
    axes = grid["latitude"].values, grid["longitude"].values
    regions = regions.take(regions.ids.isin(grid_overlaps(regions, *axes).region))
    peer, tables = run_aggfly(grid, regions)

    def weigh():
        overlaps = grid_overlaps(regions, *axes)
        return region_shares(overlaps, overlaps.places, overlaps.places >= 0)

    def in_memory(time, indices):
        return he.aggregate(he.indices(grid, indices, years=YEARS, time=time, threads=1), regions)

    def from_store(time, indices):
        measures = measures_with(years=YEARS, time=time, heatwaves=None, indices=indices)
        with open_store(study.file("daily")) as store:
            shares = stored_shares(read_overlaps(study.file("overlaps")), store)
            work = partial(measure_regions, store, shares, measures, level="cell", threads=1)
            return timed(partial(work, only=measures.catalogue.names), 2)

    def beside(theirs, ours):
        return ours.cpu, f"{theirs / ours.cpu:.1f}×"

    title = f"Indices from {grid['tmax'][0].size:,} cells to {len(regions):,} regions, CPU seconds"
    columns = "aggfly", "In memory", "Ratio", "From the store", "Ratio", "Largest difference"
    header(title, "Work", *columns)
    for label, (time, indices, names) in CASES.items():
        theirs, ours = sum(map(peer.get, names)), timed(partial(in_memory, time, indices), 2)
        gap = largest_difference(ours.result, map(tables.get, names), time)
        row(label, theirs, *beside(theirs, ours), *beside(theirs, from_store(time, indices)), gap)
    row("Area weights", peer["weights"], *beside(peer["weights"], timed(weigh, 3)), "", "", "")
