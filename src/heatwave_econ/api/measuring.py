"""Measure daily weather at every place of a Dataset. The defaults are those of config.yaml."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import xarray as xr

from heatwave_econ.api.daily import Daily, variables_in
from heatwave_econ.config.catalogue import measures_with
from heatwave_econ.config.measures import Heatwaves, Measures
from heatwave_econ.core.allocator import reuse_freed_memory
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.histograms import N_BINS
from heatwave_econ.core.panel import free_name
from heatwave_econ.core.spell_definitions import PercentileSpell
from heatwave_econ.measures.families import day_counts, families, raise_to_powers
from heatwave_econ.measures.family import Block

GivenYears = Mapping[str, int] | Iterable[int] | int | None

_OF_PERCENTILES = (
    *("window_days", "baselines", "baseline_years", "baseline_period", "quantile_type"),
    "remove_seasonal_cycle",
)


def heatwaves(
    daily: xr.Dataset,
    *,
    years: GivenYears = None,
    time: str = "year",
    seasons: Mapping[str, Any] | None = None,
    threads: int | None = None,
    **settings: Any,
) -> xr.Dataset:
    """Measure heatwaves, or cold spells, under every definition at every place.

    A hot day is strictly above its threshold, and a heatwave is a run of at least `min_days` of
    them. No year is in its own baseline. A lazy Dataset is read some places at a time.

    Parameters
    ----------
    daily
        This holds `tmax`, `tmin`, both, or else `tmean` (and `dew_point`, for `wet_bulb`) under any
        usual name, with a `time` dimension of days and any others, for the study years and their
        baselines. The unit is that of each `units` attribute, or else is told from the values.
    years
        Give the study's years as `(first, last)`, or all of them, as in a `range`. The default is
        2000-2019. `first=` and `last=` also set them.
    time
        Give `"month"` or `"quarter"` for a dimension of that name, numbered from 1, beside `year`.
        The default measures are then `days`, `longest` and `count`.
    seasons
        Name first and last months, such as `{"growing": (4, 9)}` for `measures="days_growing"`.
    threads
        The default is all cores.
    **settings
        These are the `heatwaves` settings of config.yaml, such as `percentiles=[90, 95]`. One that
        could have no effect is refused.

    Returns
    -------
    Each feature is a variable by period and the other dimensions, and NaN where weather is missing.

    Examples
    --------
    >>> time = xr.date_range("2001", "2001-12-31")
    >>> daily = xr.Dataset({"tmax": ("time", np.where(time.month == 7, 36.0, 20))}, {"time": time})
    >>> heat = heatwaves(daily, years=2001, percentiles=[], above={"tmax": 35}, min_days=3)
    >>> heat["tmax_above_35_d3_days"].values
    array([31.], dtype=float32)
    """
    held = variables_in(daily)
    usual = [v for v in held if v in ("tmax", "tmin")] or [v for v in held if v == "tmean"]
    bounds = _bounds(years, settings)
    chosen = {"variables": usual or ["tmax", "tmin"], **settings}
    measures = measures_with(years=bounds, time=time, heatwaves=chosen, seasons=seasons)
    assert measures.heatwaves
    _refuse_idle_settings(measures.heatwaves, settings)
    found = _measure(daily, measures, np.float32, threads)
    used = measures.heatwaves.changed(measures=measures.heatwaves.measures_by(measures.time))
    return found.assign_attrs(settings=used.model_dump_json())


def indices(
    daily: xr.Dataset,
    indices: Mapping[str, Any] | None = None,
    *,
    years: GivenYears = None,
    time: str = "year",
    seasons: Mapping[str, Any] | None = None,
    threads: int | None = None,
    annual_rain_mm: float | None = None,
    histograms: bool = False,
    **named: Any,
) -> xr.Dataset:
    """Measure degree days, bins, polynomials, splines and other indices at every place.

    Edges and thresholds are in °C and mm, whatever the data are in. A season that crosses New Year
    belongs to the year in which it ends. `aggregate` averages a total or a mean over each region
    before it takes the powers.

    Parameters
    ----------
    daily, years, time, seasons, threads
        These are as for `heatwaves`; `daily` may also hold `rain`.
    annual_rain_mm
        State the median place's rain in a usual year, if it is so much or so little that it would
        be refused as a wrong unit.
    histograms
        Also count the days beneath each curve, as `x_histogram` for an index `x`, by `degc` or `mm`
        in place of `year`. `aggregate` and `build_panel` pass them on to the estimate.
    indices, **named
        Give each index by its name, as in config.yaml. Its `kind` is `degree_days` or `bins` (with
        `edges`), `days_above` or `days_below` (with `thresholds`), `spline` (with `knots`), or
        `polynomial`, `mean` or `total` (with `degree`). It may have a `variable`, a `season` and
        `max_missing_days`. `under=True` adds heating degree days to `degree_days`.

    Returns
    -------
    Each feature is a variable by period and the other dimensions, and NaN where weather is missing.

    Examples
    --------
    >>> time = xr.date_range("2001", "2001-12-31")
    >>> daily = xr.Dataset({"tmax": ("time", [28.0] * 365), "tmin": ("time", [12.0] * 365)})
    >>> dd = {"kind": "degree_days", "edges": [10, 29], "season": "june"}
    >>> heat = indices(daily.assign_coords(time=time), dd=dd, seasons={"june": (6, 6)}, years=2001)
    >>> {name: values.item() for name, values in heat.items()}
    {'dd_10_29': 300.0, 'dd_over_29': 0.0}
    """
    bounds = _bounds(years, named)
    if not isinstance(indices, Mapping | None) or not (wanted := {**(indices or {}), **named}):
        raise InputError('Name each index, as in dd={"kind": "degree_days", "edges": [10, 29]}.')
    if twice := named.keys() & (indices or {}):
        raise InputError(f"{some(sorted(twice))}: that index is given twice. Keep one.")
    measures = measures_with(
        years=bounds, time=time, heatwaves=None, seasons=seasons, indices=wanted
    )
    if annual_rain_mm is not None:
        if "rain" not in measures.quantities:
            raise InputError("annual_rain_mm: no index measures rain. Drop it.")
        if not (isinstance(annual_rain_mm, Real) and annual_rain_mm > 0):
            raise InputError(f"annual_rain_mm: give millimetres above 0, not {annual_rain_mm!r}.")
    if not isinstance(histograms, bool):
        raise InputError(f"histograms: give True or False, not {histograms!r}.")
    found = _measure(daily, measures, np.float64, threads, annual_rain_mm, histograms)
    return found.assign_attrs(settings=measures.model_dump_json(include={"seasons", "indices"}))


def _bounds(years: GivenYears, keywords: dict[str, Any]) -> dict[str, Any]:
    """Return the `years` settings, and take `first` and `last` out of `keywords`."""
    named: dict[str, Any] = {key: keywords.pop(key) for key in ("first", "last") if key in keywords}
    if named and years is not None and (not isinstance(years, Mapping) or named.keys() & years):
        raise InputError(f"years and {some(named)} both set the study's years. Keep one.")
    if years is None or isinstance(years, Mapping):
        return {**(years or {}), **named}
    listed = np.ravel(list(years) if isinstance(years, Iterable) else years).tolist()
    is_pair = len(listed) == 2 and not isinstance(years, range)
    are_numbers = listed and all(isinstance(year, int | float) for year in listed)
    if not (is_pair or (are_numbers and (np.diff(listed) == 1).all())):
        raise InputError(
            f"years: give (first, last), or every year in order, not {some(listed) or 'none'}."
        )
    return {"first": listed[0], "last": listed[-1]}


def _refuse_idle_settings(heat: Heatwaves, given: Mapping[str, Any]) -> None:
    named = {key for key, value in given.items() if value is not None}
    if not heat.has_percentiles:
        idle = [key for key in _OF_PERCENTILES if key in named]
        if "variables" in named and set(heat.variables) - {*heat.above, *heat.below}:
            idle.append("variables")
        if idle:
            raise InputError(f"{some(idle)}: only spells beyond a percentile use this. Drop it.")
    elif "baseline_years" in named and heat.baseline_period and "moving" not in heat.baselines:
        raise InputError("baseline_years: baseline_period already sets the baseline. Keep one.")


def _refuse_idle_seasons(measures: Measures) -> None:
    """Refuse seasons of which none is used. One mapping may serve several calls, so any will do."""
    used = {index.season for index in measures.indices.values()}
    if measures.heatwaves:
        used.update(name.partition("_")[2] for name in measures.heatwaves.measures)
    if measures.seasons and not used & measures.seasons.keys():
        name = next(iter(measures.seasons))
        how = f'measures="days_{name}"' if measures.heatwaves else f'an index "season": "{name}"'
        raise InputError(f"seasons: nothing is measured in {name}. Give {how}, or drop seasons.")


def _measure(
    dataset: xr.Dataset,
    measures: Measures,
    dtype: type,
    threads: int | None,
    annual_rain_mm: float | None = None,
    histograms: bool = False,
) -> xr.Dataset:
    if threads is not None and not (isinstance(threads, Integral) and threads > 0):
        raise InputError(f"threads: give a whole number above 0, not {threads!r}.")
    _refuse_idle_seasons(measures)
    reuse_freed_memory()
    catalogue, needs_units = measures.catalogue, not _are_ranks(measures)
    daily = Daily(dataset, measures, needs_units=needs_units, annual_rain_mm=annual_rain_mm)
    found = families(measures, daily.days, catalogue.groups)
    counters = day_counts(measures, daily.days, catalogue.groups) if histograms else []
    if histograms and not counters:
        raise InputError("histograms: a mean or a total needs no count of days. Drop it.")
    counts = np.zeros((len(counters), N_BINS, daily.n_places), np.float32)
    row = {name: position for position, name in enumerate(catalogue.names)}
    time, years = measures.time, np.arange(measures.years.first, measures.years.last + 1)
    periods = dict(zip(time.columns, (years, np.arange(1, time.per_year + 1)), strict=False))
    if taken := periods.keys() & daily.sizes:
        raise InputError(f"daily already has a dimension {some(sorted(taken))}. Rename it.")
    values: np.ndarray = np.empty((len(row), len(years) * time.per_year, daily.n_places), dtype)

    def fill(block: Block, places: np.ndarray | slice) -> None:
        for family in found:
            for name, maps in zip(family.features, family.measure(block).features, strict=True):
                values[row[name]][:, places] = maps
        for counter, counted in zip(counters, counts, strict=True):
            counted[:, places] = counter.measure(block).histograms[0]

    values[..., daily.visit(fill, threads)] = np.nan
    raise_to_powers(values, catalogue)

    shape, variables = (*map(len, periods.values()), *daily.sizes.values()), {}
    for feature, maps in zip(catalogue.features, values, strict=True):
        power = {"power": feature.power, "power_of": feature.group.name}
        labels = {"long_name": feature.label, "feature_group": feature.group.name}
        about = {**labels, **(power if feature.power > 1 else {})}
        variables[feature.name] = ((*periods, *daily.sizes), maps.reshape(shape), about)
    coords = {name: coord for name, coord in dataset.coords.items() if "time" not in coord.dims}
    for counter, counted in zip(counters, counts, strict=True):
        axis = "mm" if counter.quantities == ("rain",) else "degc"
        coords[axis] = xr.DataArray(counter.edges[:-1], dims=axis)
        maps = counted.reshape(N_BINS, *daily.sizes.values())
        for group in counter.groups:
            about = {"long_name": "Days a year in the bin from this value", "histogram_of": group}
            name = free_name(f"{group}_histogram", variables)
            variables[name] = ((axis, *daily.sizes), maps, about)
    attrs = {}
    if needs_units and (guessed := daily.intake.guessed_units):
        attrs["guessed_units"] = ", ".join(f"{name}: {unit}" for name, unit in guessed.items())
    return xr.Dataset(variables, {**coords, **periods}, attrs)


def _are_ranks(measures: Measures) -> bool:
    """Tell whether nothing depends on the unit, so that values can be compared as they are."""
    spells = measures.heatwaves.definitions if measures.heatwaves else []
    return (
        not measures.indices
        and all(isinstance(s, PercentileSpell) and s.variable in ("tmax", "tmin") for s in spells)
        and all(measure.statistic != "excess" for measure in measures.spell_measures)
    )
