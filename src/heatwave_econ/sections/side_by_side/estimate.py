"""Summarise one run to set beside others: a robustness variant, or another dataset."""

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.errors import InputError, Unavailable
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.scope import Scope
from heatwave_econ.sections.side_by_side.result import Attempt, RunSummary
from heatwave_econ.study.candidates import find_candidates, strongest
from heatwave_econ.study.design import build_design
from heatwave_econ.study.estimation_sample import build_panel
from heatwave_econ.study.load import Study
from heatwave_econ.study.reported import regression_if_possible, reported_regression
from heatwave_econ.study.verdict.decide import verdict


def estimate_run(
    study: Study, scope: Scope, model: Model, selection: Selection, inference: Inference, name: str
) -> Attempt:
    """Build and estimate one run's panel, or record why its dataset cannot give one.

    `study` has this run's regions, outcome and features, and the main run's summary. Any other
    fault in the input is raised with the run's `name`.
    """
    try:
        panel = build_panel(
            study.history, study.levels, study.regions, scope, model, study.covariates
        )
        main_feature = study.summary.regression.feature
        return Attempt(brief=summarise_run(panel, main_feature, selection, inference))
    except Unavailable as error:
        return Attempt(reason=str(error))
    except InputError as error:
        raise InputError(f"Cannot run {name}: {error}") from error


def summarise_run(
    panel: Panel, main_feature: str, selection: Selection, inference: Inference
) -> RunSummary:
    """Winners are the first entries, so no path or fit is needed."""
    assert panel.levels is not None
    candidates = find_candidates(build_design(panel), selection)
    by_group, feature = (
        panel.feature(candidates.features[strongest(candidates.first_entry(alpha)[1])])
        for alpha in (0.0, selection.alpha)
    )
    fit, search = reported_regression(panel, feature.name), verdict(panel, inference)
    named = [by_group.name, feature.name, search.feature, *panel.roles.controls]
    return RunSummary(
        synthetic=panel.levels.weather.synthetic,
        outcome=panel.outcome,
        naming=panel.regions.naming,
        release=panel.outcome.release,
        n_obs=len(panel),
        definition=by_group.group.name,
        feature=feature.name,
        coefficient=fit.coefficient,
        std_error=fit.std_error,
        interval=fit.interval,
        search_adjusted_p=search.p,
        search_adjusted_interval=search.interval,
        search=search,
        main_feature=regression_if_possible(panel, main_feature),
        paper_feature=regression_if_possible(panel),
        controls=panel.roles.controls,
        meanings={name: panel.feature(name) for name in named},
    )
