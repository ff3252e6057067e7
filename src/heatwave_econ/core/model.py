"""How the outcome is transformed, and what enters the regression beside the weather."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from heatwave_econ.core.settings_group import NULLABLE, Names, SettingsGroup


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


GENERAL = BeforeValidator(_in_general_terms)


class Model(SettingsGroup):
    feature: Annotated[str | None, NULLABLE]
    response: Annotated[str | None, NULLABLE] = None
    controls: Names
    exposures: Names
    time_effects: Annotated[Literal["year", "parent_year"], GENERAL]
    trends: Annotated[Literal["none", "region", "parent"], GENERAL]
    weights: Literal["equal", "population"]
    covariates: Names
    jackknife: bool
    horizon: Annotated[int, Field(ge=0, le=30)] = 5
    """This and `response` have defaults here too, since a stored panel's model may lack them."""
