"""inference.json holds the verdict, and the checks of the published procedure's answer."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import computed_field

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.study.results.estimates import Estimate, estimates_table
from heatwave_econ.study.results.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Errors are clustered by these. The keys are the same for any regions and parents.
BY_REGION, BY_PARENT, BY_YEAR = "county", "state", "year"
CLUSTERINGS = {
    BY_REGION: (BY_REGION,),
    BY_PARENT: (BY_PARENT,),
    BY_YEAR: (BY_YEAR,),
    "two_way": (BY_REGION, BY_YEAR),
    "state_and_year": (BY_PARENT, BY_YEAR),
}


class ErrorTest(Estimate):
    wild_bootstrap_p: Number | None = None
    conley_km: int | None = None


class Errors(Record):
    """This holds one feature's coefficient under each kind of standard error."""

    feature: str
    tests: dict[str, ErrorTest]
    """The keys are `CLUSTERINGS` (by parent only with two or more), `conley_500km` and so on."""
    max_t_p: Number | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def std_errors(self) -> dict[str, float]:
        return {kind: test.std_error for kind, test in self.tests.items()}


class Shares(Record):
    """This holds how often each candidate wins in resamples."""

    definitions: dict[str, float]
    choices: dict[str, dict[str, float]]
    """These go by the keys of `Group.choices`, then by value as text."""
    features: dict[str, float]


class Alternative(Record):
    """This is the regression on another definition's feature."""

    county: Estimate
    year: Estimate
    max_t_p: Number | None


class OtherModel(Record):
    """This is the same feature's regression with other controls or fixed effects."""

    terms: dict[str, Estimate]
    """The feature comes first. Errors are clustered by region."""
    by_year: Estimate
    time_effects: str
    trends: str
    n_obs: int
    n_regions: int
    within_r_squared: Number


class Dynamics(Record):
    """Weather enters in levels, from the next period's to that of two periods ago.

    The names are the same for months and quarters. Errors are by year.
    """

    n_obs: int
    next_year: Estimate
    this_year: Estimate
    last_year: Estimate
    two_years_ago: Estimate
    this_plus_last_year: Estimate
    lasting_effect: Estimate
    """This is the sum of this period's coefficient and the two before."""

    @property
    def terms(self) -> dict[str, Estimate]:
        return {name: value for name, value in self.items() if isinstance(value, Estimate)}


class Placebo(Record):
    p: Number
    share_significant_by_county: Number
    real_entry_penalty: Number
    real_county_t: Number
    entry_penalties: list[Number]
    county_t: list[Number]


class Band(Record):
    """This is the response at one value of the weather, with a band that allows for neighbours."""

    x: float
    effect: Number
    interval: Interval


class Assessment(Errors):
    """`feature` and its errors are the published procedure's; `search` is the verdict."""

    synthetic: bool
    level: float
    search: Verdict
    paper_feature: Errors | None
    selection_frequency: dict[str, float]
    """The highest comes first. This and the next two are empty if there was no search."""
    stability: dict[str, Shares]
    """These go by `state`, if there are enough parents to draw from, and by `year`."""
    winner_without_year: dict[int, str]
    every_definition: dict[str, Alternative]
    other_models: dict[str, OtherModel] = {}
    leads_and_lags: Dynamics | None
    placebo: Placebo | None
    left_out: dict[str, str] = {}
    """Each check that the model or the data rule out has a sentence that says why."""
    response_curves: dict[str, list[Band]] = {}
    """Each index of bins or degree days has the effect of one day at each temperature."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def search_adjusted_p(self) -> float:
        return self.search.p

    @computed_field  # type: ignore[prop-decorator]
    @property
    def search_adjusted_interval(self) -> tuple[float, float]:
        return self.search.interval

    def tidy(self) -> pd.DataFrame:
        """Tabulate the published procedure's coefficient under each kind of standard error."""
        return estimates_table(dict(self.tests), "errors")

    def plot(self) -> Figure:
        """Draw that coefficient's interval under each kind of standard error."""
        from heatwave_econ.plots.intervals import Row, Rows, interval_plot
        from heatwave_econ.plots.style import PUBLISHED

        rows = [Row(kind, t.coefficient, t.interval, PUBLISHED) for kind, t in self.tests.items()]
        return interval_plot([Rows(rows, f"Coefficient of {self.feature}")])

    def __repr__(self) -> str:
        errors = self.tidy().to_string(index=False, float_format="{:.4g}".format)
        return f"{self.search!r}\n\nThe published procedure, on {self.feature}:\n{errors}"

    __str__ = __repr__
