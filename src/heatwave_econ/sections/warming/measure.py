"""Measure the estimate's features again under every scenario of warming."""

import numpy as np
import pandas as pd

from heatwave_econ.core.overlaps import Overlaps
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.sections.warming.ensemble import Ensemble
from heatwave_econ.sections.warming.interpolation import Interpolation
from heatwave_econ.sections.warming.result import GRID, Climate, even_climates
from heatwave_econ.sections.warming.warmed import AboutWarmed, warmed_table
from heatwave_econ.sections.warming.warmer_weather import WarmerWeather

_MOST_MEASURED = 6
"""For more pairs of a model and a level than this, interpolation takes fewer passes."""


def measure_warming(
    weather: WarmerWeather,
    degrees: list[float],
    ensemble: Ensemble | None,
    overlaps: Overlaps,
    regions: Regions,
) -> tuple[pd.DataFrame, AboutWarmed]:
    """Make warmed.parquet: even warmings by `degrees`, and then those of the climate models."""
    climates = even_climates(degrees)
    departures = {case: weather.even(one.degrees) for one in climates for case in one.cases}
    if ensemble:
        scales = {GRID: 1.0}
        if ensemble.is_per_degree:
            scales = {f"global {one.name}": one.degrees for one in climates}
        is_large = len(scales) * len(ensemble.models) > _MOST_MEASURED
        measure = Interpolation(weather).departure if is_large else weather.measured
        columns, *points = _points(weather.temperature_shares, overlaps, regions)
        local = {}
        for model in ensemble.models:
            changes = np.zeros((len(ensemble.variables), 12, len(weather.store.places)))
            changes[..., columns] = list(ensemble.changes(model, *points).values())
            local[model.name] = weather.by_region(changes).mean()
            for name, scale in scales.items():
                scaled = dict(zip(ensemble.variables, scale * changes, strict=True))
                departures[name, model.name] = measure(scaled)
        climates += [
            Climate(
                name=name,
                degrees=scale * np.mean(list(local.values())),
                global_degrees=scale if ensemble.is_per_degree else None,
                local_degrees={model: scale * mean for model, mean in local.items()},
            )
            for name, scale in scales.items()
        ]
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
