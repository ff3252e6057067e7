"""Fit the published regression, and those that check it, by statsmodels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit
from statsmodels.regression.linear_model import OLS, RegressionResults

from heatwave_econ.stats.variance import clustered_error
from heatwave_econ.study.design import Design
from heatwave_econ.study.results.estimates import Estimate


@dataclass(frozen=True)
class Fit:
    """A fit is a regression reduced to what any standard error needs."""

    design: Design
    results: RegressionResults
    scale: np.ndarray
    """The regressors were divided by this, or statsmodels would drop one beside a huge one."""

    @property
    def coefficients(self) -> np.ndarray:
        return self.results.params / self.scale

    @cached_property
    def influence(self) -> np.ndarray:
        """Return each row's share of each coefficient's sampling error, as `[row, regressor]`."""
        return self.results.model.pinv_wexog.T * self.results.resid[:, None] / self.scale

    def test(self, *clusterings: str, contrast: np.ndarray | None = None, level: float) -> Estimate:
        """Test the first coefficient, or a weighted sum of the first few."""
        weights = np.ones(1) if contrast is None else contrast
        clusters = [self.design.clusters[name] for name in clusterings]
        n_parameters = len(self.coefficients) + self.design.effects.parameters(*clusters)
        influence = self.influence[:, : len(weights)] @ weights
        return t_test(
            self.coefficients[: len(weights)] @ weights,
            clustered_error(influence, n_parameters, *clusters),
            min(int(cluster.max()) for cluster in clusters),
            level,
        )


def t_test(coefficient: float, error: float, degrees_of_freedom: float, level: float) -> Estimate:
    margin = stdtrit(degrees_of_freedom, 1 - level / 2) * error
    return Estimate(
        coefficient=coefficient,
        std_error=error,
        p=2 * stdtr(degrees_of_freedom, -abs(coefficient / error)),
        interval=(coefficient - margin, coefficient + margin),
    )


def least_squares(design: Design, features: list[str]) -> Fit:
    """Regress the outcome on these features and the controls, with the fixed effects."""
    regressors = design.columns(features + design.controls)
    scale = np.where(regressors.any(axis=0), regressors.std(axis=0), np.inf)
    return Fit(design, OLS(design.values[:, 0], regressors / scale, hasconst=False).fit(), scale)
