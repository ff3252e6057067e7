"""Hold a table's values, and its cells as they are shown."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import Field

from heatwave_econ.io.parquet import write_safe_csv

Column = tuple[str, Callable[[Any], str]]
"""A column has a heading and a way to write values. Those written by `str` stand on the left."""
_SHORT = 16


@dataclass(frozen=True, eq=False)
class Table:
    caption: str
    header: list[str]
    """A cell, here or below, may have several lines."""
    rows: list[list[str]]
    align: list[str]
    """Each column is `left`, `right` or `center`."""
    note: str = ""
    rules: tuple[int, ...] = ()
    """These rows have a line above them."""
    data: Annotated[Any, Field(exclude=True)] = None
    """The CSV has these unrounded values. A table that was stored and read has none."""

    @classmethod
    def of(
        cls,
        caption: str,
        data: pd.DataFrame,
        columns: dict[str, Column],
        note: str = "",
        *,
        shown: pd.DataFrame | None = None,
    ) -> Self:
        """Make a row for each of `data`'s, or of `shown`'s if the page differs from the CSV."""
        writers = [write for _, write in columns.values()]
        rows = [
            [write(value) for value, write in zip(row, writers, strict=True)]
            for row in (data if shown is None else shown)[list(columns)].astype(object).to_numpy()
        ]
        header = [heading for heading, _ in columns.values()]
        align = ["left" if write is str else "right" for write in writers]
        return cls(caption, header, rows, align, note, data=data)

    @property
    def shares(self) -> dict[int, float]:
        """Give each column that wraps its share of the room that the others leave."""
        columns = zip(self.header, *self.rows, strict=True)
        lengths = [max(map(len, "\n".join(cells).split("\n"))) for cells in columns]
        wide = {i: n**0.7 for i, n in enumerate(lengths) if self.align[i] == "left" and n > _SHORT}
        return {i: n / sum(wide.values()) for i, n in wide.items()} or {0: 1.0}


def write_csv(data: pd.DataFrame, path: Path) -> None:
    """A column of intervals becomes two."""
    for name in [name for name in data if name.endswith("interval")]:
        position, pairs = data.columns.get_loc(name), data[name]
        data = data.drop(columns=name)
        for end, suffix in ((1, "high"), (0, "low")):
            data.insert(position, f"{name}_{suffix}", [pair[end] for pair in pairs])
    write_safe_csv(data, path)
