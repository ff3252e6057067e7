"""summary.json holds the published procedure, and the data that it ran on."""

import pandas as pd
from pydantic import computed_field

from heatwave_econ.core.model import Transform
from heatwave_econ.core.origin import Planted, WeatherOrigin
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.selected import GroupFit, SetAside, SparseFit


class Summary(SetAside):
    synthetic: bool
    planted: Planted | None
    weather: WeatherOrigin
    outcome: str
    transform: Transform
    release: str | None
    cut_offs: tuple[float, float] | None
    deflated: bool
    cpi_months_filled: list[str]
    aggregate_rows: int
    areas_without_values: list[str]
    n_obs: int
    n_regions: int
    regions_lost: dict[str, int] = {}
    """It counts the regions that have no row in the panel, by reason."""
    group_lasso: GroupFit | None
    """This and the next are None if `model.feature` leaves nothing to select."""
    sparse_group_lasso: SparseFit | None
    regression: Regression
    paper_feature: Regression | None
    """This is the published feature's regression, if that feature is a candidate."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def n_counties(self) -> int:
        return self.n_regions

    def tidy(self) -> pd.DataFrame:
        return self.regression.tidy()

    def __repr__(self) -> str:
        mark = " (synthetic)" if self.synthetic else ""
        return f"The published procedure on {self.outcome}{mark}.\n{self.regression!r}"

    __str__ = __repr__
