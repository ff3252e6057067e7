"""Time indices from a grid to regions beside aggfly, and compare their values."""

import json
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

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


class Case(NamedTuple):
    time: str
    indices: dict
    tables: list[str]
    """These name aggfly's tables."""
    from_means: bool = True
    """We are given the daily means, as aggfly always is. The store holds highs and lows."""


YEARS = {"first": 2010, "last": 2019}
EDGES, RANGES, DEGREE, KNOTS = list(range(-10, 31, 5)), [10, 29], 4, [0, 10, 20, 28]
OMITTED = 10  # The bin from here is the reference, and so is no feature.
MONTHLY = {
    "bins": {"kind": "bins", "edges": EDGES, "omit": OMITTED},
    "polynomial": {"kind": "polynomial", "degree": DEGREE},
    "spline": {"kind": "spline", "knots": KNOTS},
}
YEARLY = {
    "dd": {"kind": "degree_days", "edges": RANGES},
    "bins": MONTHLY["bins"],
    "mean": {"kind": "mean"},
}
CASES = {
    "Monthly bins, polynomial and spline": Case("month", MONTHLY, list(MONTHLY)),
    "The same, while we start from highs and lows": Case("month", MONTHLY, list(MONTHLY), False),
    **{f"Monthly {name} alone": Case("month", {name: i}, [name]) for name, i in MONTHLY.items()},
    "Yearly degree days, bins and mean": Case("year", YEARLY, ["yearly"], False),
}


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
    theirs = theirs.drop(columns=theirs.filter(regex=f"^bins_.*_{OMITTED + 5}$").columns)
    theirs[theirs.filter(like="spline_term").columns] /= (
        np.ptp(KNOTS) ** 2
    )  # This is Harrell's scale.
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

    means = xr.Dataset({"tmean": ((grid["tmax"] + grid["tmin"]) / 2).assign_attrs(units="degC")})

    def in_memory(daily, time, indices):
        return he.aggregate(he.indices(daily, indices, years=YEARS, time=time, threads=1), regions)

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
    for label, (time, indices, names, from_means) in CASES.items():
        theirs = sum(map(peer.get, names))
        ours = timed(partial(in_memory, means if from_means else grid, time, indices), 2)
        gap = largest_difference(ours.result, map(tables.get, names), time)
        row(label, theirs, *beside(theirs, ours), *beside(theirs, from_store(time, indices)), gap)
    row("Area weights", peer["weights"], *beside(peer["weights"], timed(weigh, 3)), "", "", "")
