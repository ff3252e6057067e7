"""Make regions and their ids from a notebook's own tables."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, Naming, Regions
from heatwave_econ.core.sphere import are_degrees, within_180
from heatwave_econ.sources.keys import as_text
from heatwave_econ.sources.labels import group_alike
from heatwave_econ.sources.outlines import Layer, join_outlines
from heatwave_econ.sources.us import codes

ID_COLUMNS = (codes.COUNTIES.id_column, REGION)


def as_ids(values: Iterable[object], id_column: str) -> np.ndarray:
    """Return ids as text. Under the name `fips` they must be county codes, and get five digits.

    >>> as_ids([1001.0, "0500000US46113"], "fips").tolist(), as_ids([1001.0], "region").tolist()
    (['01001', '46102'], ['1001'])
    """
    index, distinct = pd.factorize(pd.Series(values), use_na_sentinel=False)
    ids = as_text(distinct)
    if (ids == "").any():
        raise InputError(f"`{id_column}` is missing in some rows. Fill or drop those rows.")
    if id_column == codes.COUNTIES.id_column:
        found = ids.map(codes.county_code)
        if (is_wrong := found.fillna("").map(codes.state_of).isna()).any():
            raise InputError(
                f"`{id_column}` has {some(ids[is_wrong], 3)}, which are not US county codes "
                f"such as 01001. For other ids, call the column `{REGION}`."
            )
        ids = found
    return ids.to_numpy(object)[index]


def as_regions(frame: pd.DataFrame | Regions) -> Regions:
    """Make regions from a GeoDataFrame, or from a table of ids.

    The id is a column or index named `fips` or `region`. Outlines that share one are joined. The
    table may have any of `latitude`, `longitude`, `name` and `parent`.
    """
    if isinstance(frame, Regions):
        return frame
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"regions must be a (Geo)DataFrame, not a {type(frame).__name__}.")
    in_index = [name for name in frame.index.names if name in ID_COLUMNS and name not in frame]
    frame = (frame.reset_index(in_index) if in_index else frame).reset_index(drop=True)
    id_column = next((name for name in ID_COLUMNS if name in frame), None)
    if id_column is None or frame.empty:
        raise InputError(
            "regions needs rows with an id in a column named `fips` (US counties) or `region`. "
            f"It has {len(frame):,} rows and the columns {some(frame.columns, 20)}."
        )
    ids = pd.Series(as_ids(frame[id_column], id_column), dtype=str)
    names = as_text(frame["name"]) if "name" in frame else ids
    table = pd.DataFrame({REGION: ids, "name": names.mask(names == "", ids)})
    is_american = id_column == codes.COUNTIES.id_column
    naming = codes.COUNTIES if is_american else Naming()
    if is_american:
        table["parent"] = ids.map(codes.state_of)
    if "parent" in frame:
        given = as_text(frame["parent"])
        if is_american and not group_alike(given, table["parent"]):  # They are no states.
            naming = naming.changed(parent=Naming().parent, parents=Naming().parents)
        table["parent"] = given

    has_shapes = getattr(frame, "active_geometry_name", None) in frame
    if has_shapes and not (frame.geom_type == "Point").all():
        regions = join_outlines(table, Layer("regions", None, frame), naming)
    else:
        if has_shapes:
            points = frame.geometry if frame.crs is None else frame.geometry.to_crs(4326)
            frame = pd.DataFrame({"latitude": points.y, "longitude": points.x})
        regions = _without_outlines(table.join(_centres(frame)), naming)
    return replace(regions, aliases=codes.former_codes(set(ids))) if is_american else regions


def _centres(frame: pd.DataFrame) -> pd.DataFrame:
    given = frame.filter(["latitude", "longitude"])
    if given.columns.empty:
        return given
    degrees = given.apply(pd.to_numeric, errors="coerce").astype(float)
    if len(given.columns) == 1 or not are_degrees(*degrees.to_numpy().T).all():
        raise InputError(
            "regions needs both `latitude` (-90 to 90) and `longitude`, in degrees, in every row."
        )
    return degrees.assign(longitude=within_180(degrees["longitude"].to_numpy()))


def _without_outlines(table: pd.DataFrame, naming: Naming) -> Regions:
    table = table.drop_duplicates().sort_values(REGION)
    if len(twice := table[REGION][table[REGION].duplicated()].unique()):
        raise InputError(f"regions has rows that differ for {some(twice)}. Keep one of each.")
    if "parent" in table and len(orphans := table[REGION][table["parent"] == ""]):
        raise InputError(f"regions: {some(orphans)} have no parent. Give each one.")
    return Regions(
        ids=pd.Index(table[REGION].tolist(), dtype=str),
        names=table["name"].to_numpy(object),
        parents=table["parent"].to_numpy(object) if "parent" in table else None,
        latitude=table["latitude"].to_numpy() if "latitude" in table else None,
        longitude=table["longitude"].to_numpy() if "longitude" in table else None,
        naming=naming,
    )
