"""A document and its tables as LaTeX that pdflatex compiles."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from heatwave_econ.report.document import (
    Block,
    Bullets,
    Commands,
    Document,
    Equation,
    Heading,
    Line,
    Paragraph,
    Picture,
    Span,
    Tabular,
)
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.references import works

_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa mu nu pi rho sigma tau phi omega"
_SIGNS = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{unicodedata.lookup(f"GREEK SMALL LETTER {n}"): f"$\\{n}$" for n in _GREEK.split()},
    "λ": r"$\lambda$",
    "Δ": r"$\Delta$",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "–": "--",
    "°": r"\textdegree{}",
    "\u00a0": "~",
}
_HEADINGS = {1: "section", 2: "subsection", 3: "subsubsection"}
_ROWS_A_PAGE = 36


def escaped(text: str) -> str:
    return "".join(_SIGNS.get(sign, sign if sign >= " " else " ") for sign in text)


def as_latex(doc: Document) -> str:
    """It takes its tables and figures from their own files, and its numbers from numbers.tex."""
    parts = [
        (TEMPLATES / "layout.tex").read_text(encoding="utf-8"),
        rf"\title{{{escaped(doc.title)}}}",
        r"\author{" + r" \and ".join(map(escaped, doc.authors)) + "}",
        rf"\banner{{{escaped(doc.banner)}}}",
        "\\begin{document}\n\\maketitle",
    ]
    if doc.abstract:
        parts += [r"\begin{abstract}", *(_line(p.spans) for p in doc.abstract), r"\end{abstract}"]
    for block in doc.blocks:
        if isinstance(block, Heading) and block.number == "A":
            parts.append(r"\startappendix")
        parts.append(_block(block))
    return "\n\n".join([*parts, "\\end{document}\n"])


def macro(name: str) -> str:
    r"""
    >>> print(macro("interval_low"))
    \resultIntervalLow
    """
    return r"\result" + re.sub("[^A-Za-z]", "", name.title())


def as_macros(numbers: Mapping[str, str]) -> str:
    return "".join(rf"\newcommand{{{macro(n)}}}{{{escaped(t)}}}" + "\n" for n, t in numbers.items())


def as_bibtex(keys: Iterable[str]) -> str:
    entries = []
    for key in keys:
        work = works()[key]
        fields = {name: escaped(str(value)) for name, value in work._asdict().items() if value}
        fields["title"] = f"{{{fields['title']}}}"
        fields.setdefault("year", "n.d.")
        del fields["authors"]
        # Braces keep an institution's name whole.
        names = (n if "," in n or n == "others" else f"{{{n}}}" for n in work.names)
        lines = [
            f"  {k} = {{{v}}},\n" for k, v in {"author": " and ".join(names), **fields}.items()
        ]
        entries.append(f"@{'article' if work.journal else 'misc'}{{{key},\n{''.join(lines)}}}\n")
    return "\n".join(entries)


def table_environment(table: Table, name: str, remark: str = "") -> str:
    """It needs only the booktabs package. Its columns of words wrap to fit the line."""
    shares = table.shares
    columns_of_cells = enumerate(zip(table.header, *table.rows, strict=True))
    fixed = sum(max(map(_ems, cells)) for i, cells in columns_of_cells if i not in shares)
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


def _ems(cell: str) -> float:
    """A little more than its width in Computer Modern, which is wider than most fonts."""

    def width(sign: str) -> float:
        if sign in " .,()[]il":
            return 0.36
        if sign.isdigit() or sign == "$":
            return 0.54
        return 0.58 if sign.islower() else 0.85

    return max(sum(map(width, line)) for line in cell.split("\n"))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, number, key):
            command = _HEADINGS[level] + ("" if number else "*")
            if key == "references":
                return ""
            return rf"\{command}{{{escaped(text)}}}\label{{sec:{key}}}"
        case Paragraph(spans):
            return _line(spans)
        case Bullets(entries, is_numbered):
            kind = "enumerate" if is_numbered else "itemize"
            items = "".join(f"\\item {_line(entry)}\n" for entry in entries)
            return f"\\begin{{{kind}}}\n{items}\\end{{{kind}}}"
        case Equation(tex):
            return f"\\begin{{equation}}\n{tex}\n\\end{{equation}}"
        case Commands(text):
            lines = (rf"\texttt{{{escaped(line)}}}\par" for line in text.splitlines())
            return "\n".join([r"\begin{flushleft}", *lines, r"\end{flushleft}"])
        case Picture(key, _, caption):
            return (
                "\\begin{figure}[htbp]\\centering\n"
                f"\\includegraphics[width=\\linewidth]{{{key}.pdf}}\n"
                f"\\caption{{{escaped(caption)}}}\\label{{{_label(key)}}}\n\\end{{figure}}"
            )
        case Tabular(key):
            return rf"\input{{{key}.tex}}"
    return "\\bibliographystyle{plainnat}\n\\bibliography{paper}"


def _label(key: str) -> str:
    return f"{key[:3]}:{key.partition('/')[2]}"


def _line(line: Line) -> str:
    return "".join(map(_span, line))


def _span(span: Span) -> str:
    text, noun = escaped(span.text), span.text.partition(" ")[0]
    match span.kind:
        case "code":
            text = rf"\texttt{{{text}}}"
        case "maths":
            text = f"${span.text}$"
        case "result":
            text = macro(span.target) + "{}"
        case "exhibit":
            text = rf"{noun}~\ref{{{_label(span.target)}}}"
        case "section":
            text = rf"{noun}~\ref{{sec:{span.target}}}"
        case "citation":
            form = "citet" if span.text.endswith(")") else "citealt"
            text = rf"\{form if works()[span.target].year else 'citeauthor'}{{{span.target}}}"
        case "url":
            address = re.sub("([%#])", r"\\\1", span.target)
            text = rf"\href{{{address}}}{{{text}}}"
    text = rf"\emph{{{text}}}" if span.italic else text
    return rf"\textbf{{{text}}}" if span.bold else text
