"""The response curve gives the effect of each value of the weather, with its bands."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.study.results.sizes import Size

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from heatwave_econ.plots.response import Histogram, Response


class CurvePoint(Size):
    """`interval` holds at this point alone, and `band` at all of the curve's points at once."""

    x: float
    band: Interval


class Days(Record):
    """This is a histogram of the days beneath a curve."""

    edges: list[float]
    days: list[float]
    """A region's mean year has this many days between each two edges. Under the curve of a
    period's value, these are shares of the rows."""


class Curve(Record):
    """This is the effect of the weather at each value, against the weather at `reference`."""

    variable: str
    """This says in words what `x` is."""
    unit: str
    per_day: bool
    """It is true for the effect of one day at `x`, and false for that of a period's value."""
    is_stepped: bool = False
    """It is true for bins, each of which has one point, at its middle."""
    breaks: list[float] = []
    """The curve jumps or bends at these."""
    reference: float
    points: list[CurvePoint]
    band_critical: Number
    """The simultaneous band reaches this many standard errors to each side."""
    days: Days | None = None
    time: Time = Time.YEAR

    def tidy(self) -> pd.DataFrame:
        rows = [(p.x, p.estimate, p.std_error, *p.interval, *p.band) for p in self.points]
        names = ["x", "estimate", "std_error", "low", "high", "band_low", "band_high"]
        return pd.DataFrame(rows, columns=names)

    @property
    def drawn(self) -> tuple[Response, Histogram | None]:
        """Return the curve and the days beneath it, as `response_plot` takes them."""
        from heatwave_econ.plots.response import Histogram, Response

        table, edges = self.tidy(), None
        if self.is_stepped:
            # An open bin reaches as far as its days, or as far again as to its point.
            x, (first, last) = table["x"], (self.breaks[0], self.breaks[-1])
            ends = [
                2 * x.min() - first,
                2 * x.max() - last,
                *(self.days.edges if self.days else []),
            ]
            edges = np.unique([min(*ends, first), *self.breaks, max(*ends, last)])
            table = table.set_axis(np.searchsorted(edges, x) - 1).reindex(range(len(edges) - 1))
        bands = table[["low", "high"]], table[["band_low", "band_high"]]
        label = "Days a year" if self.per_day else f"Share of {self.time.plural}"
        days = Histogram(self.days.edges, self.days.days, label) if self.days else None
        return Response(table["x"], table["estimate"], *bands, edges), days

    def plot(self, unit: str, level: float, marked: float | None = None) -> Figure:
        """Draw the curve and its bands above the days. `unit` labels the effect's axis."""
        from heatwave_econ.plots.response import response_plot

        label = ", ".join(filter(None, [capital(self.variable), self.unit]))
        return response_plot(
            *self.drawn, label, unit, level=level, reference=self.reference, marked=marked
        )
