"""Store tables as Parquet with a description, and export them as CSV."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from heatwave_econ.core.records import Record
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.files import AnyPath, atomically, require_version, write_text

TABLE_VERSION = 2
_KEY = b"heatwave_econ"
_ATTACHED = b"heatwave_econ:attachment:"


def write_table(
    table: pd.DataFrame,
    path: AnyPath,
    about: Record | None = None,
    id_column: str = REGION,
    attachments: Sequence[Record] = (),
) -> None:
    """`id_column` is what the file calls `region`. `attachments` are too large for `about`."""
    label = {
        "format_version": TABLE_VERSION,
        "id_column": id_column,
        "about": None if about is None else about.model_dump_json(),
    }
    arrow = pa.Table.from_pandas(table.rename(columns={REGION: id_column}), preserve_index=False)
    metadata = {_KEY: json.dumps(label)}
    if table.attrs:  # pandas.read_parquet restores them from this key.
        metadata[b"PANDAS_ATTRS"] = json.dumps(table.attrs)
    arrow = arrow.replace_schema_metadata(metadata)
    with (
        atomically(path) as scratch,
        pq.ParquetWriter(scratch, arrow.schema, use_dictionary=[id_column]) as writer,
    ):
        writer.write_table(arrow)
        for number, record in enumerate(attachments):
            writer.add_key_value_metadata({_ATTACHED + b"%d" % number: record.model_dump_json()})


def read_table(path: AnyPath, columns: list[str] | None = None) -> pd.DataFrame:
    id_column = _label(path)["id_column"]
    stored = columns and [id_column if name == REGION else name for name in columns]
    with pq.ParquetFile(path) as file:
        table = file.read(stored).to_pandas()
    pa.default_memory_pool().release_unused()  # Arrow would keep twice the table's size.
    return table.rename(columns={id_column: REGION})


def column_reader(path: AnyPath) -> Callable[[str], np.ndarray]:
    """Make a function that reads one column of numbers at a time, from the file as it is now."""
    file = pq.ParquetFile(path)
    position = {name: i for i, name in enumerate(file.schema.names)}
    return lambda name: file.reader.read_column(position[name]).to_numpy()


def read_about[RecordType: Record](kind: type[RecordType], path: AnyPath) -> RecordType:
    """Read the record that a table was written with."""
    return kind.model_validate_json(_label(path)["about"])


def read_attachments[RecordType: Record](kind: type[RecordType], path: AnyPath) -> list[RecordType]:
    stored = sorted(pq.read_metadata(path).metadata.items())
    return [kind.model_validate_json(text) for key, text in stored if key.startswith(_ATTACHED)]


def _label(path: AnyPath) -> Any:
    label = json.loads((pq.read_metadata(path).metadata or {}).get(_KEY, b"{}"))
    require_version(label.get("format_version"), path, TABLE_VERSION)
    return label


def write_safe_csv(table: pd.DataFrame, path: AnyPath) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def safe(value: Any) -> Any:
        return "'" + value if isinstance(value, str) and re.match(r"\s*[-=+@]", value) else value

    # Mapping a column would turn its whole numbers into floats if it has a gap.
    rows = [[*map(safe, row)] for row in table.astype(object).to_numpy()]
    text = pd.DataFrame(rows, columns=[*map(safe, table)], dtype=object)
    write_text(text.to_csv(index=False, lineterminator="\n"), path)
