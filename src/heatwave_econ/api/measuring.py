"""Features of daily weather at every place of a Dataset. Defaults are those of config.yaml."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from heatwave_econ.api.daily import Daily, variables_in
from heatwave_econ.config.keywords import measures_with
from heatwave_econ.config.measures import Measures
from heatwave_econ.core.allocator import reuse_freed_memory
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.spell_definitions import PercentileSpell
from heatwave_econ.io.store import BLOCK
from heatwave_econ.measures.families import families, raise_to_powers

GivenYears = Mapping[str, int] | Iterable[int] | int | None


def heatwaves(
    daily: xr.Dataset,
    *,
    years: GivenYears = None,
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
        `tmax`, `tmin` or both (and `dew_point`, for `wet_bulb`) under any usual name, with a
        `time` dimension of days and any others, for the study years and their baselines. The unit
        is that of each variable's `units` attribute, or else is told from its values.
    years
        The study's years: `(first, last)`, or all of them, as in a `range`. 2000-2019 if not
        given. `first=` and `last=` also set them.
    seasons
        First and last months by name, such as `{"growing": (4, 9)}` for `measures="days_growing"`.
    threads
        All cores if not given.
    **settings
        The `heatwaves` settings of config.yaml, such as `percentiles=[90, 95]`.

    Returns
    -------
    One variable a feature, by `year` and the other dimensions; NaN where weather is missing.

    Examples
    --------
    >>> time = xr.date_range("2001", "2001-12-31")
    >>> daily = xr.Dataset({"tmax": ("time", np.where(time.month == 7, 36.0, 20))}, {"time": time})
    >>> heat = heatwaves(daily, years=2001, percentiles=[], above={"tmax": 35}, min_days=3)
    >>> heat["tmax_above_35_d3_days"].values
    array([31.], dtype=float32)
    """
    held = [variable for variable in variables_in(daily) if variable in ("tmax", "tmin")]
    bounds = _bounds(years, settings)
    chosen = {"variables": held or ["tmax", "tmin"], **settings}
    measures = measures_with(years=bounds, heatwaves=chosen, seasons=seasons)
    assert measures.heatwaves
    found = _measure(daily, measures, np.float32, threads)
    return found.assign_attrs(settings=measures.heatwaves.model_dump_json())


def indices(
    daily: xr.Dataset,
    indices: Mapping[str, Any] | None = None,
    *,
    years: GivenYears = None,
    seasons: Mapping[str, Any] | None = None,
    threads: int | None = None,
    **named: Any,
) -> xr.Dataset:
    """Measure degree days, bins, days beyond thresholds, means and totals at every place.

    Edges and thresholds are in °C and mm, whatever the data are in. A season that crosses New Year
    belongs to the year in which it ends. `aggregate` averages a total or a mean over each region
    before it takes the powers.

    Parameters
    ----------
    daily, years, seasons, threads
        As for `heatwaves`; `daily` may also hold `rain`.
    indices, **named
        Each index by its name, as in config.yaml. Its `kind` is `degree_days` or `bins` (with
        `edges`), `days_above` or `days_below` (with `thresholds`), or `mean` or `total` (with
        `degree`). It may have a `variable`, a `season` and `max_missing_days`.

    Returns
    -------
    One variable a feature, by `year` and the other dimensions; NaN where weather is missing.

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
    measures = measures_with(years=bounds, heatwaves=None, seasons=seasons, indices=wanted)
    found = _measure(daily, measures, np.float64, threads)
    return found.assign_attrs(settings=measures.model_dump_json(include={"seasons", "indices"}))


def _bounds(years: GivenYears, keywords: dict[str, Any]) -> dict[str, Any]:
    """The `years` settings. Takes `first` and `last` out of `keywords`."""
    named: dict[str, Any] = {key: keywords.pop(key) for key in ("first", "last") if key in keywords}
    if years is None or isinstance(years, Mapping):
        return {**(years or {}), **named}
    listed = np.ravel(list(years) if isinstance(years, Iterable) else years).tolist()
    is_pair = len(listed) == 2 and not isinstance(years, range)
    are_numbers = listed and all(isinstance(year, int | float) for year in listed)
    if not (is_pair or (are_numbers and (np.diff(listed) == 1).all())):
        raise InputError(
            f"years: give (first, last), or every year in order, not {some(listed) or 'none'}."
        )
    return {"first": listed[0], "last": listed[-1], **named}


def _measure(
    dataset: xr.Dataset, measures: Measures, dtype: type, threads: int | None
) -> xr.Dataset:
    reuse_freed_memory()
    catalogue = measures.catalogue
    daily = Daily(
        dataset,
        measures.variables,
        measures.weather_years,
        needs_units=not _are_ranks(measures),
        max_missing=measures.max_missing_days,
    )
    found = families(measures, daily.days, catalogue.groups)
    row = {name: position for position, name in enumerate(catalogue.names)}
    years = np.arange(measures.years.first, measures.years.last + 1)
    values: np.ndarray = np.empty((len(row), len(years), daily.n_places), dtype)

    def fill(slab: dict[str, np.ndarray], first: int, offset: int) -> None:
        start = first + offset
        block = daily.block({v: a[:, offset : offset + BLOCK] for v, a in slab.items()}, start)
        for family in found:
            part = family.measure(block).features
            values[[row[name] for name in family.features], :, start : start + part.shape[2]] = part

    for first, slab in daily.slabs():
        offsets = range(0, slab[measures.variables[0]].shape[1], BLOCK)
        list(in_parallel(partial(fill, slab, first), offsets, threads))
    raise_to_powers(values, catalogue)

    shape, variables = (len(years), *daily.sizes.values()), {}
    for feature, maps in zip(catalogue.features, values, strict=True):
        power = {"power": feature.power, "power_of": feature.group.name}
        about = {"long_name": feature.label, **(power if feature.power > 1 else {})}
        variables[feature.name] = (("year", *daily.sizes), maps.reshape(shape), about)
    coords = {name: coord for name, coord in dataset.coords.items() if "time" not in coord.dims}
    return xr.Dataset(variables, {**coords, "year": years})


def _are_ranks(measures: Measures) -> bool:
    """Whether nothing depends on the unit, so that values can be compared just as they are."""
    spells = measures.heatwaves.definitions if measures.heatwaves else []
    return (
        not measures.indices
        and all(isinstance(s, PercentileSpell) and s.variable in ("tmax", "tmin") for s in spells)
        and all(measure.statistic != "excess" for measure in measures.spell_measures)
    )
