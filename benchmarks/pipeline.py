"""Whole runs through Snakemake, each in a scratch folder."""

import re
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired

import numpy as np
import pandas as pd
import psutil
import xarray as xr
import yaml
from common import SNAKEMAKE, header, row, timed

from heatwave_econ.config.load import merged
from heatwave_econ.config.locations import local_path
from heatwave_econ.io.store import open_store
from heatwave_econ.workflow.raw_files import ROLES

FIVE_INDICES = {
    "dd": {"kind": "degree_days", "edges": [10, 29]},
    "bins": {"kind": "bins", "edges": list(range(-10, 31, 5))},
    "hot": {"kind": "days_above", "thresholds": [30, 35]},
    "frost": {"kind": "days_below", "thresholds": [0]},
    "average": {"kind": "mean", "degree": 2},
}


def run(folder, config, *arguments, cores=2, snakemake=SNAKEMAKE):
    """Time a run. Its result is what Snakemake measured for each job of the main run that ran."""
    Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
    started, command = time.time(), [*snakemake, "--cores", str(cores), *arguments]
    timing = timed(lambda: peak_memory_mb(command, folder))
    timing.peak_mb, timing.result = timing.result, {}
    for path in Path(folder).glob("results/*/benchmarks/*.tsv"):
        if path.stat().st_mtime >= started:
            cost = pd.read_csv(path, sep="\t", na_values="-").iloc[0].fillna(0)
            timing.result[path.stem] = {"seconds": cost["s"], "peak_mb": round(cost["max_rss"])}
    return timing


def peak_memory_mb(command, folder):
    """Run it, and sample the memory of all its processes together, counting shared pages once."""
    process, peak = Popen(command, cwd=folder, stdout=DEVNULL, stderr=DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        with suppress(TimeoutExpired):
            process.wait(timeout=0.5)
    assert process.returncode == 0, f"{command} failed in {folder}"
    return peak // 2**20


def show(label, timing, remark=""):
    row(label, timing.wall, timing.cpu, timing.peak_mb, remark)


def own_config(study):
    """The study's dataset alone, with paths that hold in any folder."""
    entry = study.run.dataset.model_dump(mode="json", exclude_none=True, exclude_defaults=True)

    def absolute(place):
        return str(study.folder / local_path(place))

    entry["weather"]["path"] = list(map(absolute, entry["weather"]["path"]))
    for role in entry.keys() & set(ROLES):
        given = entry[role]
        entry[role] = (
            absolute(given) if isinstance(given, str) else given | {"path": absolute(given["path"])}
        )
    return {"dataset": "own", "datasets": {"own": entry}}


def finer_grid(source, path):
    """Ten times the cells: each one split five ways by two, with the same weather."""
    with xr.open_dataset(source) as grid:
        for year, part in grid.sel(time=slice("1980", "2019")).groupby("time.year"):
            part = part.load()
            for axis, pieces in (("latitude", 2), ("longitude", 5)):
                centres, step = part[axis].values, float(part[axis][1] - part[axis][0])
                offsets = step * ((np.arange(pieces) + 0.5) / pieces - 0.5)
                part = part.isel({axis: np.arange(len(centres)).repeat(pieces)})
                part[axis] = (centres[:, None] + offsets).ravel()
            part.drop_encoding().to_netcdf(path / f"{year}.nc")


def main(study):
    header("Through Snakemake", "Run", "Seconds", "CPU s", "Peak MB", "")
    with tempfile.TemporaryDirectory() as folder:
        run(folder, {})  # compiles the kernels, if nothing has yet
        idle = min((run(folder, {}) for _ in range(3)), key=lambda timing: timing.wall)
        show("nothing to do", idle)
        for cores in (2, 8):
            fresh = run(folder, {}, "--forceall", cores=cores)
            show(
                f"the sample, --cores {cores}",
                fresh,
                f"{fresh.wall / idle.wall:.1f}× nothing to do",
            )
    if study.settings.datasets[study.name].weather.source != "file":
        return

    config, summary = own_config(study), "results/own/summary.json"
    with tempfile.TemporaryDirectory() as folder:
        for cores in (2, 8):
            timing = run(folder, config, summary, "--forceall", cores=cores)
            with open_store(Path(folder, "data/own/daily.nc")) as store:
                cells = len(store.places)
            xclim = getattr(study, "xclim_seconds_per_cell", np.nan) * cells
            show(
                f"{cells:,} cells to summary.json, --cores {cores}",
                timing,
                f"xclim's thresholds take {xclim / timing.cpu:.1f}× the CPU",
            )
        timing = run(folder, {**config, "indices": FIVE_INDICES}, "--forceall", cores=8)
        show("with five indices, to the paper and report, --cores 8", timing)
        show("to the paper and report, --cores 8", run(folder, config, "--forceall", cores=8))
        show("robustness", run(folder, config, "robustness"))
        timing = run(folder, config, "methods")
        show(
            "methods",
            timing,
            f"{timing.wall / getattr(study, 'asgl_seconds', np.nan):.1f} asgl fits",
        )
        for section in ("methods", "robustness"):
            for name in (f"{section}.json", f"tables/{section}.csv"):
                Path(folder, "results/own", name).unlink()
        timing = run(folder, merged(config, {"heatwaves": {"percentiles": [90, 97.5]}}))
        again = [job for job in timing.result if re.match("store_weather|read_outlines", job)]
        show(
            "another percentile, to the PDF",
            timing,
            f"raw weather or outlines read again: {again or 'no'}",
        )
        for percentiles in (range(80, 100), range(66, 100)):
            more = merged(config, {"heatwaves": {"percentiles": list(percentiles)}})
            timing = run(folder, more, summary, "results/own/inference.json", cores=1)
            largest = max(cost["peak_mb"] for cost in timing.result.values())
            label = f"{144 * len(percentiles):,} features, through inference, --cores 1"
            show(label, timing, f"largest job: {largest:,} MB")
    with tempfile.TemporaryDirectory() as folder:
        finer_grid(config["datasets"]["own"]["weather"]["path"][0], Path(folder))
        finer = merged(config, {"datasets": {"own": {"weather": {"path": f"{folder}/*.nc"}}}})
        timing = run(folder, finer, summary)
        weather = [timing.result[job]["peak_mb"] for job in ("store_weather", "measure_heatwaves")]
        show(
            "ten times the cells, to summary.json",
            timing,
            f"weather jobs: {weather[0]} and {weather[1]} MB",
        )
