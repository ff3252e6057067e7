"""Select, regress, test and estimate on a panel, from Python."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, Unpack, cast

import pandas as pd

from heatwave_econ.api.frames import as_time, names
from heatwave_econ.api.keywords import (
    FRAME_KEYWORDS,
    EstimateKeywords,
    FrameLayout,
    InferKeywords,
    RegressKeywords,
    SelectKeywords,
    VerdictKeywords,
    settings_from,
)
from heatwave_econ.api.panel_frame import as_panel, with_differencing, without_idle_rows
from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.load import parse, with_defaults
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Feature
from heatwave_econ.core.model import Model
from heatwave_econ.core.panel import Panel
from heatwave_econ.study.assess import assess
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.estimate import declared
from heatwave_econ.study.estimation_sample import respecified
from heatwave_econ.study.reported import reported_regression
from heatwave_econ.study.results.assessment import Assessment
from heatwave_econ.study.results.estimate import MainEstimate
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.selected import Selected
from heatwave_econ.study.results.verdict import Verdict
from heatwave_econ.study.roles import forced_features
from heatwave_econ.study.selection import choose
from heatwave_econ.study.verdict import decide


def select(
    panel: Panel | pd.DataFrame,
    *,
    features: Sequence[str] | None = None,
    **settings: Unpack[SelectKeywords],
) -> Selected:
    """Let Group LASSO choose a definition, and Sparse Group LASSO a feature.

    One is always chosen, even if none matters: `verdict` tells whether any does.

    Parameters
    ----------
    panel
        Give a panel from `build_panel` or `load`, or a DataFrame with `fips` or `region`, `year`,
        and the outcome and features as they should enter. A DataFrame may also have `parent`,
        `latitude` and `longitude`.
    features
        List the candidates, if they are not all features. A column of your own is a group by
        itself, unless `groups` lists it.
    **settings
        These are the `selection` settings, `feature`, `response` and those that `regress` takes
        but `jackknife`. For a DataFrame that is not laid out as panel.parquet is, `time` says what
        a row is; `outcome`, `lag_columns` (one period back first), `weight_column` and
        `population_column` name its columns; and `groups` maps a group's name to the columns that
        enter together.

    Returns
    -------
    Selected
        It has the `definition` and `feature`, each method's fit, and the `path` of standardised
        coefficients. A definition's entry penalty is the largest at which it is not zero.

    Examples
    --------
    >>> select(panel, lags="projected").feature  # doctest: +SKIP
    'tmax_p95_w15_d6_moving_count'
    """
    selection, _ = settings_from("select", settings, Selection, Model)
    design = build_design(_prepared(panel, features, settings))
    return choose(find_candidates(design, selection), selection)


def regress(
    panel: Panel | pd.DataFrame, feature: str, **settings: Unpack[RegressKeywords]
) -> Regression:
    """Regress the outcome on one feature, the lags and the fixed effects, as the paper does.

    Parameters
    ----------
    panel
        Give a panel or a DataFrame, as for `select`.
    feature
        Name any of its features, or any column of a DataFrame.
    **settings
        These are the `model` settings `effects`, `time_effects`, `trends`, `trend_degree`,
        `weights`, `family`, `covariates`, `controls` and `jackknife`. A DataFrame's keywords are as
        for `select`, without `groups`.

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
    settings_from("regress", settings, Model)
    alone = None if isinstance(panel, Panel) else [feature]
    return reported_regression(_prepared(panel, alone, {**settings, "feature": feature}), feature)


def verdict(
    panel: Panel | pd.DataFrame,
    *,
    features: Sequence[str] | None = None,
    **settings: Unpack[VerdictKeywords],
) -> Verdict:
    """Test whether weather matters, allowing for the search and for shocks that neighbours share.

    Parameters
    ----------
    panel
        Give a panel or a DataFrame, as for `select`.
    features
        List the candidates, if they are not all features.
    **settings
        These are `seed`, `level`, `sign_flips`, the `model` settings but `jackknife` and `cluster`,
        and a DataFrame's keywords as for `select`. `feature` names one in advance, which skips the
        search, and `response` names a whole group, which is tested jointly. `exposures` names
        covariates that the effect may be in proportion to. A DataFrame is tested as it is given,
        unless `differenced=True` says that its outcome and features are all first differences. A
        table from `tidy()` or panel.parquet says so itself.

    Returns
    -------
    Verdict
        It has `p`; the strongest `feature`; the `effect` and `interval` that head `estimate`; and
        every view, in `tidy()`.

    Examples
    --------
    >>> verdict(panel, sign_flips=999)["p"]  # doctest: +SKIP
    0.001
    """
    inference, _ = settings_from("verdict", settings, Inference, Model)
    return decide.verdict(_in_levels(panel, features, settings), inference)


