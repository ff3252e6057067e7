"""Estimate how much: fit the declared regression on the group that leads or is named."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from heatwave_econ.config.analysis import Inference
from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.panel import Loss, Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.stats.effects import FixedEffects
from heatwave_econ.study.curve_axis import Axis
from heatwave_econ.study.design import terms_of, too_few_rows
from heatwave_econ.study.estimate.checks import other_errors
from heatwave_econ.study.estimate.coefficients import coefficients, rearranged, recorded
from heatwave_econ.study.estimate.curve import axis_of, response_curve
from heatwave_econ.study.estimate.equality import Slopes, equality
from heatwave_econ.study.estimate.fitting import ALONE, AVAILABLE, Fit, fit, named_effects
from heatwave_econ.study.estimate.headline import headline, headline_contrast
from heatwave_econ.study.estimate.specification import response_features, specify
from heatwave_econ.study.estimation_sample import untrimmed
from heatwave_econ.study.results.estimate import (
    AtValue,
    ByValue,
    Coefficients,
    Lagged,
    MainEstimate,
)
from heatwave_econ.study.results.sizes import Contrast, Critical
from heatwave_econ.study.results.verdict import Lead

_JOINT_TEST, _BAND = 5, 6  # These number the streams of the seed.
_NO_DAYS = 1e-3  # Rounding moves a season's number of days by less than this.


def estimate(panel: Panel, lead: Lead | None, settings: Inference) -> MainEstimate:
    """Fit the declared regression. If the model names a feature or a response, it needs no test.

    The test gives it only the feature that leads, and the price of the search for that.
    """
    panel, model = untrimmed(panel), panel.model
    is_searched = len(panel.candidates) > 1 and not model.response
    assert lead or not is_searched
    leading = lead.feature if lead and is_searched else panel.candidates[-1]
    fitted = _fit_response(panel, response_features(panel, leading))
    specification, names = fitted.specification, [*fitted.specification.lagged]
    _require_identified(panel, fitted, names)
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
    by = _by_value(panel, found, contrast, fitted, axis, settings)
    if by and specification.by:  # Each value's intervals have its own degrees of freedom.
        of_values = {
            column: part.terms[name]
            for name in names
            for column, part in zip(specification.by.slopes[name], by.parts.values(), strict=True)
        }
        found = found.changed(terms=found.terms | of_values)
    by_lag, cumulative = (
        _by_lag(found, contrast, fitted) if _has_declared_lags(panel) else ([], None)
    )
    stated, controls = [*specification.terms, *panel.roles.covariates], specification.controls
    unknown = compress(stated, np.isnan(fitted.estimates(stated)))
    return MainEstimate(
        **found,
        headline=headline(found, contrast),
        joint_p=of_flips.adjusted(
            fitted.joint_p(specification.terms, settings.sign_flips, for_test)
        ),
        curve=response_curve(found, axis, panel.time, for_band) if axis else None,
        by=by,
        by_lag=by_lag,
        cumulative=cumulative,
        not_identified={name: fitted.why_unknown(name) for name in unknown},
        clusters={
            way: len(np.unique(fitted.cluster(columns)))
            for way, columns in specification.clusters.items()
        },
        other_errors=other_errors(panel, found, contrast, fitted),
        with_forced=_with_forced(panel, found, fitted),
        formula=specification.formula,
        model=model,
        time=panel.time,
        effects=[*specification.effect_names.values()],
        weights=specification.weight,
        population=specification.population,
        lags=len(panel.roles.lags),
        weather_lags=specification.weather_lags,
        controls=dict(zip(controls, fitted.estimates(controls), strict=True)),
        n_obs=fitted.n_obs,
        n_regions=fitted.rows[REGION].nunique(),
        years=fitted.years.tolist(),
        attrition=_attrition(panel, fitted),
        within_r_squared=fitted.within_r_squared,
        searched=is_searched,
        test_rejects=lead.significant if lead else None,
        outcome=panel.outcome.name,
        unit="percent" if specification.is_poisson else panel.outcome.effect_unit,
        synthetic=panel.levels is not None and panel.levels.weather.synthetic,
    )


def _fit_response(panel: Panel, names: list[str]) -> Fit:
    """Fit a group. If no day falls in the bin that it omits, the commonest is the reference."""
    fitted = fit(specify(panel, names))
    is_bins = len(names) > 1 and panel.feature(names[0]).group.kind == "bins"
    if not (is_bins and fitted.n_obs and panel.knows_levels):
        return fitted
    # The bins add up to the season less the omitted one, so their sum varies only as that does.
    days = fitted.rows[names]
    total = days.sum(axis=1).to_numpy()[:, None]
    if not total.any() or np.abs(FixedEffects(fitted.effects).project(total)).max() > _NO_DAYS:
        return fitted
    return fit(specify(panel, days.columns.drop(days.mean().idxmax()).tolist()))


def _attrition(panel: Panel, fitted: Fit) -> list[Loss]:
    """A DataFrame's account begins as the fit's does, and what it lost is counted nowhere else."""
    is_of_frame = any(loss.step == AVAILABLE for loss in panel.attrition)
    return [*panel.attrition, *fitted.attrition[1:]] if is_of_frame else fitted.attrition


def _has_declared_lags(panel: Panel) -> bool:
    """Automatic lags only offset what the outcome's own lags hold, so they are no effects."""
    return panel.model.weather_lags not in ("auto", 0)


