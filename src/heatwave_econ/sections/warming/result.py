"""warming.json holds what the estimate implies for warmer years."""

import pandas as pd

from heatwave_econ.core.errors import some
from heatwave_econ.core.records import Interval, Number, Record

GRID = "grid"
"""This names the scenario of climate models that give changes, and no patterns."""
SCENARIO, MODEL, FEATURE = "scenario", "model", "feature"
AMOUNTS = ("percent", "mean", "total")


class Climate(Record):
    """This is a warmer climate: one that is even, or that of an ensemble of climate models."""

    name: str
    degrees: float
    """This is the warming in °C, on average over months, regions and models."""
    global_degrees: float | None = None
    """Patterns are scaled to this global warming."""
    local_degrees: dict[str, float] = {}
    """Each climate model has its own `degrees`. An even warming has no models."""

    @property
    def cases(self) -> list[tuple[str, str]]:
        """List its `scenario` and `model` as warmed.parquet has them."""
        return [(self.name, model) for model in self.local_degrees or [""]]

    @property
    def label(self) -> str:
        if self.global_degrees is not None:
            return f"{signed_degrees(self.global_degrees)} globally"
        return signed_degrees(self.degrees) + (" on average" if self.local_degrees else "")


def signed_degrees(degrees: float) -> str:
    return f"{degrees:+.3g} °C".replace("-", "−")


def even_climates(degrees: list[float]) -> list[Climate]:
    """Name the scenario of each even warming.

    >>> [climate.name for climate in even_climates([1, 2.5])]
    ['+1', '+2.5']
    """
    return [Climate(name=f"{value:+.12g}", degrees=value) for value in degrees]


class ImpliedChange(Record):
    """This is a change in the outcome. It is the mean over any climate models."""

    estimate: Number
    interval: Interval
    """This allows for the estimate's uncertainty and for the differences between models."""
    estimate_interval: Interval
    """This allows for the estimate's uncertainty alone."""
    climate_range: Interval
    """These are the lowest and the highest of the models, at the estimated coefficients."""
    climate_share: Number
    """The differences between models make this share of the variance behind `interval`."""
    by_model: dict[str, Number] = {}


class Scenario(Climate):
    feature_change: float
    """The result's `feature` changes by this, on average over regions, periods and models."""
    feature_changes: dict[str, float]
    """This gives the same for every feature that was measured again."""
    beyond_record: float
    """In this share of the rows that feature leaves its region's observed range."""
    percent: ImpliedChange | None
    """This is the change in the regions' sum. It is given if effects are in percent."""
    region_percent: ImpliedChange | None
    """This is the plain mean of the regions' own percentages, if effects are in percent."""
    mean: ImpliedChange
    """This is for one period, in the outcome's unit. It is the mean over regions, or over people
    if the outcome is per person."""
    total: ImpliedChange | None
    """This too is for one period. It needs an outcome per person, a count, or `warming.add_up`."""

    @property
    def is_ensemble(self) -> bool:
        return len(self.local_degrees) > 1


class WarmingResult(Record):
    feature: str
    """This is the feature of the estimate's headline."""
    features: list[str]
    """All of these were measured again, and count towards the changes."""
    significant: bool
    usual: float
    """This is the observed `feature`, on average over regions and periods."""
    regions: int
    regions_left_out: int
    """So many of the panel's regions are not in the estimate."""
    scenarios: list[Scenario]

    @property
    def even(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if not scenario.local_degrees]

    @property
    def modelled(self) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if scenario.local_degrees]

    @property
    def main(self) -> Scenario:
        """Choose the scenario to quote: the middle one, of the climate models' if there are any."""
        scenarios = self.modelled or self.even
        return scenarios[len(scenarios) // 2]

    @property
    def moves_anything(self) -> bool:
        return any(self.main.feature_changes.values())

    def tidy(self) -> pd.DataFrame:
        """Return a row for each scenario. Ensembles add columns for the parts of each interval."""
        has_ensemble, rows = self.main.is_ensemble, []
        for scenario in self.scenarios:
            row: dict[str, object] = {"name": scenario.name, "degrees": scenario.degrees}
            if self.modelled:
                row["models"] = len(scenario.local_degrees)
            row |= {key: scenario[key] for key in ("feature_change", "beyond_record")}
            for key, value in scenario.items():
                if isinstance(value, ImpliedChange):
                    row |= {key: value.estimate, **_ends(key, value.interval)}
                    if has_ensemble:
                        row |= _ends(f"{key}_estimate", value.estimate_interval)
                        row |= _ends(f"{key}_climate", value.climate_range)
                        row[f"{key}_climate_share"] = value.climate_share
            rows.append(row)
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        shown = [f"{key}{end}" for key in AMOUNTS for end in ("", "_low", "_high")]
        table = self.tidy().filter(["name", "degrees", "models", "feature_change", *shown])
        return (
            f"Warmer years, through {some(self.features)}. This extends a short-run response.\n"
            + table.to_string(index=False, float_format="{:.3g}".format)
        )

    __str__ = __repr__


def _ends(name: str, interval: tuple[float, float]) -> dict[str, float]:
    return {f"{name}_low": interval[0], f"{name}_high": interval[1]}
