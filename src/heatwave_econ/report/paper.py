"""Put the manuscript together from its sections and exhibits, and write it in every format."""

from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import atomically
from heatwave_econ.report import latex, references, typeset, words
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.document import (
    Block,
    Bullets,
    Document,
    Heading,
    Line,
    Paragraph,
    Picture,
    References,
    Span,
    Tabular,
    plain_text,
)
from heatwave_econ.report.exhibits.drawn import read_drawn
from heatwave_econ.report.exhibits.registry import paper_parts
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.headline import closing_lines
from heatwave_econ.report.html import as_html
from heatwave_econ.report.own_text import require_known_parts
from heatwave_econ.report.prose import Writer, refuse_name
from heatwave_econ.report.results import Results
from heatwave_econ.report.svg_outlines import svg_outlines


def write_paper(
    results: Results, folder: Path, own_text: Mapping[str, Path], threads: int = 1
) -> Document:
    """Write `PAPER_FILES`, report.html and answer.txt in `folder`, which holds the exhibits.

    `own_text` maps a part of the paper to the author's file. Nothing replaces the last paper until
    every file has been made.
    """
    with ExitStack() as pending:

        def scratch(name: str) -> Path:
            return pending.enter_context(atomically(folder / name))

        with ThreadPoolExecutor(1) as beside:
            outlines = beside.submit(svg_outlines, atlas_of(results)) if results.has_maps else None
            doc = manuscript(results, folder, own_text)
            source = typeset.as_source(doc)
            typeset.write_pdf(source, folder, scratch("paper.pdf"))
        cited = [key for b in doc.blocks if isinstance(b, References) for key in b.entries]
        shapes = outlines.result() if outlines else None
        texts = {
            "paper.typ": source,
            "paper.tex": latex.as_latex(doc),
            "paper.bib": latex.as_bibtex(cited),
            "numbers.tex": latex.as_macros(doc.numbers),
            "report.html": as_html(doc, results, shapes, folder, threads=threads),
            "answer.txt": "\n".join([*closing_lines(results), *_terminal_lines(results)]) + "\n",
        }
        for name, text in texts.items():
            scratch(name).write_text(text, encoding="utf-8")
    return doc


def manuscript(results: Results, folder: Path, own_text: Mapping[str, Path]) -> Document:
    require_known_parts(own_text, results.known_sections)
    exhibits = dict(_exhibits(results, folder))
    present = paper_parts(results.sections)
    writer, numbers = _writer(results, exhibits, present)
    sections = {name: _text(writer, name, own_text.get(name)) for name in present}
    opening = [block for block in sections.pop("abstract") if not isinstance(block, Heading)]
    abstract = [block for block in opening if isinstance(block, Paragraph)]
    if abstract != opening:
        raise InputError(f"{own_text['abstract']}: an abstract can hold only paragraphs.")
    if "abstract" not in own_text:
        for section in filter(lambda section: section.in_abstract, results.sections):
            added = writer.sentence(f"{section.part}/abstract")
            abstract[-1] = Paragraph([*abstract[-1].spans, Span(" "), *added])

    labels: dict[str, str] = {}
    home = {exhibit.key: exhibit.part for exhibit in results.exhibits}
    placed = {
        name: list(_placed(text, {key: b for key, b in exhibits.items() if home[key] == name}))
        for name, text in sections.items()
    }
    blocks = list(_numbered(placed, labels))
    blocks = [_with_labels(block, labels) for block in blocks]
    abstract = [Paragraph(_labelled(paragraph.spans, labels)) for paragraph in abstract]
    spans = (span for block in [*abstract, *blocks] for span in _spans(block))
    listed = References(references.entries({s.target for s in spans if s.kind == "citation"}))
    at = next(i for i, b in enumerate(blocks) if isinstance(b, Heading) and b.key == "references")
    blocks.insert(at + 1, listed)
    return Document(
        title=plain_text(writer.phrase("title")),
        authors=results.report.authors,
        banner=words.SYNTHETIC if results.synthetic else "",
        abstract=abstract,
        blocks=blocks,
        answer=writer.phrase("headline"),
        numbers=numbers,
    )


def _exhibits(results: Results, folder: Path) -> Iterator[tuple[str, Picture | Tabular]]:
    for exhibit, made in read_drawn(results, folder).items():
        key = exhibit.key
        yield key, Picture(key, "", made) if isinstance(made, str) else Tabular(key, "", made)


