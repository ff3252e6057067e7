"""Follow the paper's procedure from panel to estimate, and record it."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import Selection
from heatwave_econ.study.candidates import Candidates
from heatwave_econ.study.design import Design
from heatwave_econ.study.reported import regression_if_possible, reported_regression
from heatwave_econ.study.results.published_procedure import Summary
from heatwave_econ.study.results.selected import Selected
from heatwave_econ.study.selection import choose, set_aside


def follow_procedure(
    candidates: Candidates, settings: Selection
) -> tuple[Summary, Selected | None]:
    """With `model.feature` nothing is selected, and the regression is on that."""
    panel = candidates.design.panel
    outcome, levels = panel.outcome, panel.levels
    assert levels is not None
    selected = None if panel.model.feature else choose(candidates, settings)
    summary = Summary(
        synthetic=levels.weather.synthetic,
        planted=levels.planted,
        weather=levels.weather,
        outcome=outcome.name,
        transform=outcome.transform,
        release=outcome.release,
        cut_offs=outcome.cut_offs,
        deflated=outcome.base_year is not None,
        cpi_months_filled=outcome.cpi_months_filled,
        aggregate_rows=outcome.rows_set_aside,
        areas_without_values=outcome.areas_without_values,
        n_obs=len(panel),
        n_regions=panel.n_regions,
        regions_lost=panel.regions_lost,
        group_lasso=selected.group_lasso if selected else None,
        sparse_group_lasso=selected.sparse_group_lasso if selected else None,
        regression=reported_regression(
            panel, selected.feature if selected else panel.candidates[0]
        ),
        paper_feature=regression_if_possible(panel),
        **set_aside(candidates),
    )
    return summary, selected


def correlations(design: Design, feature: str) -> pd.DataFrame:
    """Correlate the features that take the same measure as this one, net of the fixed effects."""
    alike = design.features_like(feature)
    return pd.DataFrame(np.atleast_2d(np.corrcoef(design.columns(alike).T)), columns=alike)
