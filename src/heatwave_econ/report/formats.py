"""Have pandoc write a manuscript as Typst, LaTeX, Word, HTML and Markdown.

Each function changes only what pandoc lacks: floats, numbered equations and links by number.
"""

import base64
import json
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from heatwave_econ.report import latex, pandoc
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.fonts import families_in, with_fonts
from heatwave_econ.report.html_paper import HtmlPaper
from heatwave_econ.report.manuscript import Manuscript
from heatwave_econ.report.markup import unbroken
from heatwave_econ.report.pandoc import Node, attributes, changed, node, nodes, plain_text, text
from heatwave_econ.report.prose import one_line
from heatwave_econ.report.typeset import PIXELS_A_LINE
from heatwave_econ.report.word_layout import laid_out

type Change = Callable[[Node], Node | list[Node] | None]

_EMS_A_LINE = 56
_POINTS = {"%": 4.68, "in": 72, "cm": 28.35, "mm": 2.835, "pt": 1}
_SPLIT = "<!-- split -->"
# Pandoc misnames these signs for Typst, and leaves no room between the columns of cases.
_SIGNS = {"otimes": "⊗", "odot": "⊙", "ominus": "⊖", "bigotimes": "⨂", "bigodot": "⨀"}
_FOR_TYPST = (
    *((rf"\\{name}(?![A-Za-z])", rf"\\text{{ {sign} }}") for name, sign in _SIGNS.items()),
    (r"\\(?:(l)eft|(r)ight) ?\\(?:\||[lr]?Vert)", r"\\\1\2Vert "),
    (r"(\\([bB]igg?[lr]?|middle) ?)?(?<!\\)\\(\||Vert\b)", "‖"),
    (r"(?<!\\)&(?=((?!\\begin).)*\\end\{cases\})", r"&\\quad "),
)
# Typst would read the last sign of these as a list, a heading, a field or another sign.
_TYPST_MARKUP = re.compile(r"^\s*(?:[-+=/]|\d+\.(?!\d))|^\.(?=\w)|-(?=[-?\d])|\.(?=\.)")
_FOLDERS = {"Figure": "figures", "Table": "tables", "equation": "equations"}


def with_citations(doc: Manuscript) -> Manuscript:
    """Write out the citations and the list of references, by author and year."""
    meta = {
        "references": node("MetaList", [*doc.references.values()]),
        "nocite": node("MetaInlines", [_cite_all()]),
        "link-citations": node("MetaBool", True),
    }
    parts = [node("Div", attributes(), part) for part in (doc.headline, doc.abstract, doc.blocks)]
    written = json.loads(pandoc.write(meta, parts, "json", "--citeproc"))
    headline, abstract, blocks = (part["c"][1] for part in written["blocks"])
    return replace(doc, headline=headline, abstract=abstract, blocks=blocks)


def as_table(table: Table) -> list[Node]:
    """Make a table and its note. Its columns of words share the room that the others leave."""
    shares = table.shares
    needs = [
        max(map(latex.ems, cells)) + 1.2 for cells in zip(table.header, *table.rows, strict=True)
    ]
    room = max(
        _EMS_A_LINE - sum(n for i, n in enumerate(needs) if i not in shares), 9 * len(shares)
    )
    widths = [shares[i] * room if i in shares else need for i, need in enumerate(needs)]
    columns = [
        [node(f"Align{side.title()}"), node("ColWidth", width / sum(widths) * 0.9999)]
        for side, width in zip(table.align, widths, strict=True)
    ]

    def row(cells: list[str], is_ruled: bool = False) -> list[Any]:
        rule = attributes(**{"typst:stroke": "(top: 0.3pt)"} if is_ruled else {})
        shown = [[rule, node("AlignDefault"), 1, 1, [node("Plain", _words(c))]] for c in cells]
        return [attributes("", "ruled") if is_ruled else attributes(), shown]

    body = [row(cells, i in table.rules) for i, cells in enumerate(table.rows)]
    parts = [attributes(), [row(table.header)]], [[attributes(), 0, [], body]], [attributes(), []]
    note = node("Div", attributes("", "note"), [node("Para", _words(table.note))])
    grid = node("Table", attributes(), [None, []], columns, *parts)
    return [grid, note] if table.note else [grid]


