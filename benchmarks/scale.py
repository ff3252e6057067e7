"""Measure the verdict's time and memory as the regions grow, and the estimate's time."""

import time
import tracemalloc

import numpy as np
import pandas as pd
import pyfixest
from common import header, row, timed

import heatwave_econ as he
from heatwave_econ.config.analysis import Inference
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import Catalogue, Feature
from heatwave_econ.core.levels import Levels
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.estimation_sample import respecified
from heatwave_econ.study.verdict.decide import verdict

GROUPS, MEASURES, YEARS = 32, 9, np.arange(2000, 2020)


def random_panel(n_regions):
    rng, ids = np.random.default_rng(0), pd.Index([f"r{i:05d}" for i in range(n_regions)])
    groups = [Feature.own(f"g{g}") for g in range(GROUPS)]
    catalogue = Catalogue(
        features=[g.changed(name=f"{g.name}m{m}") for g in groups for m in range(MEASURES)]
    )
    values = rng.standard_normal((GROUPS * MEASURES, n_regions, len(YEARS)), np.float32)
    keys = pd.MultiIndex.from_product([ids, YEARS], names=["region", "year"])
    outcome = pd.Series(values[0].ravel() / 10 + rng.normal(size=len(keys)), keys, name="value")
    centres = {
        "latitude": rng.uniform(25, 50, n_regions),
        "longitude": rng.uniform(0, 50, n_regions),
    }
    regions = pd.DataFrame({"region": ids, **centres})
    levels = Levels(catalogue, ids, YEARS, values)
    return he.build_panel(outcome, levels, regions, transform="change", lags=0)


def time_and_memory():
    """A significant effect is the slow case, since every group is then set against the winner."""
    header("Time and memory", "Regions", "CPU seconds", "Peak MB beyond the panel", "Its features")
    for n_regions in (3079, 30_000):
        panel = random_panel(n_regions)
        tracemalloc.start()
        started = time.process_time()
        assert verdict(panel, with_defaults(Inference, {})).significant
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        row(n_regions, seconds, peak // 10**6, 4 * np.prod(panel.levels.values.shape) // 10**6)


def against_pyfixest(panel):
    """Time the estimate of `bins` with its bands, beside one fit of the same regression."""
    header("The estimate's time", "Rows", "CPU seconds", "One pyfixest fit", "Ratio")
    panel = respecified(panel, panel.model.changed(response="bins"), panel.catalogue)
    rows, inference = specify(panel, panel.candidates), with_defaults(Inference, {})
    ours = timed(lambda: estimate(panel, None, inference), 5)
    plain = timed(lambda: pyfixest.feols(rows.formula, rows.data, {"CRV1": "year"}), 5)
    row(ours.result.n_obs, ours.cpu, plain.cpu, ours.cpu / plain.cpu)
