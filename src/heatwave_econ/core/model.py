"""Define the `model` settings, which say what a regression holds besides its candidates."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from heatwave_econ.core.section import NULLABLE, Names, Section


def _in_general_terms(value: Any) -> Any:
    """Counties and states are one kind of regions and parents."""
    terms = {"county": "region", "state": "parent", "state_year": "parent_year", "None": "none"}
    return "none" if value in (None, "null", False) else terms.get(str(value), value)


GENERAL = BeforeValidator(_in_general_terms)


class Model(Section):
    feature: Annotated[str | None, NULLABLE]
    controls: Names
    exposures: Names
    time_effects: Annotated[Literal["year", "parent_year"], GENERAL]
    trends: Annotated[Literal["none", "region", "parent"], GENERAL]
    weights: Literal["equal", "population"]
    covariates: Names
    jackknife: bool
