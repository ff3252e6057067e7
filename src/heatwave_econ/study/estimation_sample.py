"""Join the outcome to the weather, and account for every row lost on the way."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.features import Catalogue
from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model, Transform
from heatwave_econ.core.outcome import History
from heatwave_econ.core.panel import Loss, Panel, Roles, free_name
from heatwave_econ.core.regions import REGION, Regions, positions
from heatwave_econ.core.scope import Scope
from heatwave_econ.study.roles import LACKS_A_COLUMN, attrition, mean_population, with_model
from heatwave_econ.study.transforms import is_excluded, trimmed_within, with_cut_offs

_GAPS, _GAPS_IN_TWO = "Gaps in the weather", "Gaps in this or last {}'s weather"
_TRIMMED = " trimmed"
_UNTRIMMED = WeakKeyDictionary[Panel, Panel]()  # The estimate and each of its checks ask for one.


def build_panel(
    history: History,
    levels: Levels,
    regions: Regions,
    scope: Scope,
    model: Model,
    covariates: pd.DataFrame | None = None,
    catalogue: Catalogue | None = None,
) -> Panel:
    """Build the estimation sample. `catalogue` lists the features to use, if not all."""
    transform, naming, time = history.outcome.transform, regions.naming, history.time
    if levels.time is not time:
        raise InputError(
            f"The outcome is by {time}, but the features are by {levels.time}. Give both the same "
            "`time`."
        )
    catalogue = levels.catalogue if catalogue is None else catalogue
    has_gap = reduce(np.logical_or, (np.isnan(levels.map(name)) for name in catalogue.names))
    history = trimmed_within(history, regions, scope, levels.ids[~has_gap.all(axis=1)])
    periods = levels.periods[1:] if transform.is_differenced else levels.periods
    rows = history.table[np.isin(time.periods_of(history.table), periods)]
    _check_scope(scope, regions, rows["parent"].dropna().unique())

    start = Loss.of(f"{naming.unit}-{time.plural} in the outcome table", 0, rows[REGION])
    reasons = _reasons_to_drop(rows, history, levels, has_gap.ravel(), regions, scope)
    kept, losses = attrition(rows[REGION], reasons, (start,), naming)

    own_columns = [transform.column, *history.lags]
    outcome, *lags = (free_name(name, catalogue.by_name) for name in own_columns)
    data = rows.loc[kept, [*time.keys, *own_columns]].set_axis([*time.keys, outcome, *lags], axis=1)
    panel = Panel(
        data=data.reset_index(drop=True),
        roles=Roles(outcome=outcome, lags=lags),
        model=model,
        catalogue=catalogue,
        regions=regions,
        outcome=history.outcome,
        levels=levels,
        covariates=covariates,
        population=mean_population(rows["population"], rows[REGION]),
        attrition=losses,
        regions_without_outcome=len(scope.within(regions).ids.difference(rows[REGION].unique())),
        history=history,
        scope=scope,
        time=time,
    )
    return replace(with_model(panel, model), history=history)


def respecified(panel: Panel, model: Model, catalogue: Catalogue) -> Panel:
    """Return the panel as if it had been built with this model and only these features."""
    needs_other_columns = catalogue.names != panel.catalogue.names or any(
        getattr(model, key) != getattr(panel.model, key)
        for key in ("weights", "covariates", "controls", "label_columns", "family")
    )
    reversible = (*LACKS_A_COLUMN, _GAPS, _GAPS_IN_TWO.format(panel.time))
    may_regain_rows = any(loss.rows_lost for loss in panel.attrition if loss.step in reversible)
    if not (needs_other_columns and may_regain_rows):
        changed = with_model(replace(panel, catalogue=catalogue), model)
        return replace(changed, history=panel.history)
    if panel.history is None or panel.scope is None or panel.levels is None:
        raise InputError(
            "This panel lacks rows that another model could use. Run the workflow or build_panel "
            "again, and use the new panel."
        )
    return build_panel(
        panel.history, panel.levels, panel.regions, panel.scope, model, panel.covariates, catalogue
    )


def untrimmed(panel: Panel) -> Panel:
    """Return the panel with the rows that trimming dropped. That needs its `history`."""
    history = panel.history
    was_trimmed = any(loss.rows_lost for loss in panel.attrition if loss.step.endswith(_TRIMMED))
    if not was_trimmed or history is None or panel.scope is None or panel.levels is None:
        return panel
    if panel not in _UNTRIMMED:
        whole = replace(history, outcome=history.outcome.changed(trim_percentiles=None))
        sources = with_cut_offs(whole, None), panel.levels, panel.regions, panel.scope
        _UNTRIMMED[panel] = build_panel(*sources, panel.model, panel.covariates, panel.catalogue)
    return _UNTRIMMED[panel]


def unmatched(history: History, levels: Levels, regions: Regions, scope: Scope) -> pd.DataFrame:
    """List the ids within `scope` that have an outcome but no weather, or the reverse."""
    known = history.table.drop_duplicates(REGION).set_index(REGION)["parent"]
    parents = known.combine_first(pd.Series(regions.parents, regions.ids, dtype="str"))
    ids = known.index.symmetric_difference(levels.ids).sort_values()
    ids = ids[~ids.isin(regions.out_of_bounds)]
    ids = ids[scope.keeps(parents[ids]) | parents[ids].isna()]
    lacks = np.where(ids.isin(known.index), "outline or weather", "outcome")
    return pd.DataFrame({regions.naming.id_column: ids, "lacks": lacks})


def _reasons_to_drop(
    rows: pd.DataFrame,
    history: History,
    levels: Levels,
    has_gap: np.ndarray,
    regions: Regions,
    scope: Scope,
) -> dict[str, np.ndarray | pd.Series]:
    """Mark the rows that each reason applies to, in the order in which they are counted.

    `has_gap` is a flattened map of `levels`.
    """
    transform = history.outcome.transform
    noun = "growth" if transform is Transform.GROWTH else "the outcome"
    is_outside = is_excluded(rows["parent"], scope)
    # An excluded parent's values were set aside, so they are not counted as missing.
    with_values = rows["parent"][rows["level"].notna()].unique()
    is_set_aside = is_outside & ~rows["parent"].isin(with_values)
    reasons: dict[str, np.ndarray | pd.Series] = {
        f"{noun} missing": rows[transform.column].isna() & ~is_set_aside,
        f"a lag of {noun} missing": rows[history.lags].isna().any(axis=1) & ~is_set_aside,
    }
    if transform.is_differenced:
        reasons[noun + _TRIMMED] = rows["is_extreme"]
        reasons[f"a lag of {noun}{_TRIMMED}"] = rows["lag_is_extreme"]
    if regions.parents is not None:
        reasons[f"{regions.naming.parent} excluded"] = is_outside
    if regions.bounds:
        reasons[f"not {regions.bounds}"] = rows[REGION].isin(regions.out_of_bounds)

    region = positions(rows[REGION], levels.ids)
    is_unmatched = (region < 0) | (positions(rows[REGION], regions.ids) < 0)
    reasons["no outline or no weather for the area"] = is_unmatched
    cell = region * len(levels.periods) + levels.time.periods_of(rows) - levels.periods[0]
    cell[region < 0] = 0
    if transform.is_differenced:
        reasons[_GAPS_IN_TWO.format(levels.time)] = has_gap[cell] | has_gap[cell - 1]
    else:
        reasons[_GAPS] = has_gap[cell]
    return reasons


def _check_scope(scope: Scope, regions: Regions, others: Iterable[str]) -> None:
    """Refuse a misspelt parent, which would leave the study with other regions than were meant."""
    parents = [] if regions.parents is None else sorted({*regions.parents, *others})
    named = [*scope.only, *(name for name in scope.excluded if name not in scope.if_present)]
    if unknown := [name for name in named if not Scope(only=[name]).keeps(parents).any()]:
        remedy = "Set regions.parent_column (weather.parent_column without outlines)"
        known = f"They are {some(parents, 12)}" if parents else remedy
        raise InputError(f"panel: {some(unknown)} is no parent of any region. {known}.")
