"""Copy a replication package's tables. Those of format version 1 had pandas `attrs` for notes."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.errors import InputError
from heatwave_econ.core.origin import AboutDay, AboutHotDays
from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.files import atomically
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored_levels import AboutLevels

_ID_COLUMN = "fips"


def copy_measured(source: Path, target: Path, measures: Measures) -> None:
    """Copy a table in today's format. `measures` are the settings that it was made with."""
    if not source.exists():
        raise InputError(f"The package has no {source}. That part needs the daily weather.")
    try:
        notes = (pq.read_metadata(source).metadata or {}).get(b"PANDAS_ATTRS", b"{}")
    except pa.ArrowException:
        raise InputError(f"{source} is damaged. Unpack the package again.") from None
    if json.loads(notes).get("format_version") == 1:
        _from_version_1(source, target, measures)
    else:
        with atomically(target) as scratch:
            shutil.copyfile(source, scratch)


def _from_version_1(source: Path, target: Path, measures: Measures) -> None:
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
