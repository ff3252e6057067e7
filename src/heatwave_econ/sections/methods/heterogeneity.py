"""Estimate heterogeneous effects from regions' traits, by the causal forest and by climate."""

import numpy as np
import pandas as pd

from heatwave_econ.core.outcome import History
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR
from heatwave_econ.sections.methods.climates import effects_by_climate, usual_temperature
from heatwave_econ.sections.methods.forest import causal_forest
from heatwave_econ.sections.methods.result import HeterogeneousEffects
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.study.design import build_design


def region_traits(
    normals: pd.DataFrame, history: History, covariates: pd.DataFrame | None
) -> pd.DataFrame:
    """Name each trait in words. The outcome and population are those of a region's first year."""
    by_year = history.table.groupby([REGION, YEAR])[["population", "level"]].mean()
    outcome = history.outcome
    first = by_year.groupby(REGION).first()
    traits = first.set_axis(
        [outcome.population_name, f"the starting level of {outcome.name}"], axis=1
    )
    traits.insert(0, "usual temperature", usual_temperature(normals))
    if covariates is not None:
        means = covariates.drop(columns=history.time.columns, errors="ignore").groupby(REGION)
        means = means.mean(numeric_only=True)
        traits = traits.join(means.rename(columns=lambda n: n.replace("_", " ")), rsuffix=" (own)")
    return traits.dropna(axis=1, how="all")


def who_is_hurt(
    panel: Panel,
    feature: str,
    normals: pd.DataFrame,
    traits: pd.DataFrame,
    settings: Methods,
    level: float,
) -> HeterogeneousEffects:
    """`normals` and `traits` are indexed by region. One that lacks any is left out and counted."""
    complete = traits.dropna().index.intersection(normals.dropna().index)
    known = panel.with_candidates({feature: panel.column(feature)})
    known = known.where(known.data[REGION].isin(complete).to_numpy())
    design, ids = build_design(known), panel.regions.ids
    return HeterogeneousEffects(
        feature=feature,
        counties_without_traits=panel.n_regions - known.n_regions,
        forest=causal_forest(design, feature, traits.loc[ids[np.unique(design.region)]], settings),
        regions=effects_by_climate(
            known, feature, normals.loc[ids[np.unique(known.region)]], settings, level
        ),
    )
