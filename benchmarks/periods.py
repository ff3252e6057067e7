"""Time the measuring and storing of monthly features: `python benchmarks/periods.py few|all`."""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.core.days import Days
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.io.store import BLOCK, create_store, open_store
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.measures.aggregate import measure_regions

PLACES = np.arange(3100)
FEW = {"mean": {"kind": "mean"}, "dd": {"kind": "degree_days", "edges": [10, 29]}}
SETTINGS = {"few": {"heatwaves": None, "indices": FEW}, "all": {}}


def invent_store(path, days):
    rng, seasons = np.random.default_rng(0), 10 - 10 * np.cos(np.arange(len(days)) / 58.13)
    with create_store(path, ["tmax", "tmin"], days, PLACES) as store:
        for block in range(store.n_blocks):
            noise = rng.normal(0, 2, (len(days), BLOCK))
            low = seasons[:, None] + lfilter([1], [1, -0.8], noise, axis=0)
            store.write_block("tmin", block, low)
            store.write_block("tmax", block, low + rng.uniform(10, 11, low.shape))
        store.finish(np.ones(len(PLACES), bool), WeatherOrigin())


def main(case, folder):
    measures = measures_with(years={"first": 1968, "last": 2004}, time="month", **SETTINGS[case])
    invent_store(folder / "daily.nc", Days(*measures.weather_years))
    shares = pd.DataFrame({"region": map("{:05d}".format, PLACES), "column": PLACES, "share": 1.0})
    with open_store(folder / "daily.nc") as store:
        measure_regions(store, shares[:1], measures, level="cell")  # This loads the kernels.
        start = time.process_time()
        levels, _ = measure_regions(store, shares, measures, level="cell", threads=1)
    write_levels(levels, folder / "heatwaves.parquet")
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{levels}: {time.process_time() - start:.1f} CPU seconds, {peak_gb:.1f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
