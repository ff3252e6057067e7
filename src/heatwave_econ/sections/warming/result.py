"""warming.json holds what the verdict's effect implies for warmer years."""

from typing import Literal

import pandas as pd

from heatwave_econ.core.records import Interval, Number, Record

Thresholds = Literal["held", "trailing", "moved"]
"""`held` stay as they were. `trailing` are a moving baseline's, as the warmer years enter it.
`moved` have risen with the climate."""
GRID = "grid"
SCENARIO, THRESHOLDS = "scenario", "thresholds"


class AboutWarmed(Record):
    """warmed.parquet has the feature's `value` by `scenario`, `thresholds`, `region` and `year`."""

    feature: str
    degrees: dict[str, float]
    """Each scenario maps to its warming in °C, on average over months and regions."""


def uniform_scenarios(degrees: list[float]) -> dict[str, float]:
    """Name the scenario of each even warming.

    >>> uniform_scenarios([1, 2.5])
    {'+1': 1, '+2.5': 2.5}
    """
    return {f"{value:+.12g}": value for value in degrees}


class ImpliedChange(Record):
    """This is a change in the outcome, for a year."""

    estimate: Number
    """The estimate is NaN unless the verdict finds an effect."""
    interval: Interval
    """This spans all that the verdict's interval allows."""


class Scenario(Record):
    name: str
    degrees: float
    """The warming is averaged over months and regions."""
    thresholds: Thresholds
    feature_change: float
    """The change is averaged over regions and years."""
    beyond_record: float
    """In this share of region-years the feature leaves the range that its region has seen."""
    percent: ImpliedChange | None
    """This is given if the outcome is logged."""
    mean: ImpliedChange
    """This mean in the outcome's unit is over regions, or over people if it is per person."""
    total: ImpliedChange | None
    """This is given if the outcome is per person, or `warming.add_up` is set."""

    @property
    def label(self) -> str:
        degrees = f"{self.degrees:+.3g} °C".replace("-", "−")
        return f"By month and place, {degrees} on average" if self.name == GRID else degrees


class WarmingResult(Record):
    feature: str
    significant: bool
    usual: float
    """This is the observed feature, on average over regions and years."""
    regions: int
    regions_left_out: int
    """So many of the panel's regions lack the verdict's exposure."""
    scenarios: list[Scenario]

    @property
    def held(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if scenario.thresholds == "held"]

    @property
    def main(self) -> Scenario:
        """Choose the scenario to quote: the user's grid, or else the middle one."""
        held = self.held
        return held[-1] if held[-1].name == GRID else held[len(held) // 2]

    def tidy(self) -> pd.DataFrame:
        """Return a row for each scenario and treatment of thresholds."""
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
