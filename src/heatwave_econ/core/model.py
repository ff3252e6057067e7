"""How the outcome is transformed, and what enters the regression beside the weather."""

from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from heatwave_econ.core.settings_group import NULLABLE, Names, SettingsGroup
from heatwave_econ.core.time import Time

BUILT_IN = ("region", "parent", "year", "quarter", "month")
"""Effects and clusters may go by these. Any other name is a column of the covariates."""
_MOST_LAGS = 36
_IMPLIED = {"region": "parent", "month": "quarter"}


class Transform(StrEnum):
    GROWTH = "growth"
    CHANGE = "change"
    LOG = "log"
    LEVEL = "level"

    @property
    def is_differenced(self) -> bool:
        """Tell whether the outcome and the features enter as changes from the year before."""
        return self in (Transform.GROWTH, Transform.CHANGE)

    @property
    def is_logged(self) -> bool:
        """Tell whether the outcome is 100 times its logarithm, so that effects are in percent."""
        return self in (Transform.GROWTH, Transform.LOG)

    @property
    def column(self) -> str:
        """Name the outcome's column in the tables that are written."""
        return "growth" if self is Transform.GROWTH else "outcome"

    def lag_columns(self, lags: int) -> list[str]:
        return [f"{self.column}_lag{lag}" for lag in range(1, lags + 1)]


def _in_general_terms(value: Any) -> Any:
    """Counties and states are one kind of regions and parents."""
    terms = {"county": "region", "state": "parent", "state_year": "parent_year", "None": "none"}
    return "none" if value in (None, "null", False) else terms.get(str(value), value)


_TimeEffects = Literal["year", "parent_year"]
_Trends = Literal["none", "region", "parent"]
TimeEffects = Annotated[
    _TimeEffects, BeforeValidator(_in_general_terms, _TimeEffects | Literal["state_year"])
]
Trends = Annotated[
    _Trends, BeforeValidator(_in_general_terms, _Trends | Literal["county", "state"] | None)
]


class FixedEffect(NamedTuple):
    """Each combination of the labels `by` has an intercept, or a slope on a power of time."""

    by: tuple[str, ...]
    power: int = 0

    def __str__(self) -> str:
        crossed = "*".join(self.by)
        if self.power == 0:
            return crossed
        return f"{crossed} trends" + (f" of degree {self.power}" if self.power > 1 else "")

    def spans(self, labels: tuple[str, ...]) -> bool:
        """Tell whether its groups divide those of these labels, as regions divide parents."""
        return set(labels) <= {*self.by, *(_IMPLIED.get(label) for label in self.by)}


def labels_of(crossed: str) -> tuple[str, ...]:
    """Split an effect or a cluster into the labels that it crosses.

    >>> labels_of("Region * month")
    ('region', 'month')
    """
    parts = (part.strip() for part in crossed.split("*"))
    return tuple(part.lower() if part.lower() in BUILT_IN else part for part in parts)


def _crossings(listed: Any) -> list[str]:
    listed = [listed] if isinstance(listed, str) else listed
    if not isinstance(listed, list | tuple) or not all(isinstance(item, str) for item in listed):
        raise ValueError("give a list of names, such as [region*month, year]")
    crossed = [labels_of(item) for item in listed]
    for item, labels in zip(listed, crossed, strict=True):
        if "" in labels or len(set(labels)) < len(labels):
            raise ValueError(f"cannot read {item!r}. Cross different names, as in region*month")
    if len(set(map(frozenset, crossed))) < len(crossed):
        raise ValueError("a value is listed twice. List each once")
    return ["*".join(labels) for labels in crossed]


