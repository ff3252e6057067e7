"""warming.json: what the verdict's effect implies for warmer years."""

import pandas as pd

from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.sections.warming.scenarios import GRID, Thresholds


class ImpliedChange(Record):
    """A change in the outcome, for a year."""

    estimate: Number
    """NaN unless the verdict finds an effect."""
    interval: Interval
    """All that the verdict's interval allows."""


class Scenario(Record):
    name: str
    degrees: float
    """On average over months and regions."""
    thresholds: Thresholds
    feature_change: float
    """On average over regions and years."""
    beyond_record: float
    """The share of region-years in which the feature leaves the range that its region has seen."""
    percent: ImpliedChange | None
    """If the outcome is logged."""
    mean: ImpliedChange
    """In the outcome's unit, over regions; over people, if it is per person."""
    total: ImpliedChange | None
    """If the outcome is per person, or `warming.add_up` is set."""

    @property
    def label(self) -> str:
        degrees = f"{self.degrees:+.3g} °C".replace("-", "−")
        return f"By month and place, {degrees} on average" if self.name == GRID else degrees


class WarmingResult(Record):
    feature: str
    significant: bool
    usual: float
    """The feature as it was, on average over regions and years."""
    regions: int
    regions_left_out: int
    """Of the panel's, for lack of the verdict's exposure."""
    scenarios: list[Scenario]

    @property
    def held(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if scenario.thresholds == "held"]

    @property
    def main(self) -> Scenario:
        """The one to quote: the user's grid, or else the middle one."""
        held = self.held
        return held[-1] if held[-1].name == GRID else held[len(held) // 2]

    def tidy(self) -> pd.DataFrame:
        """One row a scenario and treatment of thresholds."""
        rows = []
        for scenario in self.scenarios:
            row: dict[str, object] = {}
            for key, value in scenario.items():
                if isinstance(value, ImpliedChange):
                    low, high = value.interval
                    row |= {key: value.estimate, f"{key}_low": low, f"{key}_high": high}
                elif value is not None:
                    row[key] = value
            rows.append(row)
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        table = self.tidy().drop(columns=["degrees", "beyond_record"])
        return (
            f"Warmer years, through {self.feature} alone. This extends a short-run response.\n"
            + table.to_string(index=False, float_format="{:.3g}".format)
        )

    __str__ = __repr__
