"""Transform the outcome, lag it, and mark the rows that trimming drops."""

import numpy as np
import pandas as pd

from heatwave_econ.config.analysis import PanelSettings
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.outcome import History, Observed
from heatwave_econ.core.regions import KEYS, REGION, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.sources.us.codes import STATE_POSTAL, are_counties, state_of

POOLED_AS_PUBLISHED = {"AK", "HI", "DC"}
"""The published study drops these states only after it has found its cut-offs."""


def outcome_years(first: int, last: int, settings: PanelSettings) -> range:
    """Return the years of the outcome that a study of `first` to `last` reads.

    Differences start in the second study year and need one year more than their lags; levels start
    in the first.
    """
    return range(first - settings.lags, last + 1)


def transformed(
    observed: Observed, regions: Regions, years: range, settings: PanelSettings
) -> History:
    """Return the outcome as the model takes it, with a row for every id and year.

    The rows of parents that are not studied hold no values, so they are counted but move nothing.
    """
    transform = settings.transform
    _check_states(settings, regions)
    every_year = pd.MultiIndex.from_product(
        [sorted(observed.table[REGION].unique()), years], names=KEYS
    )
    table = observed.table.set_index(KEYS).reindex(every_year).reset_index()
    table = table.rename(columns={"value": "level"})
    parents = (
        {} if regions.parents is None else dict(zip(regions.ids, regions.parents, strict=True))
    )
    table["parent"] = table[REGION].map(observed.parents | parents).astype("str")
    is_place = table[REGION].isin(regions.ids) | table["parent"].notna()
    is_outside = is_excluded(table["parent"], pooled_scope(settings, regions))
    table[["level", "population"]] = table[["level", "population"]].mask(is_outside, axis=0)

    values = table["level"]
    if transform.is_logged:
        if len(wrong := table[is_place & (values <= 0)]):
            region, year, value = wrong.iloc[0][[*KEYS, "level"]]
            raise InputError(
                f"The outcome is {value:g} for {region} in {year}, and the transform {transform} "
                f"needs positive values ({len(wrong):,} are not). Use level or change."
            )
        values = np.log(values.where(values > 0))
    # Every calendar year has a row, so a shift by rows is a shift by years.
    if transform.is_differenced:
        values = values.groupby(table[REGION]).diff()
    table[transform.column] = values = values * (100 if transform.is_logged else 1)
    lags = transform.lag_columns(settings.lags)
    for lag, name in enumerate(lags, start=1):
        table[name] = values.groupby(table[REGION]).shift(lag)

    # An id that is no known place may be a total, and must not move the cut-offs.
    pooled, trim = values[is_place].dropna(), settings.trim_percentiles
    cut_offs = None
    if trim and transform.is_differenced and len(pooled):
        cut_offs = tuple(np.percentile(pooled, trim).tolist())
    low, high = cut_offs or (-np.inf, np.inf)
    table["is_extreme"] = (values < low) | (values > high)
    table["lag_is_extreme"] = ((table[lags] < low) | (table[lags] > high)).any(axis=1)
    return History(observed.outcome.changed(transform=transform, cut_offs=cut_offs), table, lags)


def needs_positive_values(settings: PanelSettings, regions: Regions) -> bool:
    """Tell whether every region's outcome will be logged, so that a reader may refuse a zero.

    Otherwise `transformed` refuses those of the parents that are studied.
    """
    keeps_all = (
        regions.parents is None or pooled_scope(settings, regions).keeps(regions.parents).all()
    )
    return settings.transform.is_logged and bool(keeps_all)


def is_excluded(parent: pd.Series, scope: Scope) -> pd.Series:
    """Mark the rows whose parent is known and lies outside `scope`."""
    parents = parent.dropna().unique()
    return parent.isin(parents[~scope.keeps(parents)])


def refuse_parts(ids: pd.Series, regions: Regions) -> None:
    """Refuse an outcome that is given for the parts of a region but not for the whole."""
    held = set(ids)
    homeless = held - set(regions.ids)
    wholes = (parts for whole, parts in regions.parts.items() if whole not in held)
    if split := sorted(part for parts in wholes for part in parts if part in homeless):
        raise InputError(
            f"The outcome has {some(split, 3)} apart, but the outlines join them into larger "
            "areas. Set counties.combine_areas to false."
        )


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


def pooled_scope(settings: PanelSettings, regions: Regions) -> Scope:
    """Return the parents whose values set the cut-offs."""
    states = set(settings.exclude_states)
    if states >= POOLED_AS_PUBLISHED:
        states -= POOLED_AS_PUBLISHED
    return settings.changed(exclude_states=sorted(states)).scope(of_counties=are_counties(regions))
