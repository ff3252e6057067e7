"""Record a fit's terms with their covariances, as every size is computed from them."""

from collections.abc import Mapping, Sequence

import numpy as np

from heatwave_econ.core.features import Feature
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import YEAR
from heatwave_econ.stats.variance import root_of
from heatwave_econ.study.estimate.fitting import Fit
from heatwave_econ.study.results.estimate import Coefficients
from heatwave_econ.study.results.sizes import Critical, Term


def coefficients(
    panel: Panel, features: list[str], fitted: Fit, critical: Critical
) -> Coefficients:
    """Record the terms of a fit of `specify(panel, features)`."""
    specification = fitted.specification
    stated = {name: [name] for name in specification.stated}
    return recorded(list(map(panel.feature, features)), stated, fitted, critical).changed(
        exposures=specification.exposures,
        by_values=specification.by.labels if specification.by else [],
    )


def recorded(
    features: list[Feature], sums: Mapping[str, Sequence[str]], fitted: Fit, critical: Critical
) -> Coefficients:
    """Record terms, each of which is a sum of the fit's coefficients."""
    ways = fitted.specification.clusters.values()
    covariance, by_year = fitted.covariance(sums), fitted.clustered(sums, YEAR)
    clustered = fitted.clustered(sums, *ways) if ways else np.full_like(covariance, np.nan)
    terms = {
        name: Term(
            **critical.size(value, np.sqrt(covariance[k, k])),
            std_error_by_year=np.sqrt(by_year[k, k]),
            std_error_clustered=root_of(clustered[k, k]),
        )
        for k, (name, value) in enumerate(zip(sums, fitted.estimates(sums), strict=True))
    }
    return Coefficients(
        features=features,
        terms=terms,
        covariance=covariance.tolist(),
        critical=critical,
        clustered_covariance=clustered.tolist() if ways else None,
    )


def rearranged(found: Coefficients, sources: Mapping[str, str | None]) -> Coefficients:
    """Give each name its source's term, with intervals by `found.critical`, or else zero."""
    names, zero = [*found.terms], Term(**found.critical.size(0, 0), std_error_by_year=0)
    order = [len(names) if source is None else names.index(source) for source in sources.values()]

    def picked(covariance: list[list[float]]) -> list[list[float]]:
        return np.pad(covariance, (0, 1))[np.ix_(order, order)].tolist()

    def restated(term: Term) -> Term:
        return term.changed(**found.critical.size(term.estimate, term.std_error))

    return found.changed(
        terms={name: restated(found.terms[old]) if old else zero for name, old in sources.items()},
        covariance=picked(found.covariance),
        clustered_covariance=found.clustered_covariance and picked(found.clustered_covariance),
    )
