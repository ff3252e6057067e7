"""Read county outlines, and join them into the areas that the study uses."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from heatwave_econ.config.inputs import Counties
from heatwave_econ.core.errors import InputError, some
from heatwave_econ.core.regions import REGION, Regions
from heatwave_econ.sources.outlines import Layer, join_outlines, read_layer
from heatwave_econ.sources.us import codes

_TROPICAL = ["HI", "PR", "VI", "GU", "MP", "AS"]


def read_counties(path: Path, options: Counties) -> Regions:
    layer = read_layer(path, options, usual_layer="count")
    parts = _codes(layer, options.id_column)
    areas = parts.map(lambda part: codes.area_of(part, combine=options.combine_areas))
    pieces = {
        REGION: areas,
        "part": parts,
        "name": layer.names(options.name_column, parts),
        "parent": areas.map(codes.state_of),
    }
    regions = join_outlines(pd.DataFrame(pieces), layer, codes.COUNTIES)
    if _lie_abroad(regions):
        raise InputError(
            f"{path}: these outlines lie outside the United States, though their codes look like "
            "counties'. Use `regions` in place of `counties`."
        )
    return replace(regions, aliases=codes.former_codes(set(parts)))


def _codes(layer: Layer, named: list[str] | None) -> pd.Series:
    """Read codes from the columns named, else from the first usual one to hold only codes."""
    usual = codes.code_columns(layer.columns)
    if "id" in layer.columns:
        usual.append(["id"])
    faults = []
    for columns in [named] if named else usual:
        parts = [layer.text(column) for column in columns]
        spelt = codes.joined_codes(*parts) if len(parts) == 2 else parts[0]
        found = spelt.map(codes.county_code)
        if not (is_wrong := found.fillna("").map(codes.state_of).isna()).any():
            return found
        faults.append(f"column {' and '.join(columns)}: {some(map(repr, spelt[is_wrong]), 3)}")
    if not faults:
        raise layer.no_id_column()
    raise InputError(
        f"{layer.source}, {faults[0]} are not five-digit county codes. Name the right column with "
        "counties.id_column or, for places other than US counties, use `regions`."
    )


def _lie_abroad(regions: Regions) -> bool:
    """Tell whether the outlines lie abroad: German and Mexican districts have five digits too."""
    table = regions.tidy()
    is_near = ~table["longitude"].between(-60, 140)
    is_near &= (table["latitude"] > 24) | table["parent"].isin(_TROPICAL)
    return bool(is_near.mean() < 0.5)
