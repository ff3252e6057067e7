"""Check the main regression: cluster its errors in other ways, and add a lead as a placebo."""

from dataclasses import replace

import numpy as np

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.panel import Panel, free_name
from heatwave_econ.stats.effects import codes, count_parameters
from heatwave_econ.stats.variance import clustered_error
from heatwave_econ.study.design import parent_codes
from heatwave_econ.study.estimate.coefficients import recorded
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.assessment import BY_PARENT, BY_REGION, BY_YEAR, CLUSTERINGS
from heatwave_econ.study.results.estimate import Coefficients, LeadPlacebo, MainEstimate
from heatwave_econ.study.results.sizes import Contrast, Critical, Size

_PLACEBO = 8  # This numbers the stream of the seed.


def other_errors(
    panel: Panel, found: Coefficients, contrast: Contrast, fitted: Fit
) -> dict[str, Size]:
    """Give the contrast's effect under each of `CLUSTERINGS` that the data allow.

    The errors are fixest's. An interval takes Student's t on one less than the smallest number of
    clusters, and allows for the search as the main one does.
    """
    value = found.size(contrast.change).estimate
    if not np.isfinite(value):
        return {}
    change = np.array([*contrast.change.values()])
    influence = fitted.influence([*contrast.change]) @ change * fitted.residual
    region = panel.region[fitted.used]
    ways = {
        BY_REGION: codes(region),
        BY_PARENT: codes(parent_codes(panel.regions, region)),
        BY_YEAR: codes(fitted.places[1]),
    }
    sizes = {}
    for name, labels in CLUSTERINGS.items():
        clusters = [ways[label] for label in labels]
        if freedom := min(int(cluster.max()) for cluster in clusters):
            parameters = fitted.columns.shape[1] + count_parameters(fitted.effects, *clusters)
            error = clustered_error(influence, parameters, *clusters)
            if np.isfinite(error):
                sizes[name] = found.critical.changed(degrees_of_freedom=freedom).size(value, error)
    return sizes


def lead_placebo(panel: Panel, found: MainEstimate, settings: Inference) -> LeadPlacebo | None:
    """Add the next period's weather to the main regression, unless the data cannot identify it.

    That weather cannot have caused the outcome. Nothing was searched for it, so its interval has
    no allowance for a search.
    """
    panel = untrimmed(panel)
    main = specify(panel, found.names)
    leads = {name: free_name(f"{name}_lead", {*main.data}) for name in found.names}
    values = dict(zip(leads.values(), panel.level(found.names, -1).T, strict=True))
    fitted = fit(
        replace(
            main,
            data=main.data.assign(**values),
            terms=[*values],
            controls=[*main.controls, *main.terms],
            clusters={},
        )
    )
    critical = Critical(level=settings.level, degrees_of_freedom=fitted.degrees_of_freedom)
    terms = recorded(found.features, {n: [lead] for n, lead in leads.items()}, fitted, critical)
    size = terms.size(found.headline.change)
    if not np.isfinite(size.interval).all():
        return None
    joint_p = None
    if len(leads) > 1:
        rng = np.random.default_rng([settings.seed, _PLACEBO])
        joint_p = fitted.joint_p([*values], settings.sign_flips, rng)
    fails = size.excludes_zero or (joint_p is not None and joint_p <= settings.level)
    return LeadPlacebo(**size, joint_p=joint_p, fails=fails, n_obs=fitted.n_obs)
