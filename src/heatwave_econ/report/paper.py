"""Put the manuscript together from its parts and exhibits, and write it in every format."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from heatwave_econ.core.errors import some
from heatwave_econ.io.files import atomically
from heatwave_econ.report import fonts, formats, latex, typeset, words
from heatwave_econ.report.exhibits.drawn import read_drawn
from heatwave_econ.report.exhibits.registry import paper_parts
from heatwave_econ.report.explorer import prepared_explorer
from heatwave_econ.report.facts.paper import every_fact
from heatwave_econ.report.headline import closing_lines
from heatwave_econ.report.html import as_html
from heatwave_econ.report.manuscript import Manuscript, label_of, placed
from heatwave_econ.report.markup import check_formulas, parse, unbroken
from heatwave_econ.report.own_text import BIBLIOGRAPHY, contents
from heatwave_econ.report.pandoc import Node, attributes, node, nodes, plain_text, text
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.references import Library, as_bibtex
from heatwave_econ.report.results import Results


def write_paper(
    results: Results, folder: Path, own_text: Mapping[str, Path], threads: int = 1
) -> Manuscript:
    """Write `PAPER_FILES`, report.html and answer.txt in `folder`, which holds the exhibits.

    `own_text` has the author's files by their names under paper/. Nothing replaces the last paper
    until every file has been made.
    """
    doc = manuscript(results, folder, own_text)
    for stem, image in doc.images.items():  # New content has a new name, so this replaces nothing.
        for kind, content in typeset.converted(image, "pdf", "png").items():
            with atomically(folder / f"{stem}.{kind}") as scratch:
                scratch.write_bytes(content)
    shown = (f"{image['c'][2][0]}.png" for image in nodes([doc.abstract, doc.blocks], "Image"))
    pngs = {name: (folder / name).read_bytes() for name in shown}

    with ThreadPoolExecutor(threads) as pool:
        bibtex = pool.submit(as_bibtex, [*doc.references.values()])
        cited = formats.with_citations(doc)
        source = formats.as_typst(cited)
        pdf = pool.submit(typeset.as_pdf, source, folder)
        docx, tex = pool.submit(formats.as_docx, cited, pngs), pool.submit(formats.as_latex, doc)
        explorer = prepared_explorer(results)
        page = formats.as_html_paper(cited, pngs)
        answer = [*closing_lines(results), *_terminal_lines(results)]
        if lacking := fonts.unprintable(source):
            answer.append(f"Letters    No installed font has {some(lacking, 20)}. Install one.")
        made = {
            "report.html": as_html(page, explorer, folder, threads=threads).encode(),
            "paper.pdf": pdf.result(),
            "paper.docx": docx.result(),
            "paper.typ": source.encode(),
            "paper.tex": tex.result().encode(),
            "paper.bib": fonts.with_fonts(bibtex.result()).encode(),
            "numbers.tex": latex.as_macros(doc.numbers).encode(),
            "answer.txt": "".join(f"{line}\n" for line in answer).encode(),
        }
    with ExitStack() as pending:
        for name, content in made.items():
            pending.enter_context(atomically(folder / name)).write_bytes(content)
    for old in folder.glob(f"images/*-{'[0-9a-f]' * 8}.p[dn][fg]"):
        if f"images/{old.name}" not in doc.image_files:
            old.unlink()
    return doc


def manuscript(results: Results, folder: Path, own_text: Mapping[str, Path]) -> Manuscript:
    parts = contents(own_text, results.known_sections, results.sections)
    library = Library(own_text.get(BIBLIOGRAPHY))
    with ThreadPoolExecutor(1) as beside:
        reading = beside.submit(lambda: library.entries)
        drawn, (facts, numbers) = read_drawn(results, folder), every_fact(results)
        reading.result()
    at_home = [one for one in drawn if one.part in parts and results.shows(one)]
    facts |= {
        "figures": [one.name for one in at_home if one.kind == "figure"],
        "tables": [one.name for one in at_home if one.kind == "table"],
        "sections": parts,
        "announced": [s.part for s in results.sections if s.in_introduction and s.part in parts],
    }
    texts = _texts(results, Writer(facts, numbers, results.sections), parts, own_text)
    doc = Manuscript(
        title=plain_text(texts.pop("")),
        authors=results.report.authors,
        banner=words.SYNTHETIC if results.synthetic else "",
        tables={label_of(one): made for one, made in drawn.items() if not isinstance(made, str)},
        library=library,
        numbers=numbers,
    )

    by_part: dict[str, dict[str, Node]] = {part: {} for part in parts}
    homeless: dict[str, Node] = {}  # These appear only where a text mentions them.
    for one, made in drawn.items():
        caption = text(unbroken(made if isinstance(made, str) else made.caption))
        image = node("Image", attributes("", "drawn", width="100%"), caption, [one.key, ""])
        body = [node("Plain", [image])] if isinstance(made, str) else []
        figure = attributes(label_of(one), one.kind), [None, [node("Plain", caption)]], body
        home = by_part[one.part] if one in at_home else homeless
        home[label_of(one)] = node("Figure", *figure)
    for part in (part for part in parts if part != "abstract"):
        own = by_part[part]
        texts[part] = [*placed([*placed(texts[part], own)], homeless), *own.values()]
    doc.compose(texts, own_text)
    return doc


def _texts(
    results: Results, writer: Writer, parts: list[str], own_text: Mapping[str, Path]
) -> dict[str, list[Node]]:
    """Give the title under no name, the headline, and each part's text, with its heading."""
    usual = paper_parts(results.sections)
    sources = {"": writer.phrase("title"), "headline": writer.phrase("headline")}
    sources |= {part: writer.usual(part) if part in usual else "" for part in parts}
    for section in results.sections:
        if section.in_abstract and {"abstract", section.part} <= {*parts}:
            added = writer.usual(f"{section.part}/abstract")
            sources["abstract"] = f"{sources['abstract'].rstrip()}\n{added}"
    files = {f"{part}.md": own_text[f"{part}.md"] for part in parts if f"{part}.md" in own_text}
    texts = parse(sources | {name: writer.own(path) for name, path in files.items()}, writer, files)
    check_formulas({path: texts[name] for name, path in files.items()})

    for name, path in files.items():
        # An author's text keeps the usual heading, unless it starts with one that can stand for it.
        own, heading = texts.pop(name), texts[path.stem][:1]
        texts[path.stem] = own if _level(own) <= _level(heading) else heading + own
    if "abstract" in texts:
        texts["abstract"] = [block for block in texts["abstract"] if block["t"] != "Header"]
    return texts


def _level(blocks: list[Node]) -> float:
    return blocks[0]["c"][0] if blocks and blocks[0]["t"] == "Header" else math.inf


def _terminal_lines(results: Results) -> list[str]:
    """Give the lines that the optional sections add to the answer."""
    sections = [section for section in results.sections if section.in_terminal]
    if not sections:
        return []
    writer = Writer(*every_fact(results), sections)
    return [writer.plain(f"{section.part}/terminal") for section in sections]
