"""A document as Typst's source and as a PDF, which needs neither TeX nor a network."""

import re
from collections.abc import Iterable
from pathlib import Path

import typst

from heatwave_econ.io.files import atomically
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
from heatwave_econ.report.maths import as_typst

_MARKUP = re.compile(r'[\\#*_`$<>@\[\]~/"]|(?<!\w)-|-(?=[-?])|^[+=]|\.(?=\.)|(?<=\d)\.(?= )')
_MOST_ROWS_AFLOAT = 24


def write_pdf(source: str, root: Path, path: Path) -> None:
    """The source can see no file outside `root`."""
    pdf = typst.Compiler(source.encode(), root=root).compile()
    assert isinstance(pdf, bytes)
    with atomically(path) as scratch:
        scratch.write_bytes(pdf)


def as_source(doc: Document, *, floats: bool = True) -> str:
    """Without `floats`, tables stand where they come in the text."""
    abstract = "\n\n".join(_line(paragraph.spans) for paragraph in doc.abstract)
    parts = [
        (TEMPLATES / "layout.typ").read_text(encoding="utf-8"),
        f"#show: paper.with(\n  title: {_string(doc.title)},\n  authors: {_strings(doc.authors)},\n"
        f"  banner: {_string(doc.banner)},\n"
        f"  abstract: {f'[{abstract}]' if abstract else 'none'},\n)",
    ]
    for block in doc.blocks:
        if isinstance(block, Heading) and block.number == "A":
            parts.append("#show: appendix")
        parts.append(_block(block, floats))
    return "\n\n".join(parts) + "\n"


def _block(block: Block, floats: bool) -> str:
    match block:
        case Heading(text, level, number, key):
            if not number:
                return f"#heading(level: {level}, numbering: none, {_string(text)})"
            return f"{'=' * level} {_escaped(text)} <sec:{key}>"
        case Paragraph(spans):
            return _line(spans)
        case Bullets(entries, is_numbered):
            return "\n".join(f"{'+' if is_numbered else '-'} {_line(entry)}" for entry in entries)
        case Equation(tex):
            return f"$ {as_typst(tex)} $"
        case Commands(text):
            return f"#raw({_string(text)}, block: true)"
        case Picture(key, _, caption):
            return f'#picture("{key}.pdf", {_string(caption)}) {_label(key)}'
        case Tabular(key, _, table):
            shares = table.shares
            widths = (
                f"{shares[i]:.2f}fr" if i in shares else "auto" for i in range(len(table.align))
            )
            rows = "".join(f"    {_strings(row)},\n" for row in table.rows)
            is_afloat = floats and len(table.rows) <= _MOST_ROWS_AFLOAT
            return (
                f"#tabular(\n  {_string(table.caption)},\n  {_array(widths)},\n"
                f"  {_array(table.align)},\n  {_strings(table.header)},\n  (\n{rows}  ),\n"
                f"  rules: {_array(map(str, table.rules))},\n  note: {_string(table.note)},\n"
                f"  floats: {str(is_afloat).lower()},\n) {_label(key)}"
            )
    return "\n".join(
        f"#reference[{_line(line)}] <ref:{key}>" for key, line in block.entries.items()
    )


def _line(line: Line) -> str:
    return "".join(map(_span, line))


def _span(span: Span) -> str:
    text = _escaped(span.text)
    match span.kind:
        case "code":
            text = f"#raw({_string(span.text)});"
        case "maths":
            text = f"${as_typst(span.text)}$"
        case "exhibit":
            text = f"#ref({_label(span.target)});"
        case "section":
            text = f"#ref(<sec:{span.target}>);"
        case "citation":
            text = f"#link(<ref:{span.target}>)[{text}];"
        case "url":
            text = f"#link({_string(span.target)})[{text}];"
    text = f"#emph[{text}];" if span.italic else text
    return f"#strong[{text}];" if span.bold else text


def _label(key: str) -> str:
    return f"<{key[:3]}:{key.partition('/')[2]}>"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", re.sub(r"[^\S\u00a0]", " ", text))


def _string(text: str) -> str:
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", text).replace("\n", r"\n") + '"'


def _strings(texts: Iterable[str]) -> str:
    return _array(map(_string, texts))


def _array(items: Iterable[str]) -> str:
    items = list(items)
    return f"({', '.join(items)}{',' if len(items) == 1 else ''})"
