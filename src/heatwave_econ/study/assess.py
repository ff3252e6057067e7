"""Compute everything in inference.json. Each part has its own stream of the seed."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.features import PAPER_FEATURE
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION
from heatwave_econ.study.candidates import find_candidates, strongest
from heatwave_econ.study.checks.other_models import leads_and_lags, other_models
from heatwave_econ.study.checks.placebo import placebo_test
from heatwave_econ.study.checks.response import response_curves
from heatwave_econ.study.checks.stability import resampled_winners, winners_without_each_year
from heatwave_econ.study.checks.standard_errors import every_error
from heatwave_econ.study.design import Design, build_design
from heatwave_econ.study.regression import least_squares
from heatwave_econ.study.results.assessment import (
    BY_PARENT,
    BY_REGION,
    BY_YEAR,
    Alternative,
    Assessment,
    Errors,
)
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.verdict.decide import verdict

_STREAMS = {"bootstrap": 1, BY_PARENT: 2, BY_YEAR: 3, "placebo": 4}


def assess(
    panel: Panel, selection: Selection, settings: Inference, search: Verdict | None = None
) -> Assessment:
    """Check the published answer. `search` is the verdict, if it was already reached."""
    assert panel.levels is not None
    search = search or verdict(panel, settings)
    design, alpha = build_design(panel), selection.alpha
    candidates = find_candidates(design, selection)
    feature = candidates.features[strongest(candidates.first_entry(alpha)[1])]

    def stream(name: str) -> np.random.Generator:
        return np.random.default_rng([settings.seed, _STREAMS[name]])

    def design_with(name: str) -> Design:
        """Counts are linearised around each regression's own fit."""
        return build_design(panel, [name]) if panel.model.family == "poisson" else design

    errors = {
        name: Errors(
            feature=name,
            tests=every_error(design_with(name), name, settings, stream("bootstrap")),
            max_t_p=search.max_t_p.get(name),
        )
        for name in dict.fromkeys([feature, PAPER_FEATURE])
        if name in design.features
    }
    left_out = _left_out(panel)
    is_searched = len(candidates.features) > 1 and "stability" not in left_out
    placebo = None
    if "placebo" not in left_out:
        placebo = placebo_test(candidates, alpha, settings.placebos, stream("placebo"))
    stability = {
        by: resampled_winners(candidates, by, alpha, settings.resamples, stream(by))
        for by in (BY_PARENT, BY_YEAR)
        if is_searched and by in design.clusters
    }
    if (lags := leads_and_lags(panel, feature, settings.level)) is None:
        left_out["leads_and_lags"] = "The rows are too few to tell leads and lags apart."
    if panel.regions.latitude is None:
        left_out["conley"] = "Conley errors need the regions' centres, which are not known."
    frequency = pd.DataFrame([shares.definitions for shares in stability.values()]).mean()
    return Assessment(
        **errors[feature],
        synthetic=panel.levels.weather.synthetic,
        level=settings.level,
        search=search,
        paper_feature=errors.get(PAPER_FEATURE),
        selection_frequency=frequency.sort_values(ascending=False, kind="stable").to_dict(),
        stability=stability,
        winner_without_year=winners_without_each_year(candidates) if is_searched else {},
        every_definition={
            name: _alternative(design_with(name), name, search.max_t_p.get(name), settings.level)
            for name in design.features_like(feature)
        },
        other_models=other_models(panel, feature, settings.level),
        leads_and_lags=lags,
        response_curves=response_curves(panel, settings),
        placebo=placebo,
        left_out=left_out,
    )


def _left_out(panel: Panel) -> dict[str, str]:
    """Name the checks that have no meaning for this model, each with its reason."""
    if panel.model.response:
        named = "the features were named in advance, so no selection stands behind the result."
        return {
            "stability": f"The selection is not repeated on resamples: {named}",
            "placebo": f"The selection is not repeated on placebo weather: {named}",
        }
    place = (REGION, *panel.time.columns[1:])
    if not any(effect.spans(place) for effect in panel.model.fixed_effects(panel.time)):
        return {
            "placebo": "There is no placebo test: moving whole years leaves the usual weather of "
            "each place and season where it is, and the fixed effects do not take that out."
        }
    return {}


def _alternative(design: Design, feature: str, max_t_p: float | None, level: float) -> Alternative:
    fit = least_squares(design, [feature])
    return Alternative(
        county=fit.test(BY_REGION, level=level),
        year=fit.test(BY_YEAR, level=level),
        max_t_p=max_t_p,
    )
