"""Make a table as it is printed, and its CSV, from the same cells."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field

from heatwave_econ.report import words

if TYPE_CHECKING:
    import pandas as pd

type Write = Callable[[Any], str]
_SHORT = 16


class Cell(NamedTuple):
    """A cell has its printed text, and the unrounded values that the text was written from."""

    text: str
    values: dict[str, Any]
    """Each goes in a column of the CSV. Its key follows the table's heading, unless it is empty."""

    @classmethod
    def of(cls, value: Any, write: Callable[[Any], str | Cell] = str) -> Cell:
        """Write a value, or a pair that is an interval. A value that is a cell stays as it is."""
        made = value if isinstance(value, Cell) else write(value)
        if isinstance(made, Cell):
            return made
        if isinstance(value, tuple | list):
            return cls(made, _ends(value))
        return cls(made, {} if words.is_missing(value) else {"": value})


BLANK = Cell("", {})
Column = tuple[str, Callable[[Any], str | Cell]]
"""A column has a heading and a way to write values. Those written by `str` stand on the left."""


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
    """This DataFrame is what the CSV holds. A table that was stored and read has none."""

    @classmethod
    def of(
        cls,
        caption: str,
        data: pd.DataFrame | Iterable[Mapping[str, Any]],
        columns: Mapping[str, Column],
        note: str = "",
        *,
        foot: Sequence[Mapping[str, Any]] = (),
        most: int | None = None,
        rules: Iterable[int] = (),
        values_at: str = "right",
    ) -> Self:
        """Make a row for each of `data`'s and, under a line, for each of `foot`'s.

        A row is blank in the columns that it lacks. The page shows the first `most` of `data`'s
        rows, and the CSV has them all.
        """
        import pandas as pd

        given = data.to_dict("records") if isinstance(data, pd.DataFrame) else list(data)
        cells = [
            [
                Cell.of(row[key], write) if key in row else BLANK
                for key, (_, write) in columns.items()
            ]
            for row in (*given, *foot)
        ]
        n_shown = len(given[:most])
        if n_shown < len(given):
            note += f" Of {len(given):,} rows, the first {n_shown} are shown. The CSV file has all."
        header = [heading for heading, _ in columns.values()]
        names, values = _spread(header, cells)
        return cls(
            caption,
            header,
            [[cell.text for cell in row] for row in (*cells[:n_shown], *cells[len(given) :])],
            ["left" if write is str else values_at for _, write in columns.values()],
            note.strip(),
            (*rules, n_shown) if foot else tuple(rules),
            pd.DataFrame(values, columns=names, dtype=object),
        )

    @property
    def shares(self) -> dict[int, float]:
        """Give each column that wraps its share of the room that the others leave."""
        columns = zip(self.header, *self.rows, strict=True)
        lengths = [max(map(len, "\n".join(cells).split("\n"))) for cells in columns]
        wide = {i: n**0.7 for i, n in enumerate(lengths) if self.align[i] == "left" and n > _SHORT}
        return {i: n / sum(wide.values()) for i, n in wide.items()} or {0: 1.0}


def with_errors(estimate: float, errors: Mapping[str, float], between: str = "\n") -> Cell:
    r"""Follow an estimate with a named standard error in parentheses, and any second in brackets.

    >>> with_errors(0.12345, {"SE": 0.05})
    Cell(text='0.123\n(0.0500)', values={'': 0.12345, 'SE': 0.05})
    """
    if words.is_missing(estimate):
        return Cell.of(estimate, words.number)
    shown = map(str.format, ("({})", "[{}]"), map(words.number, errors.values()), strict=False)
    known = {name: None if words.is_missing(error) else error for name, error in errors.items()}
    return Cell(between.join([words.number(estimate), *shown]), {"": estimate, **known})


def with_interval(
    estimate: float | None, ends: Sequence[float], write: Write = words.number
) -> Cell:
    r"""Put an interval in brackets, beneath its estimate if one is given and it has bounds.

    >>> with_interval(2.0, (1.0, 3.0))
    Cell(text='2.00\n[1.00, 3.00]', values={'': 2.0, 'low': 1.0, 'high': 3.0})
    """
    if not words.is_bounded(ends):
        return Cell(words.interval(ends), _ends(ends))
    text = f"[{', '.join(map(write, ends))}]"
    if estimate is None:
        return Cell(text, _ends(ends))
    return Cell(f"{write(estimate)}\n{text}", {"": estimate, **_ends(ends)})


def in_percent(share: float | None) -> Cell:
    """Write a share as a percentage, for a column whose heading says so."""
    if share is None or words.is_missing(share):
        return Cell.of(None, words.number)
    return Cell.of(100 * share, "{:.1f}".format)


def interval_column(level: float) -> Column:
    return f"{words.level(1 - level)} CI", words.interval


def _ends(interval: Sequence[float]) -> dict[str, Any]:
    """A spreadsheet would take “-inf” for a formula, so an end without a bound is a word."""
    low, high = (end if math.isfinite(end) else "unbounded" for end in interval)
    return {"low": low, "high": high}


def _spread(header: list[str], cells: list[list[Cell]]) -> tuple[list[str], list[list[Any]]]:
    """Give each value in a column's cells a column of its own, and put all words on one line."""
    places = []
    for i in range(len(header)):
        parts = dict.fromkeys(part for row in cells for part in row[i].values)
        places += [(i, part) for part in sorted(parts, key=bool) or [""]]
    names = [_one_line(", ".join(filter(None, (header[i], part)))) for i, part in places]
    return names, [[_one_line(row[i].values.get(part)) for i, part in places] for row in cells]


def _one_line(value: Any) -> Any:
    return value.replace("\n", " ") if isinstance(value, str) else value
