"""Build a panel from an outcome and measured weather."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd

from heatwave_econ.api import frames
from heatwave_econ.api.keywords import BuildPanelKeywords, panel_settings
from heatwave_econ.config.catalogue import catalogue_of
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.histograms import unpacked
from heatwave_econ.core.levels import Levels, TableNotes, as_maps
from heatwave_econ.core.lookup import time_of
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import WEIGHT, Observed, Outcome
from heatwave_econ.core.panel import Panel
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.sources.id_schemes import scheme_of
from heatwave_econ.sources.outcomes import refuse_changed_ids
from heatwave_econ.sources.region_frames import as_regions
from heatwave_econ.sources.us.codes import are_counties
from heatwave_econ.study import estimation_sample
from heatwave_econ.study.roles import POPULATION, column_named
from heatwave_econ.study.transforms import outcome_years, pooled_scope, refuse_parts, transformed

MAX_YEARS = 1000

log = logging.getLogger(__name__)


def build_panel(
    outcome: pd.DataFrame,
    heat: pd.DataFrame | Levels,
    regions: pd.DataFrame | Regions | None = None,
    *,
    time: Literal["year", "quarter", "month"] | None = None,
    covariates: pd.DataFrame | None = None,
    name: str = "the outcome",
    indices: Mapping[str, Any] | None = None,
    seasons: Mapping[str, Any] | None = None,
    missing: Sequence[float] | None = None,
    not_missing: Sequence[float] | None = None,
    **settings: Unpack[BuildPanelKeywords],
) -> Panel:
    """Transform an outcome, lag and trim it, and join it to the weather.

    Parameters
    ----------
    outcome
        An id column (`fips` or `region`), `year` and `value`, as published: not logged or
        differenced. NaN is missing. A `population` column allows `weights="population"`, and is
        the exposure of `family="poisson"`. `weights` may name any other column.
    heat
        The id, `year` and features in levels, as `aggregate` gives them. Any other column is a
        feature of your own. Its years are the study's.
    regions
        A GeoDataFrame, or the id with `latitude` and `longitude`; either may have `name` and
        `parent`. Without centres, nothing can allow for neighbours by distance.
    time
        What a row is. By default it is a year, unless `heat` was measured otherwise. Frames by
        month or quarter have a column of that name beside `year`, or a `date` in place of both.
    covariates
        The id, perhaps periods as long as the study's or longer, and your variables. Each enters
        only where a `model` setting names it, here or later. Text serves in `effects`, `cluster`
        and `by`.
    name
        What to call the outcome.
    indices, seasons
        Those that `heat` was measured with, so that an index's columns are one group with a curve.
    missing
        These numbers mark a gap in `outcome`. In the other frames, make such marks NaN.
    not_missing
        These numbers are true values. One such as -999 is otherwise refused, in any frame.
    **settings
        The `panel` settings, such as `transform`, `lags` and `trim_percentiles`, and the `model`
        settings, which `select`, `regress`, `verdict` and `infer` then follow.

    Returns
    -------
    Panel
        `tidy()` is its table, and `attrition` counts every row lost. With `growth` or `change`
        the features are differenced before any row is dropped, so rows start in the second period.

    Examples
    --------
    >>> keys = pd.MultiIndex.from_product([list("abcdefghijkl"), range(2000, 2010)])
    >>> rng = np.random.default_rng(0)
    >>> heat = pd.DataFrame({"hot": rng.poisson(9, 120)}, keys).rename_axis(["region", "year"])
    >>> crop = (50 - heat["hot"] + rng.normal(size=120)).rename("value")
    >>> build_panel(crop, heat, transform="log", lags=0, name="yield")
    <Panel: yield (log), 120 rows, 12 regions, 2000-2009, 1 candidate features>
    """
    outcome = frames.with_marks(outcome, missing=missing, not_missing=not_missing)
    heat, covariates = (frames.with_marks(f, not_missing=not_missing) for f in (heat, covariates))
    if not isinstance(regions, Regions):
        regions = _regions_in(heat) if regions is None else as_regions(regions)
    chosen, model = panel_settings(settings, regions)
    if isinstance(heat, Levels):
        if indices is not None or seasons is not None:
            raise InputError("indices, seasons: measured levels know their own. Drop the keywords.")
        levels = heat
    else:
        levels = _as_levels(heat, regions, frames.as_time(time, heat), indices, seasons)
    if time is not None and frames.as_time(time) is not levels.time:
        raise InputError(f"time: heat is by {levels.time}. Measure it with time={time!r}.")
    years = outcome_years(int(levels.years[0]), int(levels.years[-1]), chosen, levels.time)
    table = frames.keyed(outcome, "outcome", regions, levels.time)
    observed = _observed(table, regions, pooled_scope(chosen, regions), years, levels.time, model)
    history = transformed(replace(observed, outcome=Outcome(name=name)), regions, years, chosen)
    if covariates is not None:
        covariates = _as_covariates(covariates, regions, levels.time, model)
    scope = chosen.scope(of_counties=are_counties(regions))
    return estimation_sample.build_panel(history, levels, regions, scope, model, covariates)


def _regions_in(heat: pd.DataFrame | Levels) -> Regions:
    table, id_column = frames.flat(heat.tidy() if isinstance(heat, Levels) else heat, "heat")
    return as_regions(table[[id_column]].dropna().drop_duplicates())


def _as_covariates(frame: pd.DataFrame, regions: Regions, time: Time, model: Model) -> pd.DataFrame:
    """Keep the columns of numbers, and those of text. A named regressor must be numbers."""
    table = frames.keyed(frame, "covariates", regions, time, may_be_coarser=True)
    table = table.rename(columns=str)
    keys = table.filter(time_of(table, time).keys)
    named = {n.lower() for n in [*model.covariates, *model.controls, *model.exposures]}
    named.add(model.weights.lower())
    numeric = table.select_dtypes(["number", "bool"])
    variables = table.columns.drop(keys.columns)
    used = [name for name in variables if name in numeric or name.lower() in named]
    text = table[variables.drop(used)].select_dtypes(["object", "string", "category"])
    labels, named_labels = {}, {name.lower() for name in model.label_columns}
    for name in text:
        try:
            labels[name] = frames.labels(table, name, "covariates")
        except InputError as error:
            if name.lower() in named_labels:
                raise
            log.warning("A covariate is left out. %s", error)
    return pd.concat(
        [keys, frames.numbers(table, used, "covariates"), pd.DataFrame(labels)], axis=1
    )


def _as_levels(
    heat: pd.DataFrame, regions: Regions, time: Time, indices: Any, seasons: Any
) -> Levels:
    table = frames.keyed(heat, "heat", regions, time).rename(columns=str)
    notes = TableNotes.read(heat)
    if notes.differenced and any(n in table for group in notes.groups.values() for n in group):
        raise InputError(
            "heat must be in levels, and these features are a panel's first differences. Give "
            "that panel's `levels`."
        )
    catalogue = catalogue_of(table.columns.drop(time.keys), indices, seasons, notes.groups, time)
    if not catalogue.features:
        raise InputError(f"heat has no column but the id and {time}.")
    years = np.arange(table[YEAR].min(), table[YEAR].max() + 1)
    if len(years) > MAX_YEARS:
        raise InputError(f"heat runs from {years[0]} to {years[-1]}. Check its years.")
    given = frames.numbers(table, catalogue.names, "heat")
    ids, values = as_maps(table, given, years, time)
    return Levels(catalogue, ids, years, values, histograms=unpacked(notes.histograms), time=time)


def _observed(
    table: pd.DataFrame, regions: Regions, scope: Scope, years: range, time: Time, model: Model
) -> Observed:
    table = table.rename(columns=str)
    weight = column_named(model.weight_column, table) if model.weight_column else None
    others = [name for name in table if name not in time.keys]
    people = (column_named(POPULATION, others) if len(others) > 1 else None) or POPULATION
    others = [name for name in others if name != people]
    if len(others) > 1:
        others = [name for name in others if name != weight or name == "value"]
    if "value" not in others and len(others) != 1:
        raise InputError(f"outcome: name the outcome's column `value`. It has {some(others)}.")
    sources = {"value": "value" if "value" in others else others[0], "population": people}
    if weight:
        sources[WEIGHT] = weight
    is_studied = scope.within(regions).knows(table[REGION]) & table[YEAR].isin(years)
    columns = list(dict.fromkeys(sources.values()))
    read = frames.numbers(table.reindex(columns=columns), columns, "outcome", is_studied)
    values = pd.DataFrame({name: read[source] for name, source in sources.items()})
    if len(negative := values["population"][is_studied & (values["population"] < 0)]):
        raise InputError(f"outcome: population holds {negative.iloc[0]:g}. Make a gap NaN.")
    known = table[time.keys].join(values).dropna(subset="value")
    if not known[YEAR].isin(years).any():
        raise InputError(f"outcome has no value in {years[0]}-{years[-1]}, the years of heat.")
    studied = known[known[YEAR].isin(years)]
    refuse_changed_ids(studied, regions, "outcome")
    scheme_of(regions).require_same_areas(
        set(studied[REGION].unique()), set(regions.ids), "outcome"
    )
    refuse_parts(studied[REGION], regions)
    return Observed(Outcome(), known, time=time, weight_source=weight)
