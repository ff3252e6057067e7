"""These records describe the tables of weather behind the exhibits, which a package carries."""

import datetime

from heatwave_econ.core.records import Record


class HotDayRule(Record):
    variable: str
    percentile: float
    window_days: int
    baseline: str
    is_cold: bool = False


class AboutHotDays(Record):
    """hot_days.parquet has `month`, and for each rule the share of days beyond its threshold."""

    rules: dict[str, HotDayRule]
    """Each column has a rule. There are none if no spell is defined by a percentile."""


class AboutDay(Record):
    """day_map.parquet has `degc` by `latitude` and `longitude`, or by `region`."""

    day: datetime.date
    variable: str
    cell_degrees: tuple[float, float] | None
    """This is None if the weather is by region."""
    is_global: bool
