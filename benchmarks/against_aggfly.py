"""Ten bins, two ranges of degree days and a mean, from a grid to regions, beside aggfly."""

import json
import tempfile
import warnings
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
from heatwave_econ.io.stored import read_regions
from heatwave_econ.measures.aggregate import measure_regions
from heatwave_econ.measures.shares import region_shares
from heatwave_econ.sources.weather.matching import grid_overlaps

EDGES, RANGES = list(range(-10, 31, 5)), [10, 29]
INDICES = {
    "bins": {"kind": "bins", "edges": EDGES},
    "dd": {"kind": "degree_days", "edges": RANGES},
    "mean": {"kind": "mean"},
}


def grid_in_memory(path):
    """The study's one NetCDF file, in kelvin, as °C."""
    with xr.open_dataset(path) as whole:
        held = variables_in(whole.sel(time=slice("2000", "2019")))
        degc = {v: held[v].copy(data=to_stored(held[v].values, "K")) for v in ("tmax", "tmin")}
    return xr.Dataset({v: data.assign_attrs(units="degC") for v, data in degc.items()})


def main(study):
    warnings.simplefilter("ignore")
    weather = study.settings.datasets[study.name].weather
    [path] = getattr(weather, "all_patterns", [f"data/{study.name}/raw/weather.nc"])
    grid = grid_in_memory(study.folder / path)
    regions = read_regions(study.file("regions"))
    axes = grid["latitude"].values, grid["longitude"].values
    regions = regions.take(regions.ids.isin(grid_overlaps(regions, *axes).region))

    def weigh():
        overlaps = grid_overlaps(regions, *axes)
        return region_shares(overlaps, overlaps.places, overlaps.places >= 0)

    weights = timed(weigh, 3)
    in_memory = timed(lambda: he.aggregate(he.indices(grid, INDICES, threads=1), regions), 3)
    measures = measures_with(heatwaves=None, indices=INDICES)
    with open_store(study.file("daily")) as store:
        stored = timed(
            lambda: measure_regions(store, weights.result, measures, level="cell", threads=1), 3
        )

    with tempfile.TemporaryDirectory() as folder:
        grid.to_netcdf(Path(folder, "grid.nc"))
        outlines = geopandas.GeoDataFrame(
            {"region": regions.ids}, geometry=regions.outlines, crs=4326
        )
        outlines.to_parquet(Path(folder, "regions.parquet"))
        peer = json.loads(run_peer("peer_aggfly.py", folder, json.dumps([EDGES, RANGES])))
        theirs = pd.read_parquet(Path(folder, "aggfly.parquet"))

    header("Indices from a grid to regions", "Work", "CPU s", "aggfly CPU s", "Ratio")
    for work, ours, key in [
        ("weights", weights, "weights"),
        ("in memory", in_memory, "sine"),
        ("from the store", stored, "sine"),
        ("in memory; aggfly on daily means", in_memory, "simple"),
        ("from the store; aggfly on daily means", stored, "simple"),
    ]:
        row(work, ours.cpu, peer[key], f"{peer[key] / ours.cpu:.1f}×")

    ours = in_memory.result.set_index([regions.naming.id_column, "year"])
    theirs = theirs.set_index(["region", theirs["time"].dt.year]).reindex(ours.index)
    names = {"dd_over_29": "dd_29_99", "bins_over_30": "bins_30_99"}
    header("Differences from aggfly", "Feature", "Mean", "Largest")
    for name in ("dd_10_29", "dd_over_29", "mean", "bins_20_25", "bins_over_30"):
        gap = np.abs(ours[name].to_numpy() - theirs[names.get(name, name)].to_numpy())
        row(name, gap.mean(), gap.max())
