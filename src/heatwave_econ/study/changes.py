"""Write a model's fixed effects for the outcome's changes, as the test and the dynamics need them.

The change of an effect depends on its group now and on its group at the date before, so each pair
of groups has an intercept. A region's effect and its linear trend leave a drift, which counts once
for each period elapsed.
"""

from functools import partial

import numpy as np
import pandas as pd

from heatwave_econ.core.model import FixedEffect
from heatwave_econ.core.panel import Panel, add_column
from heatwave_econ.core.regions import REGION
from heatwave_econ.core.time import quarter_of
from heatwave_econ.stats.effects import codes
from heatwave_econ.study.design import Effect, effect_columns, label_rows


def elapsed_periods(dates: np.ndarray) -> np.ndarray:
    """Count the periods from each of these ascending dates back to the one before it."""
    return np.diff(dates, prepend=dates[0] - 1)


def absorbs_dates(panel: Panel) -> bool:
    """Tell whether the model's effects take out all that the regions share at a date."""
    date = tuple(panel.time.columns)
    return any(effect.spans(date) for effect in panel.model.fixed_effects(panel.time))


def effects_in_changes(
    panel: Panel, elapsed: np.ndarray
) -> tuple[list[Effect], dict[str, np.ndarray]]:
    """Return the effects and their columns, for rows whose changes span `elapsed` periods.

    The first is a drift for each region and season, whether or not the model has such effects.
    An outcome that is already differenced has the model's own effects beside that.
    """
    model, time, is_differenced = panel.model, panel.time, panel.outcome.transform.is_differenced
    effects, columns = effect_columns(model, time, label_rows(panel))
    before = columns if is_differenced else _labels_before(panel, elapsed, columns)
    add = partial(add_column, columns)

    def paired(labels: tuple[str, ...]) -> tuple[str, ...]:
        if is_differenced:
            return labels
        adding = [name for name in labels if _tells_more(before[name], columns[name])]
        return (*labels, *(add(f"{name}_before", before[name]) for name in adding))

    place = FixedEffect((REGION, *time.columns[1:]))
    changed = [Effect(paired(place.by), add("elapsed", elapsed))]
    declared = model.fixed_effects(time)
    for effect, (_, power) in zip(effects, declared, strict=True):
        if not power and not place.spans(effect.by):
            changed.append(Effect(paired(effect.by)))
        elif power and is_differenced:
            changed.append(effect)
        elif power > 1:
            now = (panel.period - panel.period.mean()) / time.per_year
            change = now**power - (now - elapsed / time.per_year) ** power
            changed.append(Effect(effect.by, add(f"change_{power}", change)))
    return changed, columns


def _labels_before(
    panel: Panel, elapsed: np.ndarray, labels: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return the labels at the date before. Without a row there, a covariate's label is today's."""
    time, period = panel.time, panel.period - elapsed
    before = labels | time.spelt_out(period)
    if "month" in time.columns:
        before["quarter"] = quarter_of(before["month"])
    if named := panel.model.label_columns:
        keys = pd.MultiIndex.from_arrays([panel.region, panel.period])
        row = keys.get_indexer(pd.MultiIndex.from_arrays([panel.region, period]))
        row = np.where(row >= 0, row, np.arange(len(row)))
        before |= {name: labels[name][row] for name in named}
    return before


def _tells_more(before: np.ndarray, now: np.ndarray) -> bool:
    """Tell whether rows that share a label now had different ones before."""
    group, earlier = codes(now), codes(before)
    one = np.empty(group.max() + 1, earlier.dtype)
    one[group] = earlier
    return bool((one[group] != earlier).any())
