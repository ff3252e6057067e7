"""Run two tests to set beside the verdict: the published procedure, and the first release's."""

import numpy as np

from heatwave_econ.stats.resampling import p_value, random_signs, sums_by
from heatwave_econ.study.candidates import find_candidates, strongest
from heatwave_econ.study.design import build_design, partial_out
from heatwave_econ.study.regression import least_squares
from heatwave_econ.study.results.assessment import BY_REGION, BY_YEAR


def yardsticks(panel, selection, flips, rng):
    """Return the selected feature's p-values: clustered by region, by year, and when selection is
    repeated under flips of whole years with equal weights."""
    found = find_candidates(build_design(panel), selection)
    lead, values, moments = found.n_leading, found.values, found.moments
    residual = partial_out(values[:, 0], values[:, 1:lead])
    by_year = sums_by(found.design.clusters[BY_YEAR], residual, values)
    on_lags = np.linalg.solve(moments[1:lead, 1:lead], moments[1:lead, lead:])
    scores = by_year[:, lead:] - by_year[:, 1:lead] @ on_lags

    sums = np.vstack([np.ones(len(scores)), random_signs(rng, flips, len(scores))]) @ scores
    products = np.repeat(moments[None, :lead], len(sums), axis=0)
    products[:, 0, lead:] += sums - sums[0]
    winners = strongest(found.first_entries(products, np.diag(moments), selection.alpha)[1])
    t = (abs(sums) / np.linalg.norm(scores, axis=0))[np.arange(len(sums)), winners]
    fit = least_squares(found.design, [found.features[winners[0]]])
    return [*(fit.test(by, level=0.05)["p"] for by in (BY_REGION, BY_YEAR)), p_value(t[0], t[1:])]
