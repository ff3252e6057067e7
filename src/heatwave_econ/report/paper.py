"""Put the manuscript together from its sections and exhibits, and write it in every format."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from string import ascii_uppercase

from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import write_text
from heatwave_econ.report import latex, references, typeset, words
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
from heatwave_econ.report.exhibits.drawing import make, saved_caption
from heatwave_econ.report.exhibits.registry import ALWAYS_DRAWN, EXHIBITS, NEEDS, SECTIONS
from heatwave_econ.report.facts.gathered import every_fact
from heatwave_econ.report.prose import Writer, refuse_name
from heatwave_econ.report.results import Results

_APPENDIX = SECTIONS[SECTIONS.index("references") + 1 :]
_HOME = {exhibit.key: exhibit.section for exhibit in EXHIBITS}


def write_paper(results: Results, folder: Path, own_text: Mapping[str, Path]) -> Document:
    """Write `PAPER_FILES` in `folder`, which holds the exhibits. `own_text` goes by section."""
    doc = manuscript(results, folder, own_text)
    cited = [key for block in doc.blocks if isinstance(block, References) for key in block.entries]
    sources = {
        "paper.typ": typeset.as_source(doc),
        "paper.tex": latex.as_latex(doc),
        "paper.bib": latex.as_bibtex(cited),
        "numbers.tex": latex.as_macros(doc.numbers),
    }
    typeset.write_pdf(sources["paper.typ"], folder, folder / "paper.pdf")
    for name, source in sources.items():
        write_text(source, folder / name)
    return doc


def manuscript(results: Results, folder: Path, own_text: Mapping[str, Path]) -> Document:
    for name, path in own_text.items():
        if name not in SECTIONS:
            try:
                refuse_name(name, SECTIONS, "section")
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    exhibits = dict(_exhibits(results, folder))
    present = [name for name in SECTIONS if name not in NEEDS or results.has(NEEDS[name])]
    writer, numbers = _writer(results, exhibits, present)
    sections = {name: _text(writer, name, own_text.get(name)) for name in present}
    opening = [block for block in sections.pop("abstract") if not isinstance(block, Heading)]
    abstract = [block for block in opening if isinstance(block, Paragraph)]
    if abstract != opening:
        raise InputError(f"{own_text['abstract']}: an abstract can hold only paragraphs.")

    labels: dict[str, str] = {}
    placed = {name: list(_placed(name, text, exhibits)) for name, text in sections.items()}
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
    for exhibit in EXHIBITS:
        if exhibit.group not in ALWAYS_DRAWN and not results.has(exhibit.group):
            continue
        if exhibit.kind == "figure" and (caption := saved_caption(exhibit, folder)):
            yield exhibit.key, Picture(exhibit.key, "", caption)
        elif exhibit.kind == "table" and (table := make(exhibit, results)):
            yield exhibit.key, Tabular(exhibit.key, "", table)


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
        "figure": lambda name: mention("figure", name),
        "table": lambda name: mention("table", name),
        "section": section,
        "cite": references.cite,
        "citep": references.citep,
    }
    return Writer(facts, numbers), numbers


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


def _placed(name: str, text: list[Block], exhibits: Mapping[str, Block]) -> Iterator[Block]:
    waiting = {key: block for key, block in exhibits.items() if _HOME[key] == name}
    for block in text:
        yield block
        yield from (waiting.pop(span.target) for span in _spans(block) if span.target in waiting)
    yield from waiting.values()


def _numbered(sections: Mapping[str, list[Block]], labels: dict[str, str]) -> Iterator[Block]:
    """Number headings and exhibits as Typst and LaTeX do, and note each one's label."""
    counts: Counter[tuple[str, bool]] = Counter()
    place, was_appendix = [0, 0, 0], False
    for name, blocks in sections.items():
        is_appendix = name in _APPENDIX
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
