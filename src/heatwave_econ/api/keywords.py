"""List the keywords that each Python function uses.

Editors read these classes, and `settings_from` refuses every keyword that they do not list.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from heatwave_econ.config.analysis import Inference, PanelSettings, Selection
from heatwave_econ.config.load import sections_from
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.model import Model
from heatwave_econ.core.regions import Regions
from heatwave_econ.core.settings_group import SettingsGroup
from heatwave_econ.sources.us.codes import are_counties


class _Columns(TypedDict, total=False):
    outcome: str
    lag_columns: Sequence[str]
    weight_column: str
    population_column: str
    time: Literal["year", "quarter", "month"]


class FrameLayout(_Columns, total=False):
    """These keywords say what the columns of a DataFrame are. A `Panel` knows that already."""

    groups: Mapping[str, Sequence[str]]


class _Effects(TypedDict, total=False):
    controls: Sequence[str]
    time_effects: Literal["year", "parent_year", "state_year"]
    trends: Literal["none", "region", "parent", "county", "state"] | None
    weights: str
    effects: Sequence[str] | Literal["auto"]
    trend_degree: int
    family: Literal["linear", "poisson"]


class _Slopes(TypedDict, total=False):
    exposures: Sequence[str]
    horizon: int
    weather_lags: int | Literal["auto"]
    by: str | None


class _Regression(_Effects, total=False):
    covariates: Sequence[str]


class _Search(_Regression, total=False):
    feature: str | None
    response: str | None


class _Lasso(TypedDict, total=False):
    alpha: float
    lags: Literal["penalised", "projected"]


class _SignFlipTest(_Search, _Slopes, total=False):
    seed: int
    level: float
    sign_flips: int


class BuildPanelKeywords(_Effects, _Slopes, total=False):
    transform: Literal["growth", "change", "log", "level"]
    lags: int
    trim_percentiles: Sequence[float] | None
    exclude_states: Sequence[str]
    parents: Sequence[str | int]
    exclude_parents: Sequence[str | int]
    feature: str | None
    response: str | None
    jackknife: bool
    cluster: Sequence[str]


class SelectKeywords(_Search, _Lasso, FrameLayout, total=False):
    penalty: float | Literal["auto"]
    sparse_penalty: float | Literal["auto"]
    path_penalties: int
    zero_tolerance: float
    max_residual: float


class RegressKeywords(_Regression, _Columns, total=False):
    jackknife: bool


class VerdictKeywords(_SignFlipTest, FrameLayout, total=False):
    differenced: bool


class EstimateKeywords(VerdictKeywords, total=False):
    cluster: Sequence[str]


class InferKeywords(_SignFlipTest, _Lasso, total=False):
    conley_km: Sequence[int]
    resamples: int
    placebos: int


KEYWORDS: dict[str, list[str]] = {
    "build_panel": [*BuildPanelKeywords.__annotations__],
    "select": [*SelectKeywords.__annotations__],
    "regress": [*RegressKeywords.__annotations__],
    "verdict": [*VerdictKeywords.__annotations__],
    "estimate": [*EstimateKeywords.__annotations__],
    "infer": [*InferKeywords.__annotations__],
}
FRAME_KEYWORDS = [*FrameLayout.__annotations__, "differenced"]
_SETTINGS = [
    key for section in (PanelSettings, Model, Selection, Inference) for key in section.model_fields
]


def settings_from(
    function: str, keywords: Mapping[str, Any], *sections: type[SettingsGroup]
) -> tuple[Any, ...]:
    """Return each section's defaults as the keywords change them. Refuse any unused keyword."""
    for key in keywords:
        if key not in KEYWORDS[function] and key in (*_SETTINGS, *FRAME_KEYWORDS):
            users = [name for name, used in KEYWORDS.items() if key in used]
            where = " and ".join(users) or "the workflow"
            raise InputError(f"{key}: {function} does not use it. Drop it; it belongs to {where}.")
    return sections_from({k: v for k, v in keywords.items() if k not in FRAME_KEYWORDS}, *sections)


def panel_settings(keywords: Mapping[str, Any], regions: Regions) -> tuple[PanelSettings, Model]:
    """Return the settings of `build_panel`. Refuse those that cannot apply to this panel."""
    panel, model = settings_from("build_panel", keywords, PanelSettings, Model)
    is_trimming_asked = "trim_percentiles" in keywords and panel.trim_percentiles
    if is_trimming_asked and not panel.transform.is_differenced:
        raise InputError(
            f"trim_percentiles: only growth and change are trimmed, not {panel.transform}. Drop it."
        )
    if "exclude_states" in keywords and panel.exclude_states and not are_counties(regions):
        raise InputError("exclude_states: the regions are not US counties. Use exclude_parents.")
    return panel, model