def as_typst(doc: Manuscript) -> str:
    def change(one: Node) -> Node | list[Node] | None:
        match one["t"], one.get("c"):
            case "Link", [[_, ["mention"], _], _, [address, pattern]] if pattern:
                mention = pattern.format(f'#ref(label("{address[1:]}"), supplement: none);')
                return node("RawInline", "typst", mention.replace("\u00a0", "~"))
            case "Str", str(words) if _TYPST_MARKUP.search(words):
                parts = _TYPST_MARKUP.sub(lambda m: f"{m[0][:-1]}\0{m[0][-1]}\0", words).split("\0")
                return [
                    node("RawInline", "typst", f"\\{part}") if i % 2 else node("Str", part)
                    for i, part in enumerate(parts)
                ]
            case "Math", [style, tex]:
                for pattern, spelling in _FOR_TYPST:
                    tex = re.sub(pattern, spelling, tex)
                return node("Math", style, tex)
            case "Span", [[label, ["equation", *unnumbered], _], formula]:
                ends = ("#unnumbered[", "];") if unnumbered else ("", f'#label("{label}");')
                return _between("RawInline", "typst", ends, formula)
            case "Image", [[_, _, size], words, [stem, _]]:
                return node("Image", ["", [], size], words, [f"{stem}.pdf", ""])
            case "Table", [_, *rest]:
                bare = node("Table", attributes("", "typst:no-figure"), *rest)
                return _between("RawBlock", "typst", ("#ruled[", "]"), [bare])
            case "Div", [[_, ["note"], _], note]:
                return _between("RawBlock", "typst", ("#note[", "]"), note)
            case "Figure", _:
                return _between("RawBlock", "typst", ("#floating[", "]"), [one])
            case "Div", [["refs", _, _], entries]:
                listed = [
                    node("Para", [node("Span", e["c"][0], _inlines(e["c"][1]))]) for e in entries
                ]
                return _between("RawBlock", "typst", ("#references[", "]"), listed)
            case "Div", [["appendix", _, _], _]:
                return node("RawBlock", "typst", "#show: appendix")
            case "Header", [_, ["sec:references", _, _], _]:
                return [node("RawBlock", "typst", "#place.flush()"), one]
        return None

    doc, layout = _with_tables(doc), f"--template={TEMPLATES / 'layout.typ'}"
    source = _written(doc, change, "typst-smart-citations", layout).decode()
    # The layout leaves room for the fonts that the text turns out to need.
    families = dict.fromkeys(filter(None, families_in(source).values()))
    named = "".join(f'"{family}", ' for family in families)
    return source.replace("more-fonts = ()", f"more-fonts = ({named})", 1)


def as_latex(doc: Manuscript) -> str:
    """Write a source that needs only paper.bib and the figures. No number in it is a macro."""

    def change(one: Node) -> Node | list[Node] | None:
        match one["t"], one.get("c"):
            case "Link", [[_, ["mention"], _], _, [address, pattern]] if pattern:
                mention = pattern.format(rf"\ref{{{address[1:]}}}")
                return node("RawInline", "latex", mention.replace("\u00a0", "~"))
            case "Span", [[label, ["equation"], _], [formula]]:
                tex = rf"\begin{{equation}}\label{{{label}}} {formula['c'][1]} \end{{equation}}"
                return node("RawInline", "latex", tex)
            case "Image", [[_, _, size], words, [stem, _]]:
                return node("Image", ["", [], size], words, [f"{stem}.pdf", ""])
            case "Figure", [[label, _, _], _, _] if label in doc.tables:
                tex = latex.table_environment(doc.tables[label], label.partition(":")[2])
                return node("RawBlock", "latex", tex)
            case "Figure", [[label, ["table"], _], caption, [{"c": [_, _, *rest]}]]:
                return node("Table", attributes(label), caption, *rest)
            case "CodeBlock", [given, code]:  # Code could end a verbatim environment.
                return node("LineBlock", [[node("Code", given, line)] for line in code.split("\n")])
            case "Header", [_, ["sec:references", _, _], words]:
                return node("Plain", _between("RawInline", "latex", (r"\references{", "}"), words))
            case "Div", [["refs", _, _], _]:
                return node("RawBlock", "latex", r"\bibliography{paper}" if doc.references else "")
            case "Div", [["appendix", _, _], _]:
                return node("RawBlock", "latex", r"\startappendix")
        return None

    options = "--natbib", f"--template={TEMPLATES / 'layout.tex'}"
    return with_fonts(_written(doc, change, "latex", *options).decode())


