"""A restated estimate is the main one's headline, from other rows or another model."""

from heatwave_econ.study.results.estimate import Coefficients
from heatwave_econ.study.results.sizes import Headline


class Restated(Coefficients):
    headline: Headline
    """It is NaN, and unbounded, if this fit cannot measure what the main estimate does."""
    n_obs: int
