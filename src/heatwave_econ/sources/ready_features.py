"""Read a table of ready features, and the regions of a study that has no outlines."""

from pathlib import Path

import numpy as np
import pandas as pd

from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.levels import Levels, as_maps
from heatwave_econ.core.origin import WeatherOrigin
from heatwave_econ.core.panel import free_name
from heatwave_econ.core.regions import REGION, YEAR, Regions
from heatwave_econ.core.scope import loosely
from heatwave_econ.core.sphere import are_degrees, within_180
from heatwave_econ.core.time import Time
from heatwave_econ.io import cells
from heatwave_econ.sources.columns import read_columns
from heatwave_econ.sources.labels import as_labels
from heatwave_econ.sources.outlines import naming_of

MIN_YEARS, MAX_YEARS = 5, 151


def read_features(
    path: Path,
    options: ReadyFeatures,
    regions: Regions,
    time: Time,
    first: int | None = None,
    last: int | None = None,
) -> Levels:
    """Read the features in the years `first` to `last`.

    An end that is None is the first or last year in which some region has every feature.
    """
    sources = options.read_from
    columns = [column for column, _ in sources.values()]
    table, own_time, set_aside = read_columns(path, options, regions, time, columns)
    if YEAR not in table:
        raise InputError(f"{path} has no {time}. Name its column with weather.{time}_column.")
    if own_time is not time:
        raise InputError(
            f"{path} has a row for each {own_time}, and the study one for each {time}. Set time "
            f"to {own_time}, or give a {time.adjective} table."
        )
    is_known = regions.knows(table[REGION])
    strays, table = sorted(table[REGION][~is_known].unique()), table[is_known]
    years = _years(table, columns, first, last, path)
    is_studied = table[YEAR].between(years[0], years[-1])
    table = table[is_studied]
    ids, maps = _in_whole_regions(*as_maps(table, table[columns], years, time), regions)
    scaled = {name: one * sources[name][1] for name, one in zip(sources, maps, strict=True)}

    catalogue = options.catalogue
    values = np.stack(
        [scaled[f.name if f.power == 1 else f.group.name] ** f.power for f in catalogue.features]
    )
    origin = WeatherOrigin(
        source=options.source,
        synthetic=options.synthetic,
        places=len(ids),
        rows_in_other_years=int((~is_studied).sum()),
        rows_set_aside=set_aside,
        counties_without_outline=strays,
    )
    return Levels(catalogue, ids, years, values, origin, time=time)


def read_table_regions(path: Path, options: ReadyFeatures, time: Time) -> Regions:
    """Make a region of each id in the table, with any name, parent and centre that it gives."""
    centre = [name for name in (options.latitude_column, options.longitude_column) if name]
    # The table's `region` may hold names or parents. With an underscore, it is found all the same.
    name, parent = (
        column and free_name(column, [REGION])
        for column in (options.name_column, options.parent_column)
    )
    texts = list(dict.fromkeys(filter(None, [name, parent])))
    a_feature, _ = next(iter(options.read_from.values()))
    table = read_columns(path, options, None, time, [a_feature, *centre], texts)[0]
    table[REGION] = _in_one_spelling(table)
    firsts = table.groupby(REGION)[[*dict.fromkeys([*texts, *centre])]].first()
    ids = pd.Index(firsts.index.tolist(), dtype=str)

    names = firsts[name].fillna(ids.to_series()) if name else ids
    parents = _parents(table[parent], table[REGION], options, path) if parent else None
    latitude, longitude = _centres(firsts[centre], path) if centre else (None, None)
    return Regions(
        ids, names.to_numpy(object), parents, latitude, longitude, naming=naming_of(options)
    )


def _years(
    table: pd.DataFrame, columns: list[str], first: int | None, last: int | None, path: Path
) -> np.ndarray:
    is_given = table[columns].notna()
    held = table[YEAR][is_given.all(axis=1)]
    if held.empty:
        empty = [column for column in columns if not is_given[column].any()]
        lack = f"no value of {some(empty)}" if empty else "no row with every feature"
        raise InputError(f"{path} has {lack} for any region. Check weather.features.")
    covers = f"{path} has its features in {held.min()}-{held.max()}"
    first, last = first or held.min(), last or held.max()
    if first < held.min() or last > held.max():
        raise InputError(
            f"{covers}, but the study is of {first}-{last}. Change years, or leave them out."
        )
    if not MIN_YEARS <= last - first + 1 <= MAX_YEARS:
        raise InputError(
            f"{covers}, so the study would be of {first}-{last}, but it takes {MIN_YEARS} to "
            f"{MAX_YEARS} years. Change years, or the table."
        )
    return np.arange(first, last + 1)


def _in_whole_regions(
    places: pd.Index, maps: np.ndarray, regions: Regions
) -> tuple[pd.Index, np.ndarray]:
    """Give a joined region its own rows or else its parts', by area, if they make up half of it.

    `maps` is `[column, place, period]`. A period that one of those parts lacks is missing.
    """
    by_region = {region: maps[:, k] for k, region in enumerate(places) if region in regions.ids}
    for whole, parts in regions.parts.items():
        held = {part: km2 for part, km2 in parts.items() if part in places}
        if whole in parts:  # The rows under its id are then those of one part.
            by_region.pop(whole, None)
        if whole not in by_region and sum(held.values()) >= sum(parts.values()) / 2:
            of_parts = maps[:, places.get_indexer(list(held))]
            by_region[whole] = np.average(of_parts, axis=1, weights=list(held.values()))
    if not by_region:
        raise InputError("weather: the table has too few of the parts of any joined region.")
    ids = sorted(by_region)
    return pd.Index(ids, dtype=str), np.stack([by_region[region] for region in ids], axis=1)


def _in_one_spelling(table: pd.DataFrame) -> pd.Series:
    """Join ids that differ only as `01001` and `1001` do, unless some period has both."""
    ids = table[REGION]
    loose = cells.by_spelling(ids, lambda spellings: spellings.map(loosely))
    dates = [time.value for time in Time if time.value in table]
    is_repeated = table[dates].assign(loose=loose).duplicated()
    # Of a region's spellings, the commonest of the longest is kept.
    counts = ids.value_counts()
    best = {loosely(one): one for one in sorted(counts.index, key=lambda s: (len(s), counts[s], s))}
    return ids.where(loose.isin(loose[is_repeated]), loose.map(best))


def _parents(given: pd.Series, region: pd.Series, options: ReadyFeatures, path: Path) -> np.ndarray:
    by_region, column = as_labels(given).groupby(region), options.parent_column
    counts = by_region.nunique()
    for wrong, problem in ((counts == 0, "no"), (counts > 1, "more than one")):
        if wrong.any():
            raise InputError(
                f"{path} gives {some(counts.index[wrong])} {problem} {column}. Give each one, or "
                "drop weather.parent_column: effects and clusters can name any covariate."
            )
    return by_region.first().to_numpy(object)


def _centres(degrees: pd.DataFrame, path: Path) -> tuple[np.ndarray, np.ndarray]:
    latitude, longitude = degrees.to_numpy(float).T
    is_wrong = ~are_degrees(latitude, longitude)
    if is_wrong.any():
        raise InputError(
            f"{path} gives {some(degrees.index[is_wrong])} no centre in degrees. Check "
            "weather.latitude_column (-90 to 90) and weather.longitude_column."
        )
    return latitude, within_180(longitude)
