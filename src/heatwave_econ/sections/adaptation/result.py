"""adaptation.json holds the estimate in parts of the panel, and over the long run."""

from typing import TYPE_CHECKING, Literal

import pandas as pd

from heatwave_econ.core.records import Record
from heatwave_econ.core.time import Time
from heatwave_econ.study.results.estimate import Equality
from heatwave_econ.study.results.sizes import Size, Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Design = Literal["by_period", "by_climate", "long_difference"]
TITLES = {
    "overall": "Main estimate",
    "by_period": "By period",
    "by_climate": "By climate",
    "long_difference": "Long difference",
}


class Part(Record):
    """This is the declared regression on some of the panel's rows."""

    label: str
    span: tuple[float, float]
    """This holds the first and last year, or the lowest and highest usual climate."""
    headline: Size
    """This is the effect of the main estimate's change in the weather, at its mean exposure."""
    terms: dict[str, Term]
    n_obs: int
    n_regions: int


class Split(Equality):
    """A split fits the declared regression in each part, with effects and slopes of its own."""

    parts: list[Part]
    rows_left_out: int
    """So many of the main estimate's rows are in no part's regression."""


class ClimateSplit(Split):
    climate: str
    """This names what the regions are sorted by, such as “temperature”."""
    unit: str


class LongDifference(Record):
    """This regresses the change in each region's mean outcome on that in its mean weather."""

    windows: list[tuple[int, int]]
    east_of: float | None
    headline: Size
    terms: dict[str, Size]
    """Their errors are clustered by parent, with fixest's correction."""
    n_obs: int
    """Each observation is a region."""
    n_parents: int
    effective_parents: float
    """The headline rests on as much as this many equal parents. The intervals allow for that."""
    is_weighted: bool
    regions_left_out: dict[str, int]
    """This counts the panel's other regions by the reason."""
    panel: Part
    """This is the declared regression on the same regions, weights and span of years."""

    @property
    def labels(self) -> list[str]:
        return [years_label(*window) for window in self.windows]


class AdaptationResult(Record):
    words: str
    """This noun phrase says what has the effect, such as “one more heatwave”."""
    unit: str
    time: Time = Time.YEAR
    overall: Part
    """This is the main estimate."""
    by_period: Split | None
    by_climate: ClimateSplit | None
    long_difference: LongDifference | None
    left_out: dict[Design, str]
    """Each of those three that is None has its reason here, as a sentence."""

    def tidy(self) -> pd.DataFrame:
        """Return a table with one row for each estimate of the headline."""
        rows = [_row("overall", self.overall.label, self.overall)]
        for design, split in (("by_period", self.by_period), ("by_climate", self.by_climate)):
            if split:
                rows += [_row(design, p.label, p) | {"p_equal": split.p_equal} for p in split.parts]
        if long := self.long_difference:
            early, late = long.labels
            rows.append(_row("long_difference", f"{late} less {early}", long))
            beside = f"{self.time.adjective.capitalize()} panel, {long.panel.label}"
            rows.append(_row("long_difference", beside, long.panel))
        return pd.DataFrame(rows, columns=[*rows[0], "p_equal"])

    def plot(self) -> Figure:
        """Draw every estimate on one axis."""
        from heatwave_econ.sections.adaptation.plot import adaptation_plot

        return adaptation_plot(self.tidy(), f"Effect of {self.words} ({self.unit})", TITLES)

    def __repr__(self) -> str:
        table = self.tidy().drop(columns="interval")
        lines = table.to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([lines, *self.left_out.values()])

    __str__ = __repr__


def years_label(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}–{last}"


def _row(design: str, label: str, found: Part | LongDifference) -> dict[str, object]:
    size = {key: found.headline[key] for key in ("estimate", "std_error", "interval")}
    return {"design": design, "label": label, **size, "n_obs": found.n_obs}
