"""Warmer weather than there was, and what becomes of thresholds in it."""

from typing import Literal

from heatwave_econ.core.records import Record

Thresholds = Literal["held", "trailing", "moved"]
"""`held` stay as they were. `trailing` are a moving baseline's, as the warmer years enter it.
`moved` have risen with the climate."""
GRID = "grid"
SCENARIO, THRESHOLDS = "scenario", "thresholds"


class AboutWarmed(Record):
    """warmed.parquet has the feature's `value` by `scenario`, `thresholds`, `region` and `year`."""

    feature: str
    degrees: dict[str, float]
    """By scenario: the warming in °C, on average over months and regions."""


def uniform_scenarios(degrees: list[float]) -> dict[str, float]:
    """
    >>> uniform_scenarios([1, 2.5])
    {'+1': 1, '+2.5': 2.5}
    """
    return {f"{value:+.12g}": value for value in degrees}
