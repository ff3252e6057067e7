"""Time the estimate with its bands on 100,000 rows, beside one pyfixest fit of its formula."""

import subprocess
import sys

import numpy as np
import pandas as pd
from common import header, row, timed
from pyfixest import feols

import heatwave_econ as he
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.study.estimate.specification import specify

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


def invented():
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([range(REGIONS), YEARS], names=["region", "year"])
    catalogue = measures_with(indices=INDICES).catalogue
    names = [name for index in INDICES for name in catalogue.named(index)]
    heat = pd.DataFrame(rng.gamma(9, 3, (len(keys), len(names))), keys, names)
    value = np.exp(rng.normal(0, 0.1, len(keys)) - heat["dd_over_29"] / 200)
    return value.rename("value"), heat


def import_seconds():
    script = (
        "import time, heatwave_econ.study.assess; start = time.process_time(); "
        "from pyfixest import feols; print(time.process_time() - start)"
    )
    return float(subprocess.check_output([sys.executable, "-c", script]))


def main(_=None):
    header("The estimate, CPU seconds", "Design", "Rows", "pyfixest", "he.estimate", "Ratio")
    value, heat = invented()
    for label, (response, settings) in DESIGNS.items():
        panel = he.build_panel(value, heat, indices=INDICES, response=response, **settings)
        ours = timed(lambda panel=panel: he.estimate(panel), 5)
        found = ours.result
        data = specify(panel, found.names).data
        theirs = timed(lambda f=found.formula, d=data: feols(f, d, {"CRV1": "year"}), 5)
        np.testing.assert_allclose(found.coefficients, theirs.result.coef()[found.names], atol=1e-7)
        row(label, f"{found.n_obs:,}", theirs.cpu, ours.cpu, ours.cpu / theirs.cpu)
    print(f"\nImporting pyfixest adds {import_seconds():.2f} s to the job.")


if __name__ == "__main__":
    main()