def _require_identified(panel: Panel, fitted: Fit, names: list[str]) -> None:
    """Refuse a model whose lags or effects leave nothing of the weather that is studied."""
    specification = fitted.specification
    if not fitted.n_obs:
        last = fitted.attrition[-1].step
        if last == ALONE:
            terms = terms_of(specification.effects, specification.data)
            raise too_few_rows(named_effects(specification, terms))
        if _has_declared_lags(panel) or specification.is_poisson:
            raise Unavailable(
                f"model: no row is left for the estimate. The last were lost at: {last}. Check "
                "weather_lags and family."
            )
        return
    studied = [panel.model.feature] if panel.model.feature else names
    if np.isfinite(fitted.estimates(studied)).any():
        return
    for name in studied:
        columns = specification.by.slopes[name] if specification.by else [name]
        if set(columns) <= set(fitted.absorbed) and fitted.rows[name].nunique() > 1:
            column = next(one for one in columns if fitted.rows[one].any())
            raise Unavailable(
                f"model: {fitted.why_unknown(column)} So it has no slope. Change model.effects, or "
                "study weather that varies within them."
            )


def _by_lag(found: Coefficients, contrast: Contrast, fitted: Fit) -> tuple[list[Lagged], Lagged]:
    """Give the effect of each lag, of which the first is the headline itself, and of their sum."""
    lagged, own = fitted.specification.lagged, {name: found.terms[name] for name in found.names}
    earlier = [
        _lagged(found, contrast, fitted, {name: [lagged[name][back]] for name in lagged})
        for back in range(1, fitted.specification.weather_lags + 1)
    ]
    first = Lagged(headline=headline(found, contrast), terms=own)
    return [first, *earlier], _lagged(found, contrast, fitted, lagged)


def _lagged(
    found: Coefficients, contrast: Contrast, fitted: Fit, columns: Mapping[str, list[str]]
) -> Lagged:
    """Give each feature the sum of the slopes of its `columns`, and value the headline so."""
    summed = recorded(found.features, columns, fitted, found.critical)
    return Lagged(headline=headline(summed, contrast), terms=summed.terms)


def _by_value(
    panel: Panel,
    found: Coefficients,
    contrast: Contrast,
    fitted: Fit,
    axis: Axis | None,
    settings: Inference,
) -> ByValue | None:
    """State the estimate for each value of `model.by`, and test that the values' are equal."""
    specification, rng = fitted.specification, np.random.default_rng([settings.seed, _BAND])
    if (by := specification.by) is None or panel.model.by is None:
        return None
    products = [*found.terms][len(found.names) : len(found.names) * (1 + len(found.exposures))]
    parts, compared = {}, []
    for k, label in enumerate(by.labels):
        slopes = {name: by.slopes[name][k] for name in found.names}
        has_value = specification.data[by.column].to_numpy() == k
        keys = specification.data.loc[has_value & fitted.used, [REGION, YEAR]]
        n_years = keys[YEAR].nunique()
        freedom = min(fitted.degrees_of_freedom_of([*slopes.values()]), max(n_years - 1, 0))
        critical = found.critical.changed(degrees_of_freedom=freedom)
        own = rearranged(
            found.changed(critical=critical, by_values=[]),
            slopes | {name: name for name in products},
        )
        curve = cumulative = None
        if axis and (own_axis := axis_of(panel.where(has_value), own)):
            curve = response_curve(
                own, replace(own_axis, reference=axis.reference), panel.time, rng
            )
        if _has_declared_lags(panel):
            lags = {n: [by.slopes[c][k] for c in cs] for n, cs in specification.lagged.items()}
            cumulative = _lagged(own, contrast, fitted, lags)
        parts[label] = AtValue(
            **own,
            headline=headline(own, contrast),
            curve=curve,
            cumulative=cumulative,
            share=len(keys) / max(fitted.n_obs, 1),
            n_obs=len(keys),
            n_regions=keys[REGION].nunique(),
        )
        compared.append(Slopes(fitted, [*slopes.values()], n_years))
    change = np.array([contrast.change.get(name, 0.0) for name in found.names])
    tested = equality(compared, change, settings.level, settings)
    return ByValue(**tested, name=panel.model.by, parts=parts)


def _with_forced(panel: Panel, found: Coefficients, fitted: Fit) -> Coefficients | None:
    """Join the forced features of temperature to the group. Nothing scales their effects."""
    forced = [
        feature
        for feature in map(panel.feature, panel.roles.controls)
        if feature.name not in found.names and feature.group.variable != "rain"
    ]
    if not forced:
        return None
    names = [feature.name for feature in forced]
    joint = recorded(
        [*found.features, *forced], {n: [n] for n in [*found.terms, *names]}, fitted, found.critical
    )
    own, *others = np.reshape([*found.terms], (-1, len(found.names))).tolist()
    sources: dict[str, str | None] = {name: name for name in [*own, *names]}
    for k, block in enumerate(others):
        suffix, is_exposure = block[0].removeprefix(own[0]), k < len(found.exposures)
        sources |= {name: name for name in block}
        sources |= {name + suffix: None if is_exposure else name for name in names}
    return rearranged(joint, sources).changed(exposures=found.exposures, by_values=found.by_values)
