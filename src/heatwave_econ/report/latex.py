"""Write what a manuscript kept elsewhere can take in: a table, and a macro for each number."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from heatwave_econ.report.markup import unbroken

if TYPE_CHECKING:
    from heatwave_econ.report.exhibits.table import Table

_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu pi rho sigma tau phi omega"
_MATHS = {
    **{unicodedata.lookup(f"GREEK SMALL LETTER {name}"): "\\" + name for name in _GREEK.split()},
    **{sign: f"_{digit}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{"λ": r"\lambda", "Δ": r"\Delta", "−": "-", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx"},
}
SYMBOLS = {sign: rf"\ensuremath{{{tex}}}" for sign, tex in _MATHS.items()}
"""Every engine has these signs as mathematics."""
_SIGNS = {
    **SYMBOLS,
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "°": r"\textdegree{}",
    "\u00a0": "~",
}
_ROWS_A_PAGE = 36


def escaped(text: str) -> str:
    return "".join(_SIGNS.get(sign, sign if sign >= " " else " ") for sign in unbroken(text))


def as_macros(numbers: Mapping[str, str]) -> str:
    r"""Define a macro for each number.

    >>> print(as_macros({"interval_low": "5%"}), end="")
    \newcommand{\resultIntervalLow}{5\%}
    """
    names = {name: re.sub("[^A-Za-z]", "", name.title()) for name in numbers}
    return "".join(f"\\newcommand{{\\result{names[n]}}}{{{escaped(numbers[n])}}}\n" for n in names)


def table_environment(table: Table, name: str, remark: str = "") -> str:
    """It needs only the booktabs package. Its columns of words wrap to fit the line."""
    shares = table.shares
    columns_of_cells = enumerate(zip(table.header, *table.rows, strict=True))
    fixed = sum(max(map(ems, cells)) for i, cells in columns_of_cells if i not in shares)
    room = f"\\linewidth-{fixed + len(table.align) - 1:.1f}em"
    columns = "".join(
        rf"p{{{shares[i]:.3f}\dimexpr{room}\relax}}" if i in shares else side[0]
        for i, side in enumerate(table.align)
    )

    def line(cells: list[str], *, is_header: bool = False) -> str:
        shown = []
        for i, cell in enumerate(cells):
            text = r"\\".join(map(escaped, cell.split("\n")))
            if "\n" in cell:
                side = "b" if is_header else "t"
                column = f"@{{}}{table.align[i][0]}@{{}}"
                text = rf"\begin{{tabular}}[{side}]{{{column}}}{text}\end{{tabular}}"
            shown.append(rf"\raggedright {escaped(cell)}" if i in shares else text)
        return " & ".join(shown) + r" \tabularnewline"

    def pieces() -> Iterator[str]:
        for start in range(0, max(len(table.rows), 1), _ROWS_A_PAGE):
            yield r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{0.5em}"
            if start:
                yield rf"{escaped(table.caption)} (continued)\par\smallskip"
            else:
                yield rf"\caption{{{escaped(table.caption)}}}\label{{tab:{name}}}\smallskip"
            yield rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}"
            yield from (r"\toprule", line(table.header, is_header=True), r"\midrule")
            for i, row in enumerate(table.rows[start : start + _ROWS_A_PAGE], start):
                yield from [r"\midrule", line(row)] if i in table.rules else [line(row)]
            yield from (r"\bottomrule", r"\end{tabular}")
            yield rf"\par\smallskip\raggedright {escaped(f'{table.note} {remark}'.strip())}"
            yield r"\end{table}"

    return "\n".join(pieces()) + "\n"


def ems(cell: str) -> float:
    """Give a little more than its width in Computer Modern, which is wider than most fonts."""

    def width(sign: str) -> float:
        if sign in " .,()[]il":
            return 0.36
        if sign.isdigit() or sign == "$":
            return 0.54
        return 0.58 if sign.islower() and sign not in "mw" else 0.85

    return max(sum(map(width, line)) for line in cell.split("\n"))
