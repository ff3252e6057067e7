"""These records hold what the two LASSOs choose. A `definition` is any group of features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.records import Number, Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LAGS = "lags"
"""This names the outcome's lags among the groups that enter."""


class GroupFit(Record):
    definition: str
    entry_penalty: float
    runner_up: str | None
    runner_up_penalty: float | None
    alpha: float
    penalty: float
    definitions_at_penalty: list[str]
    coefficients: dict[str, float]
    optimality_residual: Number
    entries: dict[str, float]
    """This holds the penalty at which each group enters, highest first."""


class SparseFit(GroupFit):
    feature: str
    features_entering: list[str]
    agrees_with_group_lasso: bool


class SetAside(Record):
    constant_features: list[str]
    identical_definitions: dict[str, str]
    """This maps each to the earlier one that it equals."""
    collinear_definitions: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Selected:
    group_lasso: GroupFit
    sparse_group_lasso: SparseFit
    set_aside: SetAside
    path: pd.DataFrame
    """The path has `method`, `penalty`, and the standardised coefficient of every column."""
    catalogue: Catalogue

    @property
    def definition(self) -> str:
        return self.group_lasso.definition

    @property
    def feature(self) -> str:
        return self.sparse_group_lasso.feature

    def __getitem__(self, key: str) -> object:
        return getattr(self, key) if hasattr(self, key) else self.set_aside[key]

    def tidy(self) -> pd.DataFrame:
        """Return one row for each definition, with its entry penalty under each method."""
        fits = {"group_lasso": self.group_lasso, "sparse_group_lasso": self.sparse_group_lasso}
        entries = pd.DataFrame({method: fit.entries for method, fit in fits.items()})
        return entries.drop(LAGS, errors="ignore").rename_axis("definition").reset_index()

    def plot(self) -> Figure:
        """Draw the size of every definition's coefficients along each method's path."""
        from heatwave_econ.plots.paths import PenaltyPath, path_plot

        group_of = {feature.name: feature.group.name for feature in self.catalogue.features}
        paths = []
        for method, title in (("group_lasso", "Group"), ("sparse_group_lasso", "Sparse Group")):
            fit = getattr(self, method)
            rows = self.path[self.path["method"] == method].set_index("penalty")
            sizes = (rows.filter(group_of).T ** 2).groupby(group_of).sum().T ** 0.5
            entries = {name: entry for name, entry in fit.entries.items() if name != LAGS}
            leaders = filter(None, [fit.definition, fit.runner_up])
            labels = {name: self.catalogue.groups[name].label for name in leaders}
            paths.append(PenaltyPath(f"{title} LASSO", sizes, entries, labels))
        return path_plot(paths)

    def __repr__(self) -> str:
        group = self.group_lasso
        runner_up = f", ahead of {group.runner_up}" if group.runner_up else ""
        return (
            f"Group LASSO selects {self.definition}{runner_up}.\n"
            f"Sparse Group LASSO selects {self.feature}.\n"
            "One is selected even if none matters: verdict() tells."
        )
