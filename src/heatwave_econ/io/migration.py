"""Read a replication package's tables of format version 1, whose notes were pandas `attrs`."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import AboutDay, AboutHotDays
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored_levels import AboutLevels

_ID_COLUMN = "fips"


def is_version_1(path: Path) -> bool:
    try:
        notes = (pq.read_metadata(path).metadata or {}).get(b"PANDAS_ATTRS", b"{}")
    except pa.ArrowException:
        raise InputError(f"{path} is damaged. Unpack the package again.") from None
    return json.loads(notes).get("format_version") == 1


def migrate(source: Path, target: Path, measures: Measures) -> None:
    """Rewrite a table in today's format. `measures` are the settings that it was made with."""
    table = pd.read_parquet(source)
    notes, table.attrs = table.attrs, {}
    about: Record | None = None
    if source.stem == "heatwaves":
        weather = {**notes["weather"], "synthetic": notes["synthetic"]}
        about = AboutLevels.model_validate(
            {"catalogue": measures.catalogue, "weather": weather, "planted": notes["planted"]}
        )
    elif source.stem == "day_map":
        about = AboutDay.model_validate({"cell_degrees": None, **notes})
    elif source.stem == "hot_days":
        about = AboutHotDays(rules=measures.hot_day_rules)
    write_table(table.rename(columns={_ID_COLUMN: REGION}), target, about, _ID_COLUMN)
