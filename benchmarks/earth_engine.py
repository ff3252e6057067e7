"""Run a whole study on weather that comes from the tests' stand-in for Earth Engine.

The stand-in serves the study's own grid on loopback, and fails now and then. The run is killed once
on the way. What reaches the store must then equal that grid, cell by cell.
"""

import argparse
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import xarray as xr
from common import Study, header, row
from pipeline import own_config
from scipy.ndimage import distance_transform_edt

from heatwave_econ.installation import PIPELINE
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps

GUARD = PIPELINE / "tests/guard"
BANDS = {"tmax": "maximum_2m_air_temperature", "tmin": "minimum_2m_air_temperature"}
KILLED_AFTER = 4  # The run is killed once this many files have arrived.


def without_gaps(grid):
    """ERA5 covers the sea too, so an empty cell takes the weather of the nearest that has any."""
    for band in BANDS.values():
        maps = grid[band].values
        nearest = distance_transform_edt(np.isnan(maps[0]), return_indices=True)[1]
        for one in maps:
            one[:] = one[tuple(nearest)]
    return grid


def largest_error(folder, grid):
    """Compare every stored value with the grid's, in kelvin, and count the values."""
    cells = read_overlaps(folder / "overlaps.parquet").grid
    with open_store(folder / "daily.nc") as store:
        rows, columns = (
            grid.indexes[axis].get_indexer(centres, method="nearest")
            for axis, centres in zip(
                ("latitude", "longitude"), cells.centres(store.places), strict=True
            )
        )
        years = grid.sel(time=slice(str(store.days.first_year), str(store.days.last_year)))
        errors = [
            np.abs(store.read_day(variable, day) + 273.15 - served[rows, columns]).max()
            for variable, band in BANDS.items()
            for day, served in enumerate(years[band].values)
        ]
        return np.max(errors), len(errors) * len(rows)


def main(study, targets, scratch):
    # The tests' guard keeps this process and the jobs on loopback.
    os.environ.update(GUARD_LOG=str(scratch / "connections"), PYTHONPATH=str(GUARD))
    os.environ.update(NO_PROXY="127.0.0.1,localhost", NO_GCE_CHECK="true")
    os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = str(scratch / "none.json")
    runpy.run_path(str(GUARD / "sitecustomize.py"))
    sys.path.insert(0, str(GUARD.parent))
    from support.earth_engine import PROJECT, EarthEngine
    from support.project import Project, wait_for

    dataset = own_config(study)["datasets"]["own"]
    grid = without_gaps(xr.load_dataset(dataset["weather"]["path"][0]))
    with EarthEngine(grid) as service:
        service.faults = [None] * 6 + [429, None, 503]
        dataset["weather"] = {"source": "earthengine", "url": service.url, "project": PROJECT}
        config = study.config | {"dataset": "served", "datasets": {"served": dataset}}
        env = os.environ | service.sign_in_user(scratch / "home")
        project, started = Project(scratch, config, env=env), time.perf_counter()

        def fetched():
            return list(scratch.glob("data/downloads/**/t*.nc"))

        with project.start(*targets) as process:
            wait_for(lambda: len(fetched()) >= KILLED_AFTER, process)
            run = psutil.Process(process.pid)
            for member in [run, *run.children(recursive=True)]:
                member.kill()
        kept = {path: path.stat().st_mtime for path in fetched()}
        print(project.run(*targets))
        seconds = time.perf_counter() - started

    error, n_values = largest_error(scratch / "data/served", grid)
    header("Earth Engine's stand-in", "Seconds", "Requests", "Files", "Values", "Largest error, K")
    row(seconds, len(service.seen), len(fetched()), f"{n_values:,}", float(error))
    assert error < 1e-3 and not (scratch / "connections").exists()
    assert all(path.stat().st_mtime == date for path, date in kept.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", help="its config.yaml names a daily grid on ERA5's cells and bands"
    )
    parser.add_argument("targets", nargs="*", help="by default, the paper")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Study(given.folder), given.targets, Path(folder))
