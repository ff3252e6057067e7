"""robustness.json and compare.json each hold the summaries of several runs."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from heatwave_econ.core.features import Feature
from heatwave_econ.core.outcome import Outcome
from heatwave_econ.core.records import Interval, Number, Record
from heatwave_econ.core.regions import Naming
from heatwave_econ.core.time import Time
from heatwave_econ.study.results.estimates import Regression
from heatwave_econ.study.results.restated import Restated
from heatwave_econ.study.results.verdict import Significance

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RunSummary(Record):
    """This holds a run's estimate and its test, and the published procedure's winner and effect."""

    synthetic: bool
    is_weather_by_region: bool = False
    outcome: Outcome
    effect_unit: str
    time: Time
    naming: Naming
    release: str | None
    n_obs: int
    definition: str
    feature: str
    coefficient: Number
    std_error: Number
    interval: Interval
    estimate: Restated | None
    """A variant gives the main run's headline under its own model, and a dataset its own."""
    why_no_estimate: str = ""
    """If there is none, this completes a sentence that starts with the variant."""
    search_adjusted_p: Number
    search_adjusted_interval: Interval
    """This is the interval of `estimate`."""
    search: Significance
    """This is the run's own test, in which another feature may lead."""
    main_feature: Regression | None
    """This regression, like the next, exists only if this run has its feature as a candidate."""
    paper_feature: Regression | None
    controls: list[str]
    """These features are forced into the model."""
    meanings: dict[str, Feature]
    """These describe the features named here, which the main run may not measure."""

    @property
    def effect(self) -> float:
        return self.estimate.headline.estimate if self.estimate else math.nan


class Attempt(Record):
    """This holds a run's result, or why its dataset cannot give one."""

    brief: RunSummary | None = None
    reason: str = ""


class SideBySide(Record):
    runs: dict[str, RunSummary]
    """The main run comes first, and is named `main` among variants."""
    skipped: dict[str, str]
    """Each run that was skipped maps to the reason."""

    def tidy(self) -> pd.DataFrame:
        shown = ("definition", "feature", "coefficient", "std_error", "search_adjusted_p", "n_obs")
        return pd.DataFrame(
            {"run": name, "outcome": run.outcome.name, "effect": run.effect}
            | {key: run[key] for key in shown}
            for name, run in self.runs.items()
        )

    @property
    def alike(self) -> dict[tuple[str, str], list[str]]:
        """Group the runs that have an estimate by its outcome and unit. Only those compare."""
        names: dict[tuple[str, str], list[str]] = {}
        for name, run in self.runs.items():
            if run.estimate:
                when = "" if run.time is Time.YEAR else f" in the same {run.time}"
                unit = f"Effect{when} of {run.estimate.headline.words} ({run.effect_unit})"
                names.setdefault((run.outcome.name, unit), []).append(name)
        return names

    def plot(self, labels: dict[str, str] | None = None) -> Figure:
        """Plot each run's estimate and p, with an axis for each unit. `labels` rename runs."""
        from heatwave_econ.plots.intervals import Row, Rows, interval_plot

        def row(name: str) -> Row:
            run, label = self.runs[name], (labels or {}).get(name, name)
            p = "p < 0.001" if run.search.p < 0.001 else f"p = {run.search.p:.2g}"
            return Row(label, run.effect, run.search_adjusted_interval, note=p)

        is_mixed = len({outcome for outcome, _ in self.alike}) > 1
        return interval_plot(
            [
                Rows([*map(row, names)], unit, outcome if is_mixed else "")
                for (outcome, unit), names in self.alike.items()
            ]
        )

    def __repr__(self) -> str:
        return self.tidy().to_string(index=False, float_format="{:.4g}".format)

    __str__ = __repr__