def estimate(
    panel: Panel | pd.DataFrame,
    *,
    features: Sequence[str] | None = None,
    indices: Mapping[str, Any] | None = None,
    seasons: Mapping[str, Any] | None = None,
    **settings: Unpack[EstimateKeywords],
) -> MainEstimate:
    """Estimate how much the weather matters, by one declared regression on untrimmed rows.

    Parameters
    ----------
    panel
        Give a panel or a DataFrame, as for `select`. Only a panel can get its trimmed rows back.
    features
        List the candidates of a search, if they are not all features.
    indices, seasons
        Give those that a DataFrame's columns were measured with, so that they have a curve.
    **settings
        These are as for `verdict`. `response` names a group and `feature` one of its features.
        With neither, the verdict's search chooses, and every interval allows for that. `horizon`
        adds the `dynamics`, `weather_lags` each lag's effect and their sum, `by` a slope for each
        value of a column, and `cluster` an error of your choice beside the default one.

    Returns
    -------
    MainEstimate
        It has the `headline`, the `terms` with their `covariance`, `joint_p`, the `curve` and the
        `formula`; and `tidy()`, `plot()`, `predict()` and `to_latex()`.

    Examples
    --------
    >>> estimate(panel, response="bins", trends="region").predict([30, 35])  # doctest: +SKIP
    """
    inference, _ = settings_from("estimate", settings, Inference, Model)
    measured = _index_features(panel, indices, seasons, settings.get("time"))
    prepared = _in_levels(panel, features, settings, measured)
    if "horizon" in settings:
        reached, found = decide.decide(prepared, inference)
        return found.changed(dynamics=reached.dynamics)
    is_named = prepared.model.response or len(prepared.candidates) == 1
    lead = None if is_named else decide.find_lead(prepared, inference)
    return declared.estimate(prepared, lead, inference)


def infer(
    panel: Panel, *, features: Sequence[str] | None = None, **settings: Unpack[InferKeywords]
) -> Assessment:
    """Compute inference.json: the verdict, other standard errors, stability, placebos and lags.

    Parameters
    ----------
    panel
        Give one from `build_panel` or `load`, since placebos and lags need the features in levels.
    features
        List the candidates, if they are not all features.
    **settings
        These are the `inference` settings, selection's `alpha` and `lags`, and the `model`
        settings but `jackknife` and `cluster`.

    Returns
    -------
    Assessment
        `search` is the verdict. The rest concerns the published procedure's `feature`, whose
        coefficient `tidy()` shows under each kind of standard error.

    Examples
    --------
    >>> infer(panel, conley_km=[500])["std_errors"]["conley_500km"]  # doctest: +SKIP
    """
    inference, selection, _ = settings_from("infer", settings, Inference, Selection, Model)
    if not isinstance(panel, Panel) or panel.levels is None:
        raise InputError("infer needs the features in levels. Make the panel with build_panel.")
    if "conley_km" in settings and panel.regions.latitude is None:
        raise InputError(
            "conley_km needs the regions' centres. Give build_panel outlines, or `latitude` and "
            "`longitude`."
        )
    return assess(_prepared(panel, features, settings), selection, inference)


def _index_features(
    panel: Panel | pd.DataFrame,
    indices: Mapping[str, Any] | None,
    seasons: Mapping[str, Any] | None,
    time: str | None,
) -> list[Feature]:
    if not indices:
        if seasons:
            raise InputError("seasons: only `indices` would use them. Give those too, or drop it.")
        return []
    if isinstance(panel, Panel):
        raise InputError("indices: only a DataFrame needs this. Give it to build_panel instead.")
    catalogue = measures_with(indices=indices, seasons=seasons, time=as_time(time, panel)).catalogue
    return [feature for feature in catalogue.features if feature.group.name in indices]


def _in_levels(
    panel: Panel | pd.DataFrame,
    features: Sequence[str] | None,
    keywords: Mapping[str, Any],
    indices: Sequence[Feature] = (),
) -> Panel:
    """Prepare a panel for effects on the level, which must know if a DataFrame is differenced."""
    prepared = _prepared(panel, features, keywords, indices)
    if isinstance(panel, Panel):
        return prepared
    return without_idle_rows(with_differencing(prepared, panel, keywords.get("differenced")))


def _prepared(
    panel: Panel | pd.DataFrame,
    features: Sequence[str] | None,
    keywords: Mapping[str, Any],
    indices: Sequence[Feature] = (),
) -> Panel:
    """Return the panel as if it had been built with these features and `model` keywords."""
    changes = {key: value for key, value in keywords.items() if key in Model.model_fields}
    if features is not None:
        features = names(features)
        if not features:
            raise InputError("features: list at least one, or leave the keyword out for all.")
        if changes.setdefault("feature", None) and features != [changes["feature"]]:
            raise InputError("feature skips the search among features. Give only one of the two.")
        if changes.setdefault("response", None):
            raise InputError("response skips the search among features. Give only one of the two.")
    # Either name replaces the other one that the panel was built with.
    if changes.get("feature") or changes.get("response"):
        changes = {"feature": None, "response": None} | changes

    layout = {key: value for key, value in keywords.items() if key in FRAME_KEYWORDS}
    if not isinstance(panel, Panel):
        if "weight_column" in layout and changes.setdefault("weights", "population") == "equal":
            raise InputError('weight_column has no use with weights="equal". Drop one of the two.')
        model = with_defaults(Model, changes)
        return as_panel(panel, features, model, cast(FrameLayout, layout), indices)
    if layout:
        raise InputError(f"{some(layout)}: only a DataFrame needs this, not a Panel. Drop it.")
    if not changes:
        return panel

    model, catalogue = parse(Model, {**dict(panel.model), **changes}, "model"), panel.catalogue
    if features is not None:
        if absent := [name for name in features if not catalogue.named(name)]:
            raise InputError(f"The panel has no column {some(absent)}.")
        listed = chain(*map(catalogue.named, features))
        catalogue = catalogue.only([*listed, *forced_features(catalogue, model)])
    return respecified(panel, model, catalogue)
