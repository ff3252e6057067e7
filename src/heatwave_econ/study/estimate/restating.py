"""State the main estimate's headline again from another fit: of other rows, or another model."""

import math

from heatwave_econ.core.panel import Panel
from heatwave_econ.study.estimate.coefficients import coefficients
from heatwave_econ.study.estimate.fitting import Fit
from heatwave_econ.study.estimate.headline import headline
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.restated import Restated


def restated(main: MainEstimate, panel: Panel, fitted: Fit) -> Restated:
    """Value the same change in the weather at the same exposures, allowing for the same search.

    `fitted` holds the main estimate's features. An exposure that only it has stays at its mean.
    """
    critical = main.critical.changed(degrees_of_freedom=fitted.degrees_of_freedom)
    found = coefficients(panel, main.names, fitted, critical)
    if not is_comparable(main, fitted):
        unknown = main.headline.changed(
            **critical.size(math.nan, math.nan), std_error_clustered=math.nan, by_exposure={}
        )
        return Restated(**found, headline=unknown, n_obs=fitted.n_obs)

    shared = {name: one for name, one in main.exposures.items() if name in found.exposures}
    return Restated(**found, headline=headline(found, main.headline, shared), n_obs=fitted.n_obs)


def is_comparable(main: MainEstimate, fitted: Fit) -> bool:
    """Tell whether the fit's coefficients mean what the main estimate's do.

    A feature that varies, and yet is dropped as collinear, becomes part of the reference against
    which the others are measured. A bin that no day falls in does no such harm.
    """
    return not any(
        math.isfinite(main.terms[name].estimate)
        and math.isnan(fitted.estimates([name]).item())
        and fitted.rows[name].nunique() > 1
        for name in main.names
    )
