"""Time warming under 21 climate models and three levels, beside one model at one level.

The patterns are invented. Each rises to the north, and a seasonal one is larger in winter.
"""

import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
import yaml
from common import header, row, timed
from pipeline import run

from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import merged
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps
from heatwave_econ.measures.shares import stored_shares
from heatwave_econ.sections.warming.ensemble import open_ensemble
from heatwave_econ.sections.warming.measure import measure_warming
from heatwave_econ.sections.warming.warmed import observed_rows
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather

SIZES = (1, [2.0]), (21, [1.0, 2.0, 3.0])
"""Each has its number of models, and its levels of global warming."""
PATTERNS = {"for the year": False, "by month": True}
BINS = {"bins": {"kind": "bins", "edges": list(range(-10, 31, 5))}}
FEATURES = {
    "A heatwave measure": (measures_with(), [PAPER_FEATURE]),
    "Yearly bins": (measures_with(heatwaves=None, indices=BINS), ["bins"]),
    "Monthly bins": (measures_with(heatwaves=None, indices=BINS, time="month"), ["bins"]),
}


def write_patterns(path, n_models, *, is_seasonal=False):
    rng = np.random.default_rng(0)
    axes = {
        "model": [f"model{k}" for k in range(n_models)],
        "lat": np.arange(-89.5, 90),
        "lon": np.arange(0.5, 360),
    }
    values = rng.uniform(0.8, 1.2, (n_models, 1, 1)) * (1 + abs(axes["lat"][:, None]) / 100)
    pattern = xr.DataArray(values + rng.normal(0, 0.02, (n_models, 180, 360)), axes).astype("f4")
    if is_seasonal:
        months = np.arange(1, 13)
        pattern = pattern * xr.DataArray(
            1 + np.cos(months / 1.91, dtype="f4") / 5, {"month": months}
        )
    pattern.rename("pattern").assign_attrs(units="K K-1").to_netcdf(path)
    return path


def compare(label, pattern, work):
    """`work(file of patterns, levels)` returns its timing."""
    with tempfile.TemporaryDirectory() as folder:
        one, many = (
            work(write_patterns(Path(folder, f"{n}.nc"), n, is_seasonal=PATTERNS[pattern]), levels)
            for n, levels in SIZES
        )
    row(label, pattern, one.cpu, many.cpu, f"{many.cpu / one.cpu:.1f}×")


def through_snakemake(study):
    """Run both of the section's jobs on the study's own estimate, in a copy of its folder."""
    config = yaml.safe_load((study.folder / "config.yaml").read_text())
    with tempfile.TemporaryDirectory() as folder:
        for path in study.folder.iterdir():
            if path.name in ("data", "results"):
                shutil.copytree(path, Path(folder, path.name))
            elif path.name not in ("config.yaml", ".snakemake"):
                Path(folder, path.name).symlink_to(path)

        def work(patterns, levels):
            dataset = {study.name: {"warming": str(patterns)}}
            changed = merged(config, {"datasets": dataset, "warming": {"degrees": levels}})
            return run(folder, changed, f"results/{study.name}/warming.json", cores=1)

        run(folder, config, f"results/{study.name}/warming.json", cores=1)
        for pattern in PATTERNS:
            compare("The study, through Snakemake", pattern, work)


def measuring_alone(study):
    overlaps, regions = read_overlaps(study.file("overlaps")), study.results.regions
    with open_store(study.file("daily")) as store:
        shares, observed = stored_shares(overlaps, store), observed_rows(study.results)

        def work(weather, patterns, levels):
            ensemble = open_ensemble([patterns], weather.variables)
            return timed(
                lambda: measure_warming(replace(weather), levels, ensemble, overlaps, regions)
            )

        for label, (measures, groups) in FEATURES.items():
            names = [name for group in groups for name in measures.catalogue.named(group)]
            weather = WarmerWeather(store, shares, measures, names, observed, "cell", 1)
            replace(weather, shares=shares[:1]).even(1)  # This loads the kernels.
            for pattern in PATTERNS:
                compare(f"{label}, measuring alone", pattern, partial(work, weather))


def main(study):
    header("Warming, CPU seconds", "Work", "Patterns", "One scenario", "21 models × 3", "Ratio")
    through_snakemake(study)
    measuring_alone(study)
