"""Write tables for spreadsheets."""

import re

import pandas as pd

from heatwave_econ.io.files import AnyPath, write_text


def write_safe_csv(table: pd.DataFrame, path: AnyPath) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.map(lambda v: "'" + v if isinstance(v, str) and re.match(r"\s*[-=+@]", v) else v)
    write_text(safe.to_csv(index=False, lineterminator="\n"), path)
