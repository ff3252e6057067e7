# /// script
# requires-python = ">=3.12.3"
# dependencies = ["hdp-python==1.1.1"]
# ///
"""Print the CPU seconds that HDP takes for one variable's 20 baselines and two windows."""

import sys
import time

import dask
import numpy as np
import xarray as xr
from hdp.measure import format_standard_measures
from hdp.threshold import compute_thresholds

dask.config.set(scheduler="synchronous")
values = np.load(sys.argv[1])
coords = {
    "time": xr.date_range("1980", periods=len(values), calendar="noleap", use_cftime=True),
    "lat": np.arange(values.shape[1]),
    "lon": [0],
}
daily = xr.DataArray(values[..., None], coords, name="tmax", attrs={"units": "degC"})
measures = format_standard_measures([daily.transpose("lat", "lon", "time").copy()])


def thresholds(year, radius):
    baseline = measures.isel(time=slice(365 * year, 365 * (year + 20)))
    compute_thresholds(baseline, [0.9, 0.95], rolling_window_size=radius).compute()


thresholds(0, 2)
started = time.process_time()
for year in range(20):
    thresholds(year, 2)
    thresholds(year, 7)
print(time.process_time() - started)