class Model(SettingsGroup):
    """The settings after `jackknife` have defaults here too, as a stored model may lack them."""

    feature: Annotated[str | None, NULLABLE]
    """This one feature is tested, with no search. The estimate holds the rest of its index too."""
    controls: Names
    """These features, definitions, indices or covariates are controls, transformed as the
    candidates are."""
    exposures: Names
    """The effect may vary with these covariates, taken at each region's earliest value."""
    time_effects: TimeEffects
    """`parent_year` adds `parent*year` to the effects."""
    trends: Trends
    """Each region or parent has a trend. Under `log` and `level`, the test allows each region one
    in any case."""
    weights: Annotated[str, Field(min_length=1)]
    """Rows are weighted by `equal`, `population` or a column of the covariates or the outcome's
    table."""
    covariates: Names
    """These columns of the covariates are controls, as they are."""
    jackknife: bool
    """The half-panel jackknife corrects the published regression's coefficients."""
    response: Annotated[str | None, NULLABLE] = None
    """This whole index or definition is estimated and tested jointly, with no search."""
    horizon: Annotated[int, Field(ge=0, le=30)] = 5
    """The effect of one period's weather is followed for so many periods."""
    effects: Literal["auto"] | list[str] = "auto"
    """Each fixed effect is `region`, `parent`, `year`, `quarter`, `month` or a covariate, which `*`
    crosses. `auto` is `[region, year]`, or by month `[region*month, year*month]`."""
    trend_degree: Annotated[int, Field(ge=1, le=4)] = 1
    """The trends are polynomials of this degree."""
    weather_lags: Literal["auto"] | int = "auto"
    """The weather of up to 36 earlier periods enters. `auto` reaches as far as the outcome's lags
    and differencing."""
    cluster: list[str] = []
    """An error clustered by these labels, written as in `effects`, is shown beside the default
    one."""
    by: Annotated[str | None, NULLABLE] = None
    """Each value of this covariate, or of `parent`, `quarter` or `month`, has its own slope."""
    family: Literal["linear", "poisson"] = "linear"
    """`poisson` is for counts, with the population as exposure."""

    @field_validator("effects", mode="before")
    @classmethod
    def _some_effects(cls, effects: Any) -> Any:
        if effects == "auto":
            return effects
        if not (crossings := _crossings(effects or [])):
            raise ValueError("name at least one, such as [region, year], or say auto")
        return crossings

    @field_validator("cluster", mode="before")
    @classmethod
    def _clusters(cls, cluster: Any) -> list[str]:
        return _crossings([] if cluster is None else cluster)

    @field_validator("weather_lags", mode="before")
    @classmethod
    def _lags(cls, lags: Any) -> Any:
        lags = int(lags) if isinstance(lags, str) and lags.isdecimal() else lags
        if lags != "auto" and (isinstance(lags, bool) or lags not in range(_MOST_LAGS + 1)):
            raise ValueError(f"give auto, or a number of periods from 0 to {_MOST_LAGS}")
        return lags

    @field_validator("by")
    @classmethod
    def _one_label(cls, by: str | None) -> str | None:
        if by is None:
            return None
        label, *others = labels_of(by)
        if others or label in ("", "year"):
            raise ValueError(
                "name one column of the covariates, or parent, quarter or month. Years are the "
                "blocks of every test, so they cannot have slopes of their own"
            )
        return label

    @model_validator(mode="after")
    def _degree_has_trends(self) -> Self:
        if self.trend_degree > 1 and self.trends == "none":
            raise ValueError("trend_degree has no use without trends. Set trends, or make it 1")
        return self

    @property
    def weight_column(self) -> str | None:
        """Name the column of the covariates that holds the weights, if one does."""
        return None if self.weights in ("equal", "population") else self.weights

    @property
    def labels(self) -> list[str]:
        """List every label that the declared effects, the clusters or `by` name."""
        crossed = [*([] if self.effects == "auto" else self.effects), *self.cluster]
        named = [label for item in crossed for label in labels_of(item)]
        return list(dict.fromkeys([*named, *([self.by] if self.by else [])]))

    @property
    def label_columns(self) -> list[str]:
        """List the covariates that serve as labels. They may hold text."""
        return [label for label in self.labels if label not in BUILT_IN]

    @property
    def needs_parents(self) -> bool:
        return "parent" in (*self.labels, self.trends) or self.time_effects == "parent_year"

    def fixed_effects(self, time: Time = Time.YEAR) -> list[FixedEffect]:
        """List the effects and trends for rows of this length, with those by region first.

        By default each region has an effect, one for each season if rows are shorter than years,
        and so has each date. `time_effects: parent_year` adds one for each parent in each year.
        What another effect spans is left out.
        """
        season = tuple(time.columns[1:])
        if self.effects == "auto":
            crossed = [("region", *season), ("year", *season)]
        else:
            crossed = [labels_of(effect) for effect in self.effects]
        if self.time_effects == "parent_year":
            crossed.insert(len(crossed) - 1, ("year", "parent"))
        if self.trends != "none":
            crossed.append((self.trends,))
        effects: list[FixedEffect] = []
        for new in map(FixedEffect, crossed):
            if not any(old.spans(new.by) for old in effects):
                effects = [*(old for old in effects if not new.spans(old.by)), new]
        is_spanned = any(effect.spans((self.trends, "year", *season)) for effect in effects)
        if self.trends != "none" and not is_spanned:
            effects += [FixedEffect((self.trends,), k) for k in range(1, self.trend_degree + 1)]
        return sorted(effects, key=lambda effect: "region" not in effect.by)
