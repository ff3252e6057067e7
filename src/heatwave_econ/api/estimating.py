"""Selection, regression and the tests of trust, on a panel."""

from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from heatwave_econ.api.frames import require
from heatwave_econ.api.panel_frame import as_panel
from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.config.load import parse, sections_from
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.reported import reported_regression
from heatwave_econ.study.results.assessment import Assessment
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.ruling import Verdict
from heatwave_econ.study.results.selected import Selected
from heatwave_econ.study.roles import forced_features, with_model
from heatwave_econ.study.selection import choose
from heatwave_econ.study.verdict import decide


def select(
    panel: Panel | pd.DataFrame, *, features: list[str] | None = None, **settings: Any
) -> Selected:
    """Let Group LASSO choose a definition, and Sparse Group LASSO a feature.

    One is always chosen, even if none matters: `verdict` tells whether any does.

    Parameters
    ----------
    panel
        From `build_panel` or `load`. Or a DataFrame laid out as panel.parquet is: `fips` or
        `region`, `year`, `growth`, any of `growth_lag1`, `growth_lag2`, …, and the features as they
        should enter, which in the paper is as first differences. It may have `parent`, `weight`,
        and `covariate_NAME` for each name in `covariates`.
    features
        The candidates, if not all heatwave features. A column of your own is a group by itself.
    **settings
        The `selection` and `model` settings.

    Returns
    -------
    Selected
        The `definition` and `feature`, each method's fit, and the `path` of standardised
        coefficients. A definition's entry penalty is the largest at which it is not zero.

    Examples
    --------
    >>> select(panel, lags="projected").feature  # doctest: +SKIP
    'tmax_p95_w15_d6_moving_count'
    """
    selection, _ = sections_from(settings, Selection, Model)
    design = build_design(_prepared(panel, features, settings))
    return choose(find_candidates(design, selection), selection)


def regress(panel: Panel | pd.DataFrame, feature: str, **settings: Any) -> Regression:
    """Regress the outcome on one feature, the lags and the fixed effects, as the paper does.

    Parameters
    ----------
    panel
        As for `select`.
    feature
        Any of its features, or any column of a DataFrame.
    **settings
        The `model` settings.

    Returns
    -------
    Regression
        `coefficient` is per unit of the feature, in percent if the outcome is logged. `std_error`
        is clustered by region, with fixest's correction: it ignores the search and neighbours,
        and is usually far too small. `verdict(panel, feature=...)` allows for neighbours.

    Examples
    --------
    >>> regress(panel, "tmax_p95_w15_d6_moving_count", trends="region").tidy()  # doctest: +SKIP
    """
    sections_from(settings, Model)
    prepared = _prepared(panel, [feature], {**settings, "feature": feature})
    return reported_regression(prepared, feature)


def verdict(
    panel: Panel | pd.DataFrame, *, features: list[str] | None = None, **settings: Any
) -> Verdict:
    """Test whether weather matters, allowing for the search and for shocks that neighbours share.

    Parameters
    ----------
    panel
        From `build_panel` or `load`. A DataFrame, as for `select`, also serves.
    features
        The candidates, if not all.
    **settings
        The `inference` and `model` settings. `feature` names one in advance, which skips the
        search; `exposures` names covariates that the effect may be in proportion to.

    Returns
    -------
    Verdict
        `p`; the strongest `feature`; the `effect` of one more unit of it on the same year's
        outcome, with an `interval` that allows for the search; and every view, in `tidy()`.

    Examples
    --------
    >>> verdict(panel, sign_flips=999)["p"]  # doctest: +SKIP
    0.001
    """
    inference, _ = sections_from(settings, Inference, Model)
    prepared = _prepared(panel, features, settings)
    return decide.verdict(prepared, inference)


def infer(panel: Panel, *, features: list[str] | None = None, **settings: Any) -> Assessment:
    """All of inference.json: the verdict, other standard errors, stability, placebos and lags.

    Parameters
    ----------
    panel
        From `build_panel` or `load`, since placebos and lags need the features in levels.
    features
        The candidates, if not all.
    **settings
        The `inference`, `selection` and `model` settings.

    Returns
    -------
    Assessment
        `search` is the verdict. The rest concerns the published procedure's `feature`, whose
        coefficient `tidy()` shows under each kind of standard error.

    Examples
    --------
    >>> infer(panel, conley_km=[500])["std_errors"]["conley_500km"]  # doctest: +SKIP
    """
    inference, selection, _ = sections_from(settings, Inference, Selection, Model)
    if not isinstance(panel, Panel) or panel.levels is None:
        raise InputError("infer needs the features in levels. Make the panel with build_panel.")
    return assess(_prepared(panel, features, settings), selection, inference)


def _prepared(
    panel: Panel | pd.DataFrame, features: list[str] | None, settings: dict[str, Any]
) -> Panel:
    """The panel under its own model, less what `settings` change."""
    features = [features] if isinstance(features, str) else features
    changes = {key: value for key, value in settings.items() if key in Model.model_fields}
    if not isinstance(panel, Panel):
        (model,) = sections_from(changes, Model)
        return as_panel(panel, features or ([model.feature] if model.feature else None), model)
    if changes:
        panel = with_model(panel, parse(Model, {**dict(panel.model), **changes}, "model"))
    if features is None:
        return panel
    named = {name: panel.catalogue.named(name) for name in features}
    require(pd.DataFrame(), (name for name in named if not named[name]), "The panel")
    kept = [*chain(*named.values()), *forced_features(panel.catalogue, panel.model)]
    return replace(panel, catalogue=panel.catalogue.only([*kept, panel.model.feature or ""]))
