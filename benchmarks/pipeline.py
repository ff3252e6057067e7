"""Whole runs through Snakemake, each in a scratch folder.

Run alone, this times four tasks beside another installation's command, such as a release's.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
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
from common import SNAKEMAKE, Study, header, row, timed

from heatwave_econ.config.load import merged
from heatwave_econ.config.locations import local_path
from heatwave_econ.io.store import open_store
from heatwave_econ.sources.provenance import describe_files
from heatwave_econ.workflow.raw_files import ROLES

OURS = [Path(sys.executable).with_name("heatwave-econ"), "run"]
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

    def absolute(given):
        if isinstance(given, dict):
            return given | {"path": absolute(given["path"])}
        if isinstance(given, list):
            return list(map(absolute, given))
        return str(study.folder / local_path(given))

    entry |= {role: absolute(entry[role]) for role in entry.keys() & set(ROLES)}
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


def elapsed(command, folder):
    """Run it, and give its seconds and the whole machine's CPU seconds, which miss no worker."""

    def clocks():
        times = psutil.cpu_times()
        return np.array([time.perf_counter(), times.user + times.nice + times.system])

    os.sync()  # Neither side pays for writing out the other's files.
    # Users' Python keeps the bytecode that it compiles.
    started, env = clocks(), os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr[-3000:]}"
    return clocks() - started


def side_by_side(config, other, cores, scratch):
    """Each side takes its turn at each task, in a folder of its own, with its own defaults."""
    commands = {scratch / "ours": OURS, scratch / "other": other}

    def both(settings, *targets, conclusion=None):
        timings = []
        for folder, command in commands.items():
            (folder / "paper").mkdir(parents=True, exist_ok=True)
            (folder / "config.yaml").write_text(yaml.safe_dump(settings))
            if conclusion:
                (folder / "paper/conclusion.md").write_text(conclusion)
            timings.append(elapsed([*command, *targets, "--cores", str(cores)], folder))
        return np.array(timings)

    def show_both(task, timings):
        (ours, our_cpu), (others, other_cpu) = timings
        row(task, ours, others, ours / others, our_cpu, other_cpu)

    # The sample compiles the kernels, and reading the grid once puts it in memory for both.
    compiled = {"heatwaves": {"remove_seasonal_cycle": True}, "indices": FIVE_INDICES}
    both(compiled | {"aggregation": {"level": "county"}})
    describe_files("weather", "", [*map(Path, config["datasets"]["own"]["weather"]["path"])])

    columns = "Ours, seconds", "Other", "Ratio", "Ours, CPU seconds", "Other"
    header(f"Side by side, --cores {cores}", "Task", *columns)
    wholes = [both(config, "--forceall", conclusion="We conclude.") for _ in range(2)]
    show_both("Raw grid to the paper and report, the best of two", np.min(wholes, axis=0))
    edits = [both(config, conclusion=f"We conclude, in draft {n}.") for n in range(3)]
    show_both("An edit of the author's text, the best of three", np.min(edits, axis=0))
    config = merged(config, {"heatwaves": {"percentiles": [90, 97.5]}})
    show_both("Another percentile", both(config))
    timings = both(config, "robustness")
    results = (json.loads((f / "results/own/robustness.json").read_bytes()) for f in commands)
    ours, others = (len(result["runs"]) - 1 for result in results)
    show_both(f"`robustness`, with {ours} and {others} variants", timings)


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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="its config.yaml chooses a dataset with a grid of its own")
    parser.add_argument("other", help='a command, such as "/release/.venv/bin/heatwave-econ run"')
    parser.add_argument("--cores", type=int, default=os.process_cpu_count())
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        dataset = own_config(Study(given.folder))
        side_by_side(dataset, shlex.split(given.other), given.cores, Path(scratch))
