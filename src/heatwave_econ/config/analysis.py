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
    """`growth` and `change` difference the outcome and the features. `growth` and `log` take 100
    times the outcome's logarithm."""
    base_year: Year
    """Deflated values are in this year's prices."""
    lags: Annotated[int, Field(ge=0, le=36)]
    """So many earlier periods of the outcome are controls."""
    trim_percentiles: Annotated[tuple[float, float] | None, NULLABLE]
    """The published procedure drops growth or changes outside these percentiles. The estimate never
    does."""
    exclude_states: Annotated[list[Annotated[str, AfterValidator(str.upper)]], *LIST]
    """These postal codes are left out of `counties`, unless `parents` names them."""
    parents: Names
    """Only these parents are studied, if any are listed. A county's is its state's postal code."""
    exclude_parents: Names
    """These parents are left out."""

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
    """This is Group LASSO's. `auto` lies between those at which the first two definitions enter."""
    sparse_penalty: Penalty
    """This is Sparse Group LASSO's, likewise. The winner depends on neither."""
    alpha: Annotated[float, Field(ge=0, lt=1)]
    """This is the lasso's share of the sparse penalty."""
    lags: Literal["penalised", "projected"]
    """The outcome's lags are penalised, or projected out first."""
    path_penalties: Annotated[int, Field(ge=10, le=2000)]
    """The saved path has so many points."""
    zero_tolerance: Annotated[float, Field(gt=0)]
    """A smaller coefficient in asgl's fit is zero."""
    max_residual: Annotated[float, Field(gt=0)]
    """A fit that is further from optimality stops the run."""


class Inference(SettingsGroup):
    seed: Seed
    """This fixes the random draws."""
    level: Annotated[float, Field(gt=0, lt=0.5)]
    """This significance level also sets the intervals."""
    conley_km: Annotated[list[Annotated[int, Field(gt=0, le=20_000)]], *SOME]
    """Conley's errors are given for each of these distances."""
    sign_flips: Draws
    """The test and the wild bootstrap take so many draws."""
    resamples: Draws
    """The selection is repeated on so many resamples of parents, and of years."""
    placebos: Draws
    """The placebo test takes so many draws."""


class Report(SettingsGroup):
    title: str
    """While it is the default, the title follows the study."""
    authors: Annotated[list[str], *LIST]
    """These names stand under the title."""
    map_day: datetime.date
    """This day's weather is mapped, in the nearest year of the study."""
    hot_degc: float
    """That map marks where it was hotter than this."""
    map_year: Year
    """This year's features are mapped, or the nearest year's."""
    stata: bool
    """The panel is also written as `panel.dta`, with a codebook."""
    by_region: bool = True
    """`false` keeps each region's own outcome out of the paper, the report and the package."""
