"""These records hold one coefficient with its uncertainty, and the published regression."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import computed_field

from heatwave_econ.core.records import Interval, Number, Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Estimate(Record):
    coefficient: Number
    std_error: Number
    p: Number
    interval: Interval

    def __str__(self) -> str:
        return f"{self.coefficient:.4g} (standard error {self.std_error:.3g}, p = {self.p:.2g})"


def estimates_table(estimates: dict[str, Estimate], key: str) -> pd.DataFrame:
    """Return one row for each estimate, named in the column `key`."""
    rows = [(name, e.coefficient, e.std_error, e.p, *e.interval) for name, e in estimates.items()]
    return pd.DataFrame(
        rows, columns=[key, "coefficient", "std_error", "p", "interval_low", "interval_high"]
    )


class Regression(Estimate):
    """This holds one feature's effect, with errors clustered by region and a 95% interval."""

    feature: str
    controls: dict[str, Estimate]
    jackknife_correction: Number
    n_obs: int
    n_regions: int
    singletons_dropped: int
    small_sample_factor: Number
    within_r_squared: Number

    @computed_field  # type: ignore[prop-decorator]
    @property
    def n_counties(self) -> int:
        return self.n_regions

    def tidy(self) -> pd.DataFrame:
        """Return one row for each regressor, with the feature first."""
        return estimates_table({self.feature: self, **self.controls}, "term")

    def plot(self) -> Figure:
        """Draw the feature's coefficient and, on a scale of their own, the controls'."""
        from heatwave_econ.plots.intervals import Row, Rows, interval_plot
        from heatwave_econ.plots.style import PUBLISHED

        parts: list[dict[str, Estimate]] = [{self.feature: self}, self.controls]
        rows = [[Row(n, e.coefficient, e.interval, PUBLISHED) for n, e in p.items()] for p in parts]
        return interval_plot(
            [Rows(part, "Coefficient, with 95% interval") for part in rows if part]
        )

    def __repr__(self) -> str:
        return (
            f"Regression on {self.n_obs:,} rows, clustered by {self.n_regions:,} regions. "
            "Its errors ignore the search and neighbours.\n"
            + self.tidy().to_string(index=False, float_format="{:.4g}".format)
        )

    __str__ = __repr__