def _writer(
    results: Results, exhibits: Mapping[str, Block], sections: list[str]
) -> tuple[Writer, dict[str, str]]:
    made = {
        kind: [key.partition("/")[2] for key in exhibits if key.startswith(kind)]
        for kind in ("figure", "table")
    }

    def mention(kind: str, name: str) -> Line:
        if name not in made[kind]:
            refuse_name(name, made[kind], kind)
        return [Span("", "exhibit", f"{kind}s/{name}")]

    def section(name: str) -> Line:
        if name not in sections:
            refuse_name(name, sections, "section")
        return [Span("", "section", name)]

    facts, numbers = every_fact(results)
    facts |= {
        "figures": made["figure"],
        "tables": made["table"],
        "sections": sections,
        "announced": [one.part for one in results.sections if one.in_introduction],
        "figure": lambda name: mention("figure", name),
        "table": lambda name: mention("table", name),
        "section": section,
        "cite": references.cite,
        "citep": references.citep,
    }
    return Writer(facts, numbers, results.sections), numbers


def _terminal_lines(results: Results) -> list[str]:
    """Give the lines that the optional sections add to the answer."""
    sections = [section for section in results.sections if section.in_terminal]
    if not sections:
        return []
    writer = Writer(*every_fact(results), sections)
    return [plain_text(writer.sentence(f"{section.part}/terminal")) for section in sections]


def _text(writer: Writer, name: str, own: Path | None) -> list[Block]:
    """A user's text keeps the usual heading, unless it starts with one that can stand for it."""
    if own is None:
        return writer.usual(name)
    text, usual = writer.own(own), writer.usual(name)[:1]
    heading = usual[0] if usual and isinstance(usual[0], Heading) else None
    if heading is None or (
        text and isinstance(text[0], Heading) and text[0].level <= heading.level
    ):
        return text
    return [heading, *text]


def _placed(text: list[Block], exhibits: Mapping[str, Block]) -> Iterator[Block]:
    waiting = dict(exhibits)
    for block in text:
        yield block
        yield from (waiting.pop(span.target) for span in _spans(block) if span.target in waiting)
    yield from waiting.values()


def _numbered(sections: Mapping[str, list[Block]], labels: dict[str, str]) -> Iterator[Block]:
    """Number headings and exhibits as Typst and LaTeX do, and note each one's label."""
    counts: Counter[tuple[str, bool]] = Counter()
    place, was_appendix = [0, 0, 0], False
    appendix = list(sections)[list(sections).index("references") + 1 :]
    for name, blocks in sections.items():
        is_appendix = name in appendix
        if is_appendix and not was_appendix:
            place, was_appendix = [0, 0, 0], True
        for position, block in enumerate(blocks):
            if isinstance(block, Heading):
                key = f"{name}-{position}" if name in labels else name
                number = ""
                if name != "references":
                    place = [*place[: block.level - 1], place[block.level - 1] + 1, 0, 0][:3]
                    first = ascii_uppercase[(place[0] - 1) % 26] if is_appendix else place[0]
                    number = ".".join(map(str, [first, *place[1 : block.level]]))
                labels[key] = number and f"{'Appendix' if is_appendix else 'Section'} {number}"
                block = replace(block, number=number, key=key)
            elif isinstance(block, Picture | Tabular):
                counts[block.kind, is_appendix] += 1
                number = f"{'A' if is_appendix else ''}{counts[block.kind, is_appendix]}"
                block = replace(block, label=f"{block.kind.capitalize()} {number}")
                labels[block.key] = block.label
            yield block


def _spans(block: Block) -> Line:
    if isinstance(block, Bullets):
        return [span for entry in block.entries for span in entry]
    return block.spans if isinstance(block, Paragraph) else []


def _with_labels(block: Block, labels: Mapping[str, str]) -> Block:
    if isinstance(block, Bullets):
        return replace(block, entries=[_labelled(entry, labels) for entry in block.entries])
    return Paragraph(_labelled(block.spans, labels)) if isinstance(block, Paragraph) else block


def _labelled(line: Line, labels: Mapping[str, str]) -> Line:
    def labelled(span: Span) -> Span:
        if not labels.get(span.target):
            raise InputError(f"paper/: the section {span.target} has no number to refer to.")
        return replace(span, text=labels[span.target])

    return [labelled(span) if span.kind in ("exhibit", "section") else span for span in line]