def as_docx(doc: Manuscript, pngs: Mapping[str, bytes]) -> bytes:
    def styled(style: str, blocks: list[Node]) -> Node:
        return node("Div", attributes(**{"custom-style": style}), blocks)

    def change(one: Node) -> Node | list[Node] | None:
        match one["t"], one.get("c"):
            case "Span", [[label, ["equation"], _] as given, [{"c": [style, tex]}]]:
                number = rf"\text{{{'\u2003' * 2}({doc.targets[label].number})}}"
                return node("Span", given, [node("Math", style, tex + number)])
            case "Image", [[_, _, size], words, [stem, _]]:
                # Pandoc would decode each image, so it gets only the name, and the size in points.
                png, name = pngs[f"{stem}.png"], base64.b64encode(f"{stem}.png".encode()).decode()
                across, down = struct.unpack(">II", png[16:24])
                number, unit = re.findall(r"([\d.]+)(.+)", _width(size, png))[0]
                width = min(float(number) * _POINTS[unit], 100 * _POINTS["%"])
                given = attributes(width=f"{width:.1f}pt", height=f"{width * down / across:.1f}pt")
                return node("Image", given, words, [f"data:image/png;base64,{name}", ""])
            case "Div", [[_, ["note"], _], note]:
                return styled("Table Note", note)
            case "Table", parts:  # Only a paragraph takes a style.
                cells = changed(
                    parts,
                    lambda n: node("Para", n["c"] or text(" ")) if n["t"] == "Plain" else None,
                )
                return styled("Table Text", [node("Table", *cells)])
            case "Figure", [[label, ["table"], _], [_, caption], body]:
                titled = styled("Table Caption", [node("Para", _inlines(caption))])
                return node("Div", attributes(label), [titled, *body])
        return None

    written = _written(_with_tables(_with_numbers(doc)), change, "docx")
    return laid_out(written, doc.banner, pngs)


def as_html_paper(doc: Manuscript, pngs: Mapping[str, bytes]) -> HtmlPaper:
    def place(label: str) -> str:
        folder = _FOLDERS.get(doc.targets[label].noun, "sections")
        return f"{folder}/{re.sub('^(fig|tab|sec|eq):', '', label)}"

    def change(one: Node) -> Node | list[Node] | None:
        match one["t"], one.get("c"):
            case "Link", [[_, ["mention"], _], words, [address, _]]:
                return node("Link", attributes(), words, [f"#{place(address[1:])}", ""])
            case "Header", [level, [label, _, _], words]:
                return node("Header", level + 1, attributes(place(label)), words)
            case "Span", [[label, ["equation"], _], formula]:
                shown = text(f"({doc.targets[label].number})")
                number = node("Span", attributes("", "number"), shown)
                return node("Span", attributes(place(label), "equation"), [*formula, number])
            case "Image", [[_, _, size], words, [stem, _]]:
                width = _width(size, pngs[f"{stem}.png"])
                return node("Image", attributes(width=width), words, [f"{stem}.png", ""])
            case "ColWidth", _:
                return node("ColWidthDefault")
            case "Figure", [[label, ["table"], _], [_, caption], body]:
                ends = f'<figure id="{place(label)}" class="table"><figcaption>', "</figcaption>"
                titled = _between("RawBlock", "html", ends, [node("Plain", _inlines(caption))])
                return [*titled, *body, node("RawBlock", "html", "</figure>")]
            case "Figure", [[label, _, _], *rest]:
                return node("Figure", attributes(place(label)), *rest)
            case "Div", [["appendix", _, _], _]:
                return []
        return None

    doc, split = _with_tables(_with_numbers(doc)), node("RawBlock", "html", _SPLIT)
    blocks = [node("Plain", _inlines(doc.headline)), split, *doc.abstract, split, *doc.blocks]
    page = pandoc.write({}, changed(blocks, change), "html", "--mathml").decode()
    page = re.sub(r' (data-)?typst:stroke="[^"<>]*"(?=[^<]*>)', "", page)
    headline, abstract, body = (part.strip() for part in page.split(_SPLIT))
    headings = (one["c"] for one in nodes(doc.blocks, "Header") if one["c"][0] == 1)
    contents = {place(label): plain_text(words) for _, (label, _, _), words in headings}
    abstract = abstract.replace(headline, "")
    return HtmlPaper(doc.title, doc.authors, doc.banner, headline, abstract, body, contents, pngs)


