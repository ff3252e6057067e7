"""The verdict says whether weather matters, allowing for the search and for neighbours."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import pandas as pd
from pydantic import BeforeValidator

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.core.sentences import capital
from heatwave_econ.core.time import Time
from heatwave_econ.study.results.dynamics import Dynamics, Persistence
from heatwave_econ.study.results.estimates import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Weights = Literal["equal", "local", "efficient"]
_IN_WORDS = {
    "passes": "transitory (passes)",
    "fades": "partly transitory (fades)",
    "lasts": "persistent (lasts)",
    "unclear": "unclear",
}
Limit = Annotated[float, BeforeValidator(lambda value: math.inf if value is None else value)]
"""A limit is infinite, and null in JSON, where nothing would reach it."""


class Lead(NamedTuple):
    """This is all that the estimate takes from the test."""

    feature: str
    critical: float
    """After the search, an interval must reach so many standard errors to each side."""
    significant: bool


class Significance(Record):
    """This is what the test says without any estimate. The fields are those of `Verdict`."""

    p: Number
    significant: bool
    feature: str
    t: Number
    can_reject: bool


class View(Record):
    """A view is one way to look for an effect, and the feature that leads in it."""

    weights: Weights
    """`equal` follows `model.weights`. `local` does too, but takes out what neighbours share.
    `efficient` does that as well, and weighs each region and period by its inverse variance."""
    exposure: str | None
    """This is its name in words, or None for one effect in all regions."""
    exposure_at: float | None = None
    """Effects are stated at this exposure. It is the mean or, if the exposure takes both signs and
    its mean is about zero, one standard deviation above the mean."""
    exposure_mean: float | None = None
    exposure_changes_sign: bool = False
    """If it does, the effect has opposite signs in different regions."""
    regions: int = 0
    """The view uses this many, and leaves out those that lack its exposure."""
    feature: str
    contrast: Literal["passing", "same_year"] = "passing"
    """The evidence rests on a transitory move (`passing`), or on that period's move alone."""
    weather_lag: int = 0
    """The evidence and the slope are of the weather so many periods before the outcome."""
    by_value: str | None = None
    """They are of the rows with this value of `model.by`, or of all rows if it is None."""
    t: Number
    """This is the view's largest absolute statistic or, for a group, the root of Wald's."""
    p: Number
    """This is the p-value of `t`, allowing for the search over all features and views."""
    effect: Number
    """This slope, of `feature` alone, is evidence. It is not the size of the effect."""
    std_error: Number = math.nan
    interval: Interval
    detectable: Limit = math.inf

    @property
    def label(self) -> str:
        effect = "one effect" if self.exposure is None else f"in proportion to {self.exposure}"
        weights = "declared" if self.weights == "equal" else self.weights
        return f"{weights} weights, {effect}"


class Verdict(Record):
    p: Number
    significant: bool
    feature: str
    response: str | None = None
    """This group was named in advance and tested jointly. `feature` is then the headline's."""
    effect: Number
    """This is the headline of the declared regression: what one more unit of a period's weather
    does to that period's transformed outcome, on average over the regions."""
    interval: Interval
    """It is that regression's, and allows for the search. The test looks through sharper views,
    so it can reject while this holds zero."""
    effect_of: str = ""
    """This noun phrase says what has `effect`, such as “one more heatwave”."""
    detectable: Limit
    """This is the minimum detectable effect: the size of a transitory effect of `feature`, with the
    exposure of `view`, that would have been found 80% of the time."""
    view: View
    """This view carries the evidence."""
    views: list[View]
    persistence: Persistence
    """The effect is transitory (`passes`), persistent (`lasts`), or partly each (`fades`). This,
    `remaining` and its interval are copied from `dynamics`."""
    dynamics: Dynamics | None = None
    """Only a verdict that an earlier release stored lacks it."""
    remaining: Number = math.nan
    """This much of `effect` is left in the outcome's level two calendar periods later. It is NaN if
    the data do not identify it, or the horizon is shorter."""
    remaining_interval: Interval = (-math.inf, math.inf)
    plausible_definitions: list[str]
    """This confidence set holds the winner's group first, then those that the data cannot tell from
    it. Without a significant effect, it holds all of them."""
    definitions: int = 1
    """This many groups were searched."""
    level: float
    t: Number
    critical_t: Limit
    interval_critical: Limit = math.inf
    """An interval that allows for the search reaches so many standard errors to each side."""
    features: int
    """This many were searched, which is 1 if `model.feature` names it."""
    years: int
    """So many whole years were flipped, whatever the length of a row."""
    time: Time = Time.YEAR
    rows: int = 0
    """An outcome in levels has fewer than the panel, since a change needs the period before."""
    can_reject: bool
    uses_neighbours: bool = True
    """Without centres it is false: no view is `local`, and `efficient` ones ignore neighbours."""
    max_t_p: dict[str, Number]
    """This holds each feature's familywise p-value."""

    @property
    def lead(self) -> Lead:
        return Lead(self.feature, self.interval_critical, self.significant)

    def tidy(self) -> pd.DataFrame:
        """Return a table with one row for each view."""
        table = pd.DataFrame([dict(view) for view in self.views])
        table[["low", "high"]] = table.pop("interval").tolist()
        return table.assign(leads=[view == self.view for view in self.views])

    def plot(self, unit: str | None = None, beside: Estimate | None = None) -> Figure:
        """Draw the effect in that period and later, and each view's statistic.

        `unit` labels the axis. `beside` is the published procedure's estimate, in the same unit.
        """
        from heatwave_econ.plots.intervals import Row, verdict_plot
        from heatwave_econ.plots.style import PUBLISHED

        rows = [Row(f"In the same {self.time}", self.effect, self.interval)]
        for step in self.dynamics.steps[1:] if self.dynamics else []:
            if math.isfinite(step.effect):
                label = f"Left in {self.time} {step.periods_later}"
                rows.append(Row(label, step.effect, step.interval))
        if beside is not None:
            rows.append(Row("Published procedure", beside.coefficient, beside.interval, PUBLISHED))
        t = {capital(view.label): view.t for view in self.views}
        return verdict_plot(rows, unit or f"Effect of {self.feature}", t, self.critical_t)

    def __repr__(self) -> str:
        finding = "Significance" if self.significant else "No evidence"
        searched = f"the best of {self.features:,} features" if self.features > 1 else "one feature"
        if self.response:
            searched = f"all of {self.response} together"
        lines = [
            f"{finding} of an effect: p = {self.p:.3g}, for {searched} over {self.years} years.",
            f"  feature     {self.feature}",
            f"  view        {self.view.label}",
            f"  effect      {self.effect:.3g} in the same {self.time}; {1 - self.level:.0%} "
            f"interval {self.interval[0]:.3g} to {self.interval[1]:.3g}",
            f"  afterwards  {_IN_WORDS[self.persistence]}",
            f"  detectable  {self.detectable:.3g}",
        ]
        if self.definitions > 1:
            plausible = len(self.plausible_definitions)
            lines.append(f"  plausible   {plausible} of {self.definitions} definitions")
        return "\n".join(lines)

    __str__ = __repr__
