"""Estimate how much: fit the declared regression on the group that leads or is named."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.study.estimate.curve import axis_of, response_curve
from heatwave_econ.study.estimate.fitting import Fit, fit
from heatwave_econ.study.estimate.headline import headline, headline_contrast
from heatwave_econ.study.estimate.specification import response_features, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.estimate import Coefficients, Critical, MainEstimate, Term
from heatwave_econ.study.results.verdict import Lead

_JOINT_TEST, _BAND = 5, 6  # These number the streams of the seed.


def estimate(panel: Panel, lead: Lead | None, settings: Inference) -> MainEstimate:
    """Fit the declared regression. If the model names a feature or a response, it needs no test.

    The test gives it only the feature that leads, and the price of the search for that.
    """
    panel, model = untrimmed(panel), panel.model
    is_searched = len(panel.candidates) > 1 and not model.response
    assert lead or not is_searched
    leading = lead.feature if lead and is_searched else panel.candidates[-1]
    names = response_features(panel, leading)
    fitted = fit(specify(panel, names))
    specification = fitted.specification
    critical = Critical(level=settings.level, degrees_of_freedom=fitted.degrees_of_freedom)
    # Flips do not pay for uneven years through their degrees of freedom, as intervals do.
    of_flips = critical.changed(degrees_of_freedom=len(fitted.years) - 1)
    if lead and is_searched:
        critical, of_flips = critical.reaching(lead.critical), of_flips.reaching(lead.critical)
    found = coefficients(panel, names, fitted, critical)
    axis = axis_of(panel, found)
    for_test, for_band = (np.random.default_rng([settings.seed, k]) for k in (_JOINT_TEST, _BAND))
    contrast = headline_contrast(
        found, leading if leading in names and not model.response else None, fitted, axis
    )
    return MainEstimate(
        **found,
        headline=headline(found, contrast),
        joint_p=of_flips.adjusted(
            fitted.joint_p(specification.terms, settings.sign_flips, for_test)
        ),
        curve=response_curve(found, axis, for_band) if axis else None,
        with_forced=_with_forced(panel, found, fitted),
        formula=specification.formula,
        model=model,
        weights=specification.weight,
        lags=len(panel.roles.lags),
        weather_lags=specification.weather_lags,
        controls=fitted.coefficients[specification.controls].to_dict(),
        n_obs=fitted.n_obs,
        n_regions=fitted.rows[REGION].nunique(),
        years=fitted.years.tolist(),
        attrition=fitted.attrition,
        within_r_squared=fitted.within_r_squared,
        searched=is_searched,
        test_rejects=lead.significant if lead else None,
        outcome=panel.outcome.name,
        unit=panel.outcome.effect_unit,
        synthetic=panel.levels is not None and panel.levels.weather.synthetic,
    )


def coefficients(
    panel: Panel, features: list[str], fitted: Fit, critical: Critical
) -> Coefficients:
    """Record the terms of a fit of `specify(panel, features)`, with their covariance."""
    terms, covariance = _terms(fitted.specification.terms, fitted, critical)
    return Coefficients(
        features=list(map(panel.feature, features)),
        exposures=fitted.specification.exposures,
        terms=terms,
        covariance=covariance.tolist(),
        critical=critical,
    )


def _with_forced(panel: Panel, found: Coefficients, fitted: Fit) -> Coefficients | None:
    """Join the forced features of temperature to the group. No exposure scales their effects."""
    forced = [
        feature
        for feature in map(panel.feature, panel.roles.controls)
        if feature.name not in found.names and feature.group.variable != "rain"
    ]
    if not forced:
        return None
    names = [feature.name for feature in forced]
    terms, covariance = _terms([*found.terms, *names], fitted, found.critical)
    zero = Term(**found.critical.size(0, 0), std_error_by_year=0)
    own = np.reshape([*found.terms], (-1, len(found.names))).tolist()
    order = [*own[0], *names]
    for products, exposure in zip(own[1:], found.exposures.values(), strict=True):
        order += [*products, *(f"{name}:{exposure.column}" for name in names)]
    whole = pd.DataFrame(covariance, [*terms], [*terms]).reindex(order, fill_value=0)
    return found.changed(
        features=[*found.features, *forced],
        terms={name: terms.get(name, zero) for name in order},
        covariance=whole.reindex(columns=order, fill_value=0).to_numpy().tolist(),
    )


def _terms(names: list[str], fitted: Fit, critical: Critical) -> tuple[dict[str, Term], np.ndarray]:
    covariance = fitted.covariance(names)
    errors = np.sqrt([np.diag(covariance), np.diag(fitted.clustered(names, YEAR))])
    terms = {
        name: Term(**critical.size(fitted.coefficients[name], error), std_error_by_year=plain)
        for name, error, plain in zip(names, *errors, strict=True)
    }
    return terms, covariance
