"""Time the verdict, the published procedure and its checks on an invented panel of county-months.

    python benchmarks/scale_monthly.py REGIONS FEATURES

With one feature it is named, and rain is forced in. With more they are searched, nine to a group.
The panel has 37 years, 62% of its cells, region-by-month and parent-by-year effects and weights.
"""

import resource
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from common import header, row, timed

import heatwave_econ as he
from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.config.load import with_defaults
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.time import Time
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.procedure import follow_procedure
from heatwave_econ.study.verdict.decide import verdict

PERIODS, PARENTS, SHARE_KNOWN, GROUP = Time.MONTH.periods(1968, 2004), 49, 0.62, 9


def invented(n_regions, n_features):
    rng, ids = np.random.default_rng(0), pd.Index([f"r{i:05d}" for i in range(n_regions)])
    keys, names = Time.MONTH.key_table(ids, PERIODS), [f"heat{k}" for k in range(n_features)]
    heat = {name: rng.standard_normal(len(keys), np.float32) for name in [*names, "rain"]}
    outcome = keys.assign(
        value=0.1 * heat["heat0"] + rng.normal(size=len(keys)),
        population=rng.lognormal(10, 1, n_regions).repeat(len(PERIODS)),
    )
    is_known = (rng.random(len(keys) // 12) < SHARE_KNOWN).repeat(12)
    regions = pd.DataFrame({"region": ids, "parent": np.arange(n_regions) % PARENTS})
    regions[["latitude", "longitude"]] = rng.uniform([25, -120], [48, -70], (n_regions, 2))
    panel = he.build_panel(
        outcome[is_known],
        pd.concat([keys, pd.DataFrame(heat)], axis=1),
        regions,
        time="month",
        transform="level",
        lags=0,
        feature="heat0" if n_features == 1 else None,
        controls=["rain"],
        effects=["region*month", "parent*year"],
        weights="population",
    )
    features = panel.catalogue.features
    grouped = [f.changed(group=features[k - k % GROUP].group) for k, f in enumerate(features[:-1])]
    return replace(panel, catalogue=Catalogue(features=[*grouped, features[-1]]))


def main(n_regions, n_features):
    panel = invented(n_regions, n_features)
    inference, selection = with_defaults(Inference, {}), with_defaults(Selection, {})
    reached = timed(lambda: verdict(panel, inference))
    procedure = timed(
        lambda: follow_procedure(find_candidates(build_design(panel), selection), selection)
    )
    checks = timed(lambda: assess(panel, selection, inference, reached.result))
    header("CPU seconds", "Rows", "Features", "Verdict", "Procedure", "Checks", "Peak MB")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    row(f"{len(panel):,}", n_features, reached.cpu, procedure.cpu, checks.cpu, f"{peak:,}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
