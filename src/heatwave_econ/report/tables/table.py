"""A table's values, how its columns are shown, and its CSV and LaTeX files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from heatwave_econ.report import words
from heatwave_econ.report.results import Results

_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
    "–": "--",
    "°": r"\textdegree{}",
    "\n": " ",
}
_LEFT_ALIGNED = (str, words.name)

Column = tuple[str, Callable[[Any], str]]
"""A heading, and how to write a value under it."""


@dataclass(frozen=True)
class Table:
    caption: str
    data: pd.DataFrame
    """Unrounded, as the CSV has it. A column named `…interval` holds pairs."""
    columns: dict[str, Column]
    note: str = ""

    def shown(self) -> dict[str, Any]:
        columns = self.columns.values()
        values = self.data[list(self.columns)].astype(object).to_numpy()
        return {
            "caption": self.caption,
            "header": [heading for heading, _ in columns],
            "align": ["left" if write in _LEFT_ALIGNED else "right" for _, write in columns],
            "rows": [
                [write(v) for v, (_, write) in zip(row, columns, strict=True)] for row in values
            ],
            "note": self.note,
        }


def save_tables(
    makers: dict[str, Callable[[Results], Table]], results: Results, paths: list[str]
) -> None:
    """Make each table that `paths` name, and write it as CSV and LaTeX."""
    for path in (Path(path) for path in paths if path.endswith(".tex")):
        table = makers[path.stem](results)
        write_csv(table.data.assign(synthetic=results.synthetic), path.with_suffix(".csv"))
        path.write_text(as_latex(table, synthetic=results.synthetic), encoding="utf-8")


def write_csv(data: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    for name in [name for name in data if name.endswith("interval")]:
        position, pairs = data.columns.get_loc(name), data[name]
        data = data.drop(columns=name)
        for end, suffix in ((1, "high"), (0, "low")):
            data.insert(position, f"{name}_{suffix}", [pair[end] for pair in pairs])
    safe = data.map(lambda v: "'" + v if isinstance(v, str) and re.match(r"\s*[-=+@]", v) else v)
    safe.to_csv(path, index=False, lineterminator="\n")


def as_latex(table: Table, *, synthetic: bool) -> str:
    """A `table` environment that needs the booktabs package."""
    shown = table.shown()

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(sign, sign) for sign in text)

    def line(cells: list[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    note = " ".join(filter(None, [table.note, words.SYNTHETIC * synthetic]))
    lines = [
        r"\begin{table}\centering\footnotesize",
        rf"\caption{{{escaped(table.caption)}}}",
        rf"\begin{{tabular}}{{{''.join(side[0] for side in shown['align'])}}}",
        *(r"\toprule", line(shown["header"]), r"\midrule"),
        *map(line, shown["rows"]),
        *(r"\bottomrule", r"\end{tabular}"),
        rf"\par\smallskip {escaped(note)}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
