"""Read a manuscript's words, exhibits and equations out of pandoc's tree."""

import io

from PIL import Image

from heatwave_econ.report.pandoc import changed, node, nodes, plain_text


def _in_words(one):
    if one["t"] == "Cite":
        return one["c"][1] or node("Str", "cited")
    if one["t"] == "Code":
        return node("Str", one["c"][1])
    return {"Math": node("Str", "x"), "Image": []}.get(one["t"])


def lines_of(blocks):
    """Give each heading, paragraph and caption. A formula reads “x”, and a footnote follows."""
    readable = changed(blocks, _in_words)
    return [
        plain_text(changed(line, lambda one: [] if one["t"] == "Note" else None))
        for line in nodes(readable, "Header", "Para", "Plain")
    ]


def text_of(doc):
    parts = [doc.title]
    for block in [*doc.abstract, *doc.blocks]:
        parts += lines_of([block])
        if block["t"] == "Figure" and (table := doc.tables.get(block["c"][0][0])):
            assert table.rows
            parts += [*table.header, *(cell for row in table.rows for cell in row), table.note]
    return "\n".join(parts)


def exhibits_of(doc):
    """Give each exhibit's name, such as “Figure 1”, and its caption, by its label."""
    figures = (one["c"] for one in nodes(doc.blocks, "Figure"))
    return {
        label: (doc.targets[label].name.replace("\u00a0", " "), plain_text(caption))
        for (label, _, _), caption, _ in figures
    }


def mentions_of(doc):
    return {link["c"][2][0][1:] for link in nodes([doc.abstract, doc.blocks], "Link")}


def equations_of(doc):
    formulas = (one["c"] for one in nodes(doc.blocks, "Math"))
    return [tex for style, tex in formulas if style["t"] == "DisplayMath"]


def one_pixel():
    png = io.BytesIO()
    Image.new("L", (1, 1)).save(png, "PNG")
    return png.getvalue()
