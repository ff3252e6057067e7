"""Store the model's types as tables, and read them back."""

import numpy as np
import pandas as pd

from heatwave_econ.core.levels import Levels
from heatwave_econ.core.model import Model
from heatwave_econ.core.outcome import History, Outcome
from heatwave_econ.core.overlaps import Grid, Overlaps
from heatwave_econ.core.panel import Loss, Panel, Roles
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION, Naming, Regions
from heatwave_econ.core.scope import Scope
from heatwave_econ.core.time import Time
from heatwave_econ.io.files import AnyPath
from heatwave_econ.io.parquet import (
    read_about,
    read_table,
    write_table,
)


class AboutRegions(Record):
    naming: Naming
    parts: dict[str, dict[str, float]]
    aliases: dict[str, str]
    bounds: str = ""
    out_of_bounds: list[str] = []
    names_out_of_bounds: dict[str, tuple[str, str]] = {}


class AboutHistory(Record):
    outcome: Outcome
    lags: list[str]
    time: Time = Time.YEAR
    weight_source: str | None = None


class AboutOverlaps(Record):
    latitude: list[float] | None
    longitude: list[float] | None
    place_ids: tuple[str, ...]
    on_area_weights: tuple[str, ...]
    rain: AboutOverlaps | None = None


_OVERLAP_COLUMNS = (REGION, "place", "area", "cover", "weight")


def write_overlaps(overlaps: Overlaps, path: AnyPath) -> None:
    """Write the overlaps in one table, in which `is_rain` marks those of rain's own places."""

    def about(part: Overlaps) -> AboutOverlaps:
        return AboutOverlaps(
            latitude=part.grid.latitude.tolist() if part.grid else None,
            longitude=part.grid.longitude.tolist() if part.grid else None,
            place_ids=part.place_ids,
            on_area_weights=part.on_area_weights,
            rain=about(part.rain) if part.rain else None,
        )

    def rows(part: Overlaps) -> pd.DataFrame:
        return pd.DataFrame({column: getattr(part, column) for column in _OVERLAP_COLUMNS})

    table = rows(overlaps)
    if overlaps.rain:
        parts = [table.assign(is_rain=False), rows(overlaps.rain).assign(is_rain=True)]
        table = pd.concat(parts, ignore_index=True)
    write_table(table, path, about(overlaps))


def read_overlaps(path: AnyPath) -> Overlaps:
    def build(table: pd.DataFrame, about: AboutOverlaps) -> Overlaps:
        rain = None
        if about.rain:
            table, rain = table[~table["is_rain"]], build(table[table["is_rain"]], about.rain)
        grid = Grid(np.array(about.latitude), np.array(about.longitude)) if about.latitude else None
        region, place, area, cover, weight = (table[c].to_numpy() for c in _OVERLAP_COLUMNS)
        return Overlaps(
            region, place, area, cover, weight, grid, about.place_ids, about.on_area_weights, rain
        )

    return build(read_table(path), read_about(AboutOverlaps, path))


def write_regions(regions: Regions, path: AnyPath) -> None:
    import shapely

    table = regions.tidy().assign(outline=shapely.to_wkb(regions.outlines))
    about = AboutRegions.model_validate(regions, from_attributes=True)
    write_table(table, path, about, regions.naming.id_column)


def read_regions(path: AnyPath) -> Regions:
    import shapely

    table = read_table(path)
    has_centres, has_outlines = table[["latitude", "outline"]].notna().any()
    return Regions(
        pd.Index(table[REGION]),
        table["name"].to_numpy(object),
        None if table["parent"].isna().all() else table["parent"].to_numpy(object),
        table["latitude"].to_numpy() if has_centres else None,
        table["longitude"].to_numpy() if has_centres else None,
        shapely.from_wkb(table["outline"].to_numpy()) if has_outlines else None,
        **read_about(AboutRegions, path),
    )


def read_naming(path: AnyPath) -> Naming:
    return read_about(AboutRegions, path).naming


def write_history(history: History, path: AnyPath, id_column: str) -> None:
    about = AboutHistory.model_validate(history, from_attributes=True)
    write_table(history.table, path, about, id_column)


def read_history(path: AnyPath) -> History:
    return History(table=read_table(path), **read_about(AboutHistory, path))


class AboutPanel(Record):
    roles: Roles
    model: Model
    outcome: Outcome
    population: dict[str, float]
    attrition: tuple[Loss, ...]
    regions_without_outcome: int = 0
    scope: Scope | None = None
    time: Time = Time.YEAR


def write_panel(panel: Panel, path: AnyPath) -> None:
    about = AboutPanel.model_validate(panel, from_attributes=True)
    write_table(panel.tidy(), path, about, panel.regions.naming.id_column)


def read_panel(
    path: AnyPath,
    regions: Regions,
    levels: Levels,
    covariates: pd.DataFrame | None,
    history: History | None,
) -> Panel:
    about, catalogue = read_about(AboutPanel, path), levels.catalogue
    data = read_table(path, [*about.time.keys, *about.roles.columns])
    return Panel(
        data,
        catalogue=catalogue,
        regions=regions,
        levels=levels,
        covariates=covariates,
        history=history,
        **about,
    )
