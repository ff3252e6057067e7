"""Summarise one run to set beside others: a robustness variant, or another dataset."""

import math

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.scope import Scope
from heatwave_econ.report.words import unit_of_effects
from heatwave_econ.sections.side_by_side.result import Attempt, RunSummary
from heatwave_econ.study.candidates import find_candidates, strongest
from heatwave_econ.study.design import build_design
from heatwave_econ.study.estimate.fitting import fit
from heatwave_econ.study.estimate.restating import restated
from heatwave_econ.study.estimate.specification import specify
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.load import Study
from heatwave_econ.study.reported import regression_if_possible, reported_regression
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.restated import Restated
from heatwave_econ.study.results.verdict import Significance, Verdict
from heatwave_econ.study.verdict.decide import decide, find_significance


def estimate_run(
    study: Study, scope: Scope, model: Model, selection: Selection, inference: Inference, name: str
) -> Attempt:
    """Build and estimate one run's panel, or record why its dataset cannot give one.

    `study` has this run's regions, outcome and features, and the main run's summary. A variant's
    has the main run's estimate too, and its inference if their tests are the same. Any other fault
    in the input is raised with the run's `name`.
    """
    try:
        panel = build_panel(
            study.history, study.levels, study.regions, scope, model, study.covariates
        )
        main = study.estimate if study.has("estimate") else None
        main_feature = study.summary.regression.feature
        reached = study.verdict if study.has("inference") else None
        return Attempt(
            brief=summarise_run(panel, main_feature, selection, inference, main, reached)
        )
    except Unavailable as error:
        return Attempt(reason=str(error))
    except InputError as error:
        raise InputError(f"Cannot run {name}: {error}") from error


def summarise_run(
    panel: Panel,
    main_feature: str,
    selection: Selection,
    inference: Inference,
    main: MainEstimate | None = None,
    reached: Verdict | None = None,
) -> RunSummary:
    """Estimate what `main` does or, without it, the effect of the run's own leading feature.

    `reached` is the verdict that came with `main`, if this panel's would be no other.
    The published procedure's winners are the first entries, so no path or fit is needed.
    """
    assert panel.levels is not None
    candidates = find_candidates(build_design(panel), selection)
    by_group, feature = (
        panel.feature(candidates.features[strongest(candidates.first_entry(alpha)[1])])
        for alpha in (0.0, selection.alpha)
    )
    published = reported_regression(panel, feature.name)
    size: Restated | None
    if main is None or reached:
        reached, own = (reached, main) if reached and main else decide(panel, inference)
        search = Significance(**reached)
        size, reason = Restated(**{key: own[key] for key in Restated.model_fields}), ""
    else:
        search = find_significance(panel, inference)
        size, reason = _same_estimate(panel, main)
    named = [by_group.name, feature.name, search.feature, *panel.roles.controls]
    return RunSummary(
        synthetic=panel.levels.weather.synthetic,
        is_weather_by_region=panel.levels.weather.cell_degrees is None,
        outcome=panel.outcome,
        effect_unit=unit_of_effects(panel.outcome, panel.model.family),
        time=panel.time,
        naming=panel.regions.naming,
        release=panel.outcome.release,
        n_obs=len(panel),
        definition=by_group.group.name,
        feature=feature.name,
        coefficient=published.coefficient,
        std_error=published.std_error,
        interval=published.interval,
        estimate=size,
        why_no_estimate=reason,
        search_adjusted_p=search.p,
        search_adjusted_interval=size.headline.interval if size else (-math.inf, math.inf),
        search=search,
        main_feature=regression_if_possible(panel, main_feature),
        paper_feature=regression_if_possible(panel),
        controls=panel.roles.controls,
        meanings={name: panel.feature(name) for name in named},
    )


def _same_estimate(panel: Panel, main: MainEstimate) -> tuple[Restated | None, str]:
    """Fit the main estimate's features under this panel's model, or say why that cannot be done.

    A feature must have the same meaning too: other edges give a bin's name to other days.
    """
    if panel.time is not main.time:
        return None, f"has {panel.time.plural} for rows"
    if any(panel.catalogue.by_name.get(feature.name) != feature for feature in main.features):
        return None, "does not measure the same weather"
    if not (fitted := fit(specify(panel, main.names))).n_obs:
        return None, "leaves no rows to estimate from"
    found = restated(main, panel, fitted)
    if math.isnan(found.headline.estimate):
        return None, "cannot tell that weather from its controls and fixed effects"
    return found, ""
