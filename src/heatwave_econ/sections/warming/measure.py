"""Measure the estimate's features again under every scenario of warming."""

import math

import numpy as np
import pandas as pd

from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.parallel import in_batches
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.sections.warming.ensemble import Ensemble
from heatwave_econ.sections.warming.interpolation import Interpolation
from heatwave_econ.sections.warming.result import GRID, Climate, even_climates
from heatwave_econ.sections.warming.warmed import AboutWarmed, warmed_table
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather

_MOST_MEASURED = 6
"""For more pairs of a model and a level than this, interpolation measures fewer."""
_CHANGES_AT_ONCE = 25_000_000  # Models are measured together while their changes are no more.


def measure_warming(
    weather: WarmerWeather,
    degrees: list[float],
    ensemble: Ensemble | None,
    overlaps: Overlaps,
    regions: Regions,
) -> tuple[pd.DataFrame, AboutWarmed]:
    """Make warmed.parquet: even warmings by `degrees`, and then those of the climate models."""
    climates = even_climates(degrees)
    even = {case: one.degrees for one in climates for case in one.cases}
    departures: dict[tuple[str, str], np.ndarray] = {}
    weather.expect(even.values())
    if ensemble:
        scales = {GRID: 1.0}
        if ensemble.is_per_degree:
            scales = {f"global {one.name}": one.degrees for one in climates}
        is_large = len(scales) * len(ensemble.models) > _MOST_MEASURED
        measure = Interpolation(weather).measured if is_large else weather.measured
        columns, *points = _points(weather.temperature_shares, overlaps, regions)
        local, shape = {}, (len(ensemble.variables), 12, len(weather.store.places))
        at_once = max(_CHANGES_AT_ONCE // (len(scales) * math.prod(shape)), 1)
        for models in in_batches(ensemble.models, at_once):
            warmings = {}
            for model in models:
                changes = np.zeros(shape)
                changes[..., columns] = list(ensemble.changes(model, *points).values())
                local[model.name] = weather.by_region(changes).mean()
                for name, scale in scales.items():
                    scaled = zip(ensemble.variables, scale * changes, strict=True)
                    warmings[name, model.name] = dict(scaled)
            departures.update(zip(warmings, measure(list(warmings.values())), strict=True))
        climates += [
            Climate(
                name=name,
                degrees=scale * np.mean(list(local.values())),
                global_degrees=scale if ensemble.is_per_degree else None,
                local_degrees={model: scale * mean for model, mean in local.items()},
            )
            for name, scale in scales.items()
        ]
    departures = {case: weather.even(degrees) for case, degrees in even.items()} | departures
    about = AboutWarmed(features=weather.catalogue.names, climates=climates)
    return warmed_table(departures, about.features, weather.ids), about


def _points(
    shares: pd.DataFrame, overlaps: Overlaps, regions: Regions
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the store's columns that are used, with each cell's centre or that of its region."""
    used = shares.drop_duplicates("column")
    columns = used["column"].to_numpy()
    if overlaps.grid is not None:
        return columns, *overlaps.grid.centres(overlaps.places[columns])
    assert regions.latitude is not None
    assert regions.longitude is not None
    rows = regions.ids.get_indexer(used[REGION])
    return columns, regions.latitude[rows], regions.longitude[rows]