def as_markdown(doc: Manuscript) -> str:
    """Write GitHub's Markdown, with no HTML in it."""
    opening = [node("Para", _words(line)) for line in (", ".join(doc.authors), doc.banner) if line]
    title = node("Header", 0, attributes(), _words(doc.title))
    blocks = [title, *opening, *doc.blocks]
    written = pandoc.write({}, blocks, "gfm-raw_html", "--shift-heading-level-by=1")
    return written.decode().replace("\u00a0", " ")


def _written(doc: Manuscript, change: Change, to: str, *options: str) -> bytes:
    return pandoc.write(changed(_meta(doc), change), changed(doc.blocks, change), to, *options)


def _meta(doc: Manuscript) -> Node:
    def line(words: str) -> Node:
        return node("MetaInlines", _words(one_line(words)))

    return {
        "title": line(doc.title),
        "author": node("MetaList", [*map(line, doc.authors)]),
        **({"banner": line(doc.banner)} if doc.banner else {}),
        **({"abstract": node("MetaBlocks", doc.abstract)} if doc.abstract else {}),
    }


def _with_tables(doc: Manuscript) -> Manuscript:
    def filled(block: Node) -> Node:
        table = doc.tables.get(block["c"][0][0]) if block["t"] == "Figure" else None
        return node("Figure", *block["c"][:2], as_table(table)) if table else block

    return replace(doc, blocks=[*map(filled, doc.blocks)])


def _with_numbers(doc: Manuscript) -> Manuscript:
    """Type the numbers of headings and exhibits, for a format that does not count them."""

    def change(one: Node) -> Node | None:
        match one["t"], one.get("c"):
            case "Header", [level, [label, [], _] as given, words]:
                return node(
                    "Header", level, given, [*text(f"{doc.targets[label].number} "), *words]
                )
            case "Figure", [given, [_, caption], body]:
                name = node("Strong", text(f"{doc.targets[given[0]].name}.".replace("\u00a0", " ")))
                titled = node("Plain", [name, *text(" "), *_inlines(caption)])
                return node("Figure", given, [None, [titled]], body)
        return None

    return replace(doc, blocks=changed(doc.blocks, change))


def _width(size: list[list[str]], png: bytes) -> str:
    """Give an image's width as the author set it, or else as its pixels make it."""
    return size[0][1] if size else f"{min(int.from_bytes(png[16:20]) / PIXELS_A_LINE, 1):.0%}"


def _between(kind: str, language: str, ends: tuple[str, str], inner: list[Node]) -> list[Node]:
    return [node(kind, language, ends[0]), *inner, node(kind, language, ends[1])]


def _inlines(blocks: list[Node]) -> list[Node]:
    return [one for block in blocks if block["t"] in ("Plain", "Para") for one in block["c"]]


def _words(words: str) -> list[Node]:
    return text(unbroken(words))


def _cite_all() -> Node:
    citation = {"citationId": "*", "citationMode": node("NormalCitation")}
    blank = {"citationPrefix": [], "citationSuffix": [], "citationNoteNum": 0, "citationHash": 0}
    return node("Cite", [citation | blank], [])
