"""Set the variants beside the main specification."""

from collections.abc import Collection, Mapping

import numpy as np

from heatwave_econ.core.variables import RAIN
from heatwave_econ.sections.side_by_side import SAME_RESULTS
from heatwave_econ.sections.side_by_side.result import Attempt, RunSummary, SideBySide


def gather_variants(
    attempts: Mapping[str, Attempt], skipped: Mapping[str, str], of_cells: Collection[str] = ()
) -> SideBySide:
    """`attempts` start with `main`. `skipped` gives the reason why a variant was not run.

    A variant that changes no result is no evidence of robustness, so it is left out too. So are
    those `of_cells`, which only take cells to regions in another way, if the weather came by
    region. They would move the estimate by a trifle, through the few areas that are combined.
    """
    runs: dict[str, RunSummary] = {}
    left_out = dict(skipped)
    for name, attempt in attempts.items():
        if (run := attempt.brief) is None:
            left_out[name] = attempt.reason
        elif (name in of_cells and run.is_weather_by_region) or (
            "main" in runs and _repeats(run, runs["main"])
        ):
            left_out[name] = SAME_RESULTS
        else:
            runs[name] = run
    return SideBySide(runs=runs, skipped=left_out)


def has_same_estimate(run: RunSummary, main: RunSummary) -> bool:
    return _are_equal(*([one.effect, *one.search_adjusted_interval] for one in (run, main)))


def holds_temperature_fixed(run: RunSummary, main: RunSummary) -> bool:
    """Tell whether a variant forces in more measures of temperature.

    Its effect is then only what the weather adds to those, and no estimate of the whole.
    """
    added = (run.meanings[name] for name in run.controls if name not in main.controls)
    return any(feature.group.variable != RAIN.name for feature in added)


def _repeats(run: RunSummary, main: RunSummary) -> bool:
    names = ((one.feature, one.definition, one.search.feature) for one in (run, main))
    numbers = ([one.coefficient, one.std_error, one.search.t, one.search.p] for one in (run, main))
    return len(set(names)) == 1 and _are_equal(*numbers) and has_same_estimate(run, main)


def _are_equal(first: list[float], second: list[float]) -> bool:
    """Allow for rounding, since features are stored in single precision."""
    return np.allclose(first, second, rtol=1e-6, atol=0, equal_nan=True)
