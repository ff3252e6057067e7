"""A size is a combination of the estimate's terms, with its interval."""

import math
from types import ModuleType
from typing import Annotated

from pydantic import BeforeValidator

from heatwave_econ.core.records import Interval, Number, Record


def _special() -> ModuleType:
    """Import SciPy's functions on first use, since a job that only reads results needs none."""
    from scipy import special

    return special


class Size(Record):
    """This is an estimate with its uncertainty. It is NaN, and unbounded, if not identified."""

    estimate: Number
    std_error: Number
    interval: Interval
    p: Number = math.nan

    @property
    def excludes_zero(self) -> bool:
        return self.interval[0] > 0 or self.interval[1] < 0

    def __str__(self) -> str:
        return f"{self.estimate:.3g} ({self.interval[0]:.3g} to {self.interval[1]:.3g})"


class Term(Size):
    std_error_by_year: Number
    """fixest gives this with `cluster = ~year`. No interval uses it."""
    std_error_clustered: Number = math.nan
    """fixest gives this with the clusters of `model.cluster`, if there are any."""


class Critical(Record):
    """This turns a standard error into an interval and a p-value that allow for the search."""

    level: float
    degrees_of_freedom: int
    tests: Annotated[float, BeforeValidator(lambda n: math.inf if n is None else n)] = 1.0
    """The search counts as so many independent t tests. It is 1 if there was none."""

    @property
    def tail(self) -> float:
        """Return the level at which each of those tests is run, by Šidák's correction."""
        return -math.expm1(math.log1p(-self.level) / self.tests)

    @property
    def value(self) -> float:
        """Return the number of standard errors that an interval reaches to each side."""
        if self.degrees_of_freedom < 1 or not self.tail:
            return math.inf
        return float(-_special().stdtrit(self.degrees_of_freedom, self.tail / 2))

    def reaching(self, value: float) -> Critical:
        """Count the search as so many tests that an interval reaches at least `value` errors."""
        tail = min(2 * float(_special().stdtr(max(self.degrees_of_freedom, 1), -value)), self.level)
        return self.changed(tests=math.log1p(-self.level) / math.log1p(-tail) if tail else math.inf)

    def adjusted(self, p: float) -> float:
        """Return a single test's p-value as it stands after the search."""
        return p if self.tests == 1 or p in (0, 1) else -math.expm1(math.log1p(-p) * self.tests)

    def size(self, estimate: float, std_error: float) -> Size:
        reach = self.value * float(std_error) if std_error else 0.0
        if not math.isfinite(estimate + reach):
            return Size(estimate=estimate, std_error=std_error, interval=(-math.inf, math.inf))
        t = abs(estimate) / std_error if std_error else 0.0
        return Size(
            estimate=estimate,
            std_error=std_error,
            interval=(estimate - reach, estimate + reach),
            p=self.adjusted(2 * _special().stdtr(self.degrees_of_freedom, -t)),
        )


class Exposure(Record):
    """The effect varies with this. Its values are the mean and two percentiles over the regions."""

    column: str
    """This names it in the formula, where it is less its mean."""
    mean: float
    low: float
    """This is the 10th percentile."""
    high: float
    """This is the 90th percentile."""


class AtExposure(Record):
    """This is the headline at a low and a high value of one exposure, with others at their mean."""

    low: Size
    high: Size
    difference: Size
    """This is `high` less `low`."""


class Contrast(Record):
    """This is the change in the weather whose effect is quoted."""

    feature: str
    """This one leads. Of powers or of a spline's terms, it is the linear one."""
    words: str
    """This noun phrase says what changes, such as “one more degree day over 29 °C”."""
    change: dict[str, float]
    """That adds this much to each of the features."""
    at: float | None = None
    reference: float | None = None
    """On a smooth daily curve, one day has the value `at` in place of this."""


class Headline(Size, Contrast):
    """This is the contrast's effect on the same period's outcome, on average over the regions."""

    std_error_clustered: Number = math.nan
    by_exposure: dict[str, AtExposure] = {}
