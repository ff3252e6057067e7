"""Transform the outcome, lag it, and mark the rows that trimming drops."""

from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import PanelSettings
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.lookup import values_at
from heatwave_econ.core.outcome import History, Observed
from heatwave_econ.core.regions import REGION, Regions, positions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.sources.us.codes import STATE_POSTAL, are_counties, state_of

POOLED_AS_PUBLISHED = {"AK", "HI", "DC"}
"""The published study drops these states only after it has found its cut-offs."""


def outcome_years(first: int, last: int, settings: PanelSettings, time: Time = Time.YEAR) -> range:
    """Return the years of the outcome that a study of `first` to `last` reads.

    Differences start in the study's second period and need one more than their lags; levels start
    in the first.
    """
    return range(time.year_of(time.period_at(first, 1) - settings.lags), last + 1)


def transformed(
    observed: Observed, regions: Regions, years: range, settings: PanelSettings
) -> History:
    """Return the outcome as the model takes it, with a row for every id and period.

    The rows of parents that are not studied hold no values, so they are counted but move nothing.
    """
    transform, time = settings.transform, observed.time
    _check_states(settings, regions)
    ids = pd.Index(sorted(observed.table[REGION].unique()), dtype=str)
    table = time.key_table(ids, time.periods(years[0], years[-1]))
    table = table.join(values_at(observed.table, table, time))
    table = table.rename(columns={"value": "level"})
    parents = (
        {} if regions.parents is None else dict(zip(regions.ids, regions.parents, strict=True))
    )
    parent_of_id = ids.map(observed.parents | parents).astype("str")
    table["parent"] = parent_of_id.take(positions(table[REGION], ids))
    is_place = _is_place(table, regions)
    is_outside = is_excluded(table["parent"], pooled_scope(settings, regions))
    table[["level", "population"]] = table[["level", "population"]].mask(is_outside, axis=0)

    values = table["level"]
    if transform.is_logged:
        if len(wrong := table[is_place & (values <= 0)]):
            region, value = wrong.iloc[0][[REGION, "level"]]
            period = time.label(time.periods_of(wrong)[0])
            raise InputError(
                f"The outcome is {value:g} for {region} in {period}, and the transform {transform} "
                f"needs positive values ({len(wrong):,} are not). Use level or change."
            )
        values = np.log(values.where(values > 0))
    # Every calendar period has a row, so a shift by rows is a shift by periods.
    if transform.is_differenced:
        values = values.groupby(table[REGION]).diff()
    table[transform.column] = values = values * (100 if transform.is_logged else 1)
    lags = transform.lag_columns(settings.lags)
    for lag, name in enumerate(lags, start=1):
        table[name] = values.groupby(table[REGION]).shift(lag)

    percentiles = settings.trim_percentiles if transform.is_differenced else None
    outcome = observed.outcome.changed(transform=transform, trim_percentiles=percentiles)
    history = History(outcome, table, lags, time, observed.weight_source)
    return with_cut_offs(history, _cut_offs(history, is_place))


def trimmed_within(history: History, regions: Regions, scope: Scope, measured: pd.Index) -> History:
    """Take the cut-offs from the regions that have an outline and are `measured`, and no others.

    A study of every state but those in `POOLED_AS_PUBLISHED` keeps the published cut-offs.
    """
    if history.outcome.trim_percentiles is None:
        return history
    table, has_value = history.table, history.values.notna()
    parent, is_outside = table["parent"], is_excluded(table["parent"], scope)
    is_studied = ~is_outside & (positions(table[REGION], measured.intersection(regions.ids)) >= 0)
    # Of the excluded parents, only those that pool as published still hold values.
    is_in_lost_parent = parent.notna() & ~is_outside & ~parent.isin(parent[is_studied].unique())
    if (has_value & is_outside).any() and not (has_value & is_in_lost_parent).any():
        return with_cut_offs(history, _cut_offs(history, _is_place(table, regions)))
    history = with_cut_offs(history, _cut_offs(history, is_studied))
    marks = {name: history.table[name] & is_studied for name in ("is_extreme", "lag_is_extreme")}
    return replace(history, table=history.table.assign(**marks))


def with_cut_offs(history: History, cut_offs: tuple[float, float] | None) -> History:
    """Mark the rows whose value, or a lag of it, lies beyond the cut-offs."""
    low, high = cut_offs or (-np.inf, np.inf)
    anomalies = history.anomalies
    is_extreme = (anomalies < low) | (anomalies > high)
    by_region = is_extreme.groupby(history.table[REGION])
    lag_is_extreme = np.zeros(len(is_extreme), bool)
    for lag in range(1, len(history.lags) + 1):
        lag_is_extreme |= by_region.shift(lag, fill_value=False).to_numpy()
    table = history.table.assign(is_extreme=is_extreme, lag_is_extreme=lag_is_extreme)
    return replace(history, outcome=history.outcome.changed(cut_offs=cut_offs), table=table)


def pooled_scope(settings: PanelSettings, regions: Regions) -> Scope:
    """Return the parents whose values are used, if only to set the cut-offs."""
    states = set(settings.exclude_states)
    if states >= POOLED_AS_PUBLISHED:
        states -= POOLED_AS_PUBLISHED
    return settings.changed(exclude_states=sorted(states)).scope(of_counties=are_counties(regions))


def is_excluded(parent: pd.Series, scope: Scope) -> pd.Series:
    """Mark the rows whose parent is known and lies outside `scope`."""
    parents = parent.dropna().unique()
    return parent.isin(parents[~scope.keeps(parents)])


def refuse_parts(ids: pd.Series, regions: Regions) -> None:
    """Refuse an outcome that is given for the parts of a region but not for the whole."""
    held = set(ids.unique())
    homeless = held - set(regions.ids)
    wholes = (parts for whole, parts in regions.parts.items() if whole not in held)
    if split := sorted(part for parts in wholes for part in parts if part in homeless):
        raise InputError(
            f"The outcome has {some(split, 3)} apart, but the outlines join them into larger "
            "areas. Set counties.combine_areas to false."
        )


def _is_place(table: pd.DataFrame, regions: Regions) -> pd.Series:
    """Mark the rows of known places. Any other id may be a total."""
    return table["parent"].notna() | (positions(table[REGION], regions.ids) >= 0)


def _cut_offs(history: History, is_pooled: pd.Series) -> tuple[float, float] | None:
    percentiles = history.outcome.trim_percentiles
    if percentiles is None or (pooled := history.anomalies[is_pooled].dropna()).empty:
        return None
    low, high = np.percentile(pooled, percentiles).tolist()
    return low, high


def _check_states(settings: PanelSettings, regions: Regions) -> None:
    """Refuse a state to exclude that is misspelt, or whose counties have other parents."""
    if not are_counties(regions) or regions.parents is None:
        return
    states = set(settings.exclude_states) - POOLED_AS_PUBLISHED
    states -= {str(parent).upper() for parent in regions.parents}
    if misspelt := states - set(STATE_POSTAL.values()):
        raise InputError(
            f"panel.exclude_states: {some(sorted(misspelt))} is no postal code, such as TX."
        )
    if kept := states & set(map(state_of, regions.ids)):
        raise InputError(
            f"panel.exclude_states: the parents are not postal codes, so {some(sorted(kept))} "
            "would stay in. Use exclude_parents, or drop those counties."
        )
