"""channel.json holds the instrumented effect of a second outcome on the first."""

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
    """One learner says how the effect differs between regions."""

    lower: Slope
    upper: Slope
    """These are the later years' effects, in halves of the regions ranked on the earlier ones."""
    p: Number
    """This tests that the two are equal."""
    effects: dict[str, float]
    """These go by region, and come from all years."""


class Variation(Record):
    traits: list[str]
    regions_without_traits: int
    first_year_tested: int
    learners: dict[Learner, LearnerResult]
    agreement: Number
    """This is the rank correlation of the two learners' effects."""


class Channel(Record):
    channel: Outcome
    effect: Number
    """This is the same-year effect of one more unit of the channel, or of 1% if it is logged."""
    interval: Interval
    p: Number
    planted: float | None = None
    least_squares: Slope
    first_stage: Slope
    """This is the slope of the channel on the instrument."""
    first_stage_f: Number
    """The F statistic is clustered by year."""
    reduced_form: Slope
    """This is the slope of the outcome on the instrument."""
    where_absent: Slope | None
    """The reduced form should be zero in regions without the channel. Too few give None."""
    features: int
    """So many features make up the instrument."""
    closest_feature: str
    """This feature is the most correlated with the channel."""
    years: list[int]
    """These years have an instrument."""
    rows: int
    regions: int
    regions_absent: int
    rows_left_out: int
    """These rows are gaps in the channel, singletons, and areas that it has in parts."""
    ids_left_out: list[str]
    """These ids of the channel's table are no region's."""
    variation: Variation | None = None
    """This is None if the instrument is weak, or the years or regions are too few."""

    def tidy(self) -> pd.DataFrame:
        """Return a row for each estimate."""
        slopes = {"two_stage": Slope(estimate=self.effect, interval=self.interval, p=self.p)}
        slopes |= {key: value for key, value in self.items() if isinstance(value, Slope)}
        return pd.DataFrame([{"slope": name, **slope} for name, slope in slopes.items()])

    def __repr__(self) -> str:
        return (
            f"Through {self.channel.name}, if the weather acts through nothing else.\n"
            + self.tidy().round(4).to_string(index=False)
        )

    __str__ = __repr__
