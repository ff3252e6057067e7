"""These settings shape the panel, and say how its model is chosen, judged and shown."""

import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from heatwave_econ.core.model import Transform
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.settings_group import LIST, NULLABLE, SOME, Names, Seed, SettingsGroup, Year

Draws = Annotated[int, Field(ge=19, le=100_000)]
Penalty = Literal["auto"] | Annotated[float, Field(gt=0)]


class PanelSettings(SettingsGroup):
    transform: Transform
    base_year: Year
    lags: Annotated[int, Field(ge=0, le=36)]
    """These count periods, so they are months in a monthly study."""
    trim_percentiles: Annotated[tuple[float, float] | None, NULLABLE]
    exclude_states: Annotated[list[Annotated[str, AfterValidator(str.upper)]], *LIST]
    parents: Names
    exclude_parents: Names

    @field_validator("trim_percentiles")
    @classmethod
    def _in_percent(cls, bounds: tuple[float, float] | None) -> tuple[float, float] | None:
        if bounds and not 0 <= bounds[0] < 50 < bounds[1] <= 100:
            raise ValueError("give a low and a high percentile in percent, such as [1, 99]")
        return bounds

    def scope(self, *, of_counties: bool) -> Scope:
        """`exclude_states` concerns US counties alone, and gives way to `parents`."""
        asked_for = [parent.upper() for parent in self.parents]
        states = [state for state in self.exclude_states if of_counties and state not in asked_for]
        return Scope(
            only=self.parents, excluded=[*states, *self.exclude_parents], if_present=states
        )


class Selection(SettingsGroup):
    penalty: Penalty
    sparse_penalty: Penalty
    alpha: Annotated[float, Field(ge=0, lt=1)]
    lags: Literal["penalised", "projected"]
    path_penalties: Annotated[int, Field(ge=10, le=2000)]
    zero_tolerance: Annotated[float, Field(gt=0)]
    max_residual: Annotated[float, Field(gt=0)]


class Inference(SettingsGroup):
    seed: Seed
    level: Annotated[float, Field(gt=0, lt=0.5)]
    conley_km: Annotated[list[Annotated[int, Field(gt=0, le=20_000)]], *SOME]
    sign_flips: Draws
    resamples: Draws
    placebos: Draws


class Report(SettingsGroup):
    title: str
    authors: Annotated[list[str], *LIST]
    map_day: datetime.date
    hot_degc: float
    map_year: Year
    stata: bool
    by_region: bool = True
    """If this is false, nothing that is made for readers holds a region's own outcome."""
