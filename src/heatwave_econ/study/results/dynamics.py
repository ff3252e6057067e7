"""The dynamic response says whether weather moves the outcome's level for a time, or for good."""

from typing import TYPE_CHECKING, Literal

import pandas as pd

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.core.time import Time

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Persistence = Literal["passes", "fades", "lasts", "unclear"]


class Step(Record):
    """A step is the effect on the outcome's level, so many calendar periods after the weather."""

    periods_later: int
    effect: Number
    """It is NaN, and its intervals have no bounds, if the data do not identify it."""
    std_error: Number
    interval: Interval
    """This holds for the one period, and allows for the search."""
    band: Interval
    """This holds for all periods at once, and allows for the search."""


class Dynamics(Record):
    """This is the cumulative response to the headline's change in weather, in one period only."""

    feature: str
    steps: list[Step]
    """They run from the same period, which is the headline, to `horizon`."""
    horizon_asked: int
    """This is `model.horizon`. A short study supports fewer periods."""
    persistence: Persistence
    """The effect is transitory (`passes`), persistent (`lasts`), or partly each (`fades`)."""
    judged_at: int
    """`persistence` describes the effect this many periods later."""
    n_obs: int
    level: float = 0.05
    time: Time = Time.YEAR

    @property
    def horizon(self) -> int:
        return self.steps[-1].periods_later

    def tidy(self) -> pd.DataFrame:
        """Return a table with one row for each period."""
        table = pd.DataFrame([dict(step) for step in self.steps])
        table[["low", "high"]] = table.pop("interval").tolist()
        table[["band_low", "band_high"]] = table.pop("band").tolist()
        return table

    def plot(self, unit: str | None = None) -> Figure:
        """Draw the response with its pointwise and simultaneous bands. `unit` labels the axis."""
        from heatwave_econ.plots.response import Response, dynamic_plot

        table = self.tidy().dropna(subset="effect")
        bands = table[["low", "high"]], table[["band_low", "band_high"]]
        response = Response(table["periods_later"], table["effect"], *bands)
        return dynamic_plot(response, unit or "Effect on the level", level=self.level)
