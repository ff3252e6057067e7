"""Time the estimate, its band and the test beside pyfixest, on invented panels."""

from functools import partial

import numpy as np
import pandas as pd
from common import header, row, timed
from pyfixest import feols

import heatwave_econ as he
from heatwave_econ.config.analysis import Inference
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.time import Time
from heatwave_econ.study.estimate.declared import estimate
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.verdict.decide import find_lead

REGIONS, YEARS = 2000, range(1970, 2020)
EDGES = list(range(15, 37, 3))
INDICES = {
    "bins": {"kind": "bins", "variable": "tmax", "edges": EDGES},
    "dd": {"kind": "degree_days", "edges": [10, 29]},
}
DESIGNS = {
    "Eight bins, log": ("bins", {"transform": "log", "lags": 0}),
    "Two ranges of degree days, log": ("dd", {"transform": "log", "lags": 0}),
    "Eight bins, growth with two lags": ("bins", {}),
}
DRAWS, COUNTIES, STATES, SHARE_KNOWN = 999, 3100, 49, 0.62


def region_years():
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(REGIONS), YEARS], names=["region", "year"])
    catalogue = measures_with(indices=INDICES).catalogue
    names = [name for index in INDICES for name in catalogue.named(index)]
    heat = pd.DataFrame(rng.gamma(9, 3, (len(keys), len(names))), keys, names)
    value = np.exp(rng.normal(0, 0.1, len(keys)) - heat["dd_over_29"] / 200)
    return value.rename("value"), heat


def county_months():
    """Invent a panel of the size and design of Burke and others' (2018), with bins of days."""
    rng, ids = np.random.default_rng(0), pd.Index([f"r{i:05d}" for i in range(COUNTIES)])
    keys = Time.MONTH.key_table(ids, Time.MONTH.periods(1968, 2004))
    indices = {"bins": INDICES["bins"]}
    names = [*measures_with(indices=indices).catalogue.named("bins"), "rain"]
    heat = keys.assign(**{name: rng.random(len(keys), np.float32) for name in names})
    outcome = keys.assign(
        value=0.1 * heat[names[-2]] + rng.normal(size=len(keys)),
        population=rng.lognormal(10, 1, COUNTIES).repeat(len(keys) // COUNTIES),
    )
    regions = pd.DataFrame({"region": ids, "parent": np.arange(COUNTIES) % STATES})
    regions[["latitude", "longitude"]] = rng.uniform([25, -120], [48, -70], (COUNTIES, 2))
    return he.build_panel(
        outcome[(rng.random(len(keys) // 12) < SHARE_KNOWN).repeat(12)],
        heat,
        regions,
        time="month",
        indices=indices,
        transform="level",
        lags=0,
        response="bins",
        controls=["rain"],
        effects=["region*month", "parent*year"],
        weights="population",
    )


def against_refits():
    """Time one refit, with the cheapest errors and nothing kept, and scale it up to the draws."""
    panel, inference = county_months(), with_defaults(Inference, {"sign_flips": DRAWS})
    band = timed(lambda: estimate(panel, None, inference))
    test = timed(lambda: find_lead(panel, inference))
    found, rows = band.result, specify(panel, band.result.names)
    assert found.curve
    refit = partial(feols, found.formula, rows.data, "iid", weights=rows.weight, copy_data=False)
    theirs = timed(lambda: refit(lean=True).coef(), 2)
    np.testing.assert_allclose(found.coefficients, theirs.result[found.names], atol=1e-6)
    title = f"{DRAWS} draws on {len(panel):,} county-months, CPU seconds"
    header(title, "Work", "Ours", "One pyfixest refit", f"Ratio to {DRAWS} refits")
    for label, ours in {"The estimate with its curve's band": band, "The test": test}.items():
        row(label, ours.cpu, theirs.cpu, f"{DRAWS * theirs.cpu / ours.cpu:,.0f}×")


def against_one_fit():
    header("The estimate, CPU seconds", "Design", "Rows", "pyfixest", "he.estimate", "Ratio")
    value, heat = region_years()
    for label, (response, settings) in DESIGNS.items():
        panel = he.build_panel(value, heat, indices=INDICES, response=response, **settings)
        ours = timed(lambda panel=panel: he.estimate(panel), 5)
        found = ours.result
        data = specify(panel, found.names).data
        theirs = timed(lambda f=found.formula, d=data: feols(f, d, {"CRV1": "year"}), 5)
        np.testing.assert_allclose(found.coefficients, theirs.result.coef()[found.names], atol=1e-7)
        row(label, f"{found.n_obs:,}", theirs.cpu, ours.cpu, ours.cpu / theirs.cpu)


def main(_):
    against_one_fit()
    against_refits()
