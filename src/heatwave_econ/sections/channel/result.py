"""channel.json: the effect of a second outcome on the first, with the weather as instrument."""

from typing import Literal

import pandas as pd

from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.records import Interval, Number, Record

Learner = Literal["forest", "deep_iv"]


class Slope(Record):
    """Its interval, and its p-value for zero, come from flipping the signs of whole years."""

    estimate: Number
    interval: Interval
    p: Number


class LearnerResult(Record):
    """One learner's account of how the effect differs between regions."""

    lower: Slope
    upper: Slope
    """The effect in the later years, in the halves of the regions as ranked on the earlier ones."""
    p: Number
    """That the two are equal."""
    effects: dict[str, float]
    """By region, from all years."""


class Variation(Record):
    traits: list[str]
    regions_without_traits: int
    first_year_tested: int
    learners: dict[Learner, LearnerResult]
    agreement: Number
    """The rank correlation of the two learners' effects."""


class Channel(Record):
    channel: Outcome
    effect: Number
    """On the outcome in the same year, of one more unit of the channel, or 1% if it is logged."""
    interval: Interval
    p: Number
    planted: float | None = None
    least_squares: Slope
    first_stage: Slope
    """Of the channel on the instrument."""
    first_stage_f: Number
    """Clustered by year."""
    reduced_form: Slope
    """Of the outcome on the instrument."""
    where_absent: Slope | None
    """The same in the regions without the channel, if there are enough. It should be zero."""
    features: int
    """How many make up the instrument."""
    closest_feature: str
    """The one most correlated with the channel."""
    years: list[int]
    """Those that have an instrument."""
    rows: int
    regions: int
    regions_absent: int
    rows_left_out: int
    """The panel's other rows: gaps in the channel, singletons, and areas that it has in parts."""
    ids_left_out: list[str]
    """Those of the channel's table that are no region's."""
    variation: Variation | None = None
    """None if the instrument is weak, or the years or regions are too few."""

    def tidy(self) -> pd.DataFrame:
        """One row an estimate."""
        slopes = {"two_stage": Slope(estimate=self.effect, interval=self.interval, p=self.p)}
        slopes |= {key: value for key, value in self.items() if isinstance(value, Slope)}
        return pd.DataFrame([{"slope": name, **slope} for name, slope in slopes.items()])

    def __repr__(self) -> str:
        return (
            f"Through {self.channel.name}, if the weather acts through nothing else.\n"
            + self.tidy().round(4).to_string(index=False)
        )

    __str__ = __repr__
