"""The verdict: whether weather matters, allowing for the search and for neighbours."""

import math
from typing import TYPE_CHECKING, Annotated, Literal

import pandas as pd
from pydantic import BeforeValidator

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.core.sentences import capital
from heatwave_econ.study.results.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Weights = Literal["equal", "local", "efficient"]
Persistence = Literal["passes", "fades", "lasts", "unclear"]
Limit = Annotated[float, BeforeValidator(lambda value: math.inf if value is None else value)]
"""Infinite, and null in JSON, where nothing would reach it."""


class View(Record):
    """One way to look for an effect, and the feature that leads in it."""

    weights: Weights
    """`equal` follows `model.weights`. `local` does too, but takes out what neighbours share.
    `efficient` does that as well, and weighs each region and year by its steadiness."""
    exposure: str | None
    """In words; None for one effect in all regions."""
    exposure_at: float | None = None
    """The exposure at which effects are stated: the mean of its size."""
    regions: int = 0
    """How many it uses. It leaves out those that lack its exposure."""
    feature: str
    contrast: Literal["passing", "same_year"] = "passing"
    """What the evidence rests on: a move that is undone next year, or that year's move alone."""
    t: Number
    """The view's largest, without sign."""
    p: Number
    """Of `t`, allowing for the search over all features and views."""
    effect: Number
    std_error: Number = math.nan
    interval: Interval
    detectable: Limit = math.inf

    @property
    def label(self) -> str:
        effect = "one effect" if self.exposure is None else f"in proportion to {self.exposure}"
        return f"{self.weights} weights, {effect}"


class Verdict(Record):
    p: Number
    significant: bool
    feature: str
    effect: Number
    """Of one more unit of this year's weather on this year's outcome, in the outcome's transform.
    With an exposure, in a region whose exposure is `view.exposure_at`."""
    interval: Interval
    """Allowing for the search. It rules out the effects beyond it. The test also draws on next
    year's rebound, so it can reject while this holds zero."""
    detectable: Limit
    """The size of the smallest passing effect of `feature`, with the exposure of `view`, that would
    have been found 80% of the time."""
    view: View
    """The one that carries the evidence."""
    views: list[View]
    persistence: Persistence
    """`fades` if part of the effect is made up and part remains."""
    remaining: Number = math.nan
    """What is left of `effect` in the outcome's level two years later."""
    remaining_interval: Interval = (-math.inf, math.inf)
    plausible_definitions: list[str]
    """The groups that the data cannot tell from the winner's, which is first. Without a significant
    effect, that is all of them."""
    definitions: int = 1
    """How many groups were searched."""
    level: float
    t: Number
    critical_t: Limit
    features: int
    """How many were searched: 1 if `model.feature` names it."""
    years: int
    rows: int = 0
    """Fewer than the panel's for an outcome in levels, where a change needs the year before."""
    can_reject: bool
    uses_neighbours: bool = True
    """False without centres: then no view is `local`, and `efficient` ones ignore neighbours."""
    max_t_p: dict[str, Number]
    """Each feature's familywise p-value."""

    def tidy(self) -> pd.DataFrame:
        """One row a view."""
        table = pd.DataFrame([dict(view) for view in self.views])
        table[["low", "high"]] = table.pop("interval").tolist()
        return table.assign(leads=[view == self.view for view in self.views])

    def plot(self, unit: str | None = None, beside: Estimate | None = None) -> "Figure":
        """The effect that year and later, and each view's evidence against what rejection takes.

        `unit` labels the axis. `beside` is the published procedure's estimate, in the same unit.
        """
        from heatwave_econ.plots.evidence import verdict_plot
        from heatwave_econ.plots.intervals import Row
        from heatwave_econ.plots.style import PUBLISHED

        rows = [Row("In the same year", self.effect, self.interval)]
        if math.isfinite(self.remaining):
            rows.append(Row("Left two years later", self.remaining, self.remaining_interval))
        if beside is not None:
            rows.append(Row("Published procedure", beside.coefficient, beside.interval, PUBLISHED))
        t = {capital(view.label): view.t for view in self.views}
        return verdict_plot(rows, unit or f"Effect of {self.feature}", t, self.critical_t)

    def __repr__(self) -> str:
        finding = "Evidence" if self.significant else "No evidence"
        searched = f"the best of {self.features:,} features" if self.features > 1 else "one feature"
        lines = [
            f"{finding} of an effect: p = {self.p:.3g}, for {searched} over {self.years} years.",
            f"  feature     {self.feature}",
            f"  view        {self.view.label}",
            f"  effect      {self.effect:.3g} in the same year; {1 - self.level:.0%} interval "
            f"{self.interval[0]:.3g} to {self.interval[1]:.3g}",
            f"  afterwards  {self.persistence}",
            f"  detectable  {self.detectable:.3g}",
        ]
        if self.definitions > 1:
            plausible = len(self.plausible_definitions)
            lines.append(f"  plausible   {plausible} of {self.definitions} definitions")
        return "\n".join(lines)

    __str__ = __repr__
