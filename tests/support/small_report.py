"""A report with one of everything, and markup wherever a user's text can go."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from heatwave_econ.io.parquet import write_safe_csv
from heatwave_econ.report.exhibits.table import Table
from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.formats import as_html_paper, with_citations
from heatwave_econ.report.html import as_html
from heatwave_econ.report.manuscript import Manuscript
from heatwave_econ.report.markup import parse
from heatwave_econ.report.pandoc import attributes, node, text
from heatwave_econ.report.prose import Writer
from heatwave_econ.report.words import SYNTHETIC
from support.estimated_study import estimated_study
from support.mapped_study import YEARS, feature, squares

MARKUP = '</script><img src=x onerror="alert(1)">{{ 7 }}'
FEATURES = [
    feature("hot", "days", "heatwave days", "heatwave day"),
    feature("hot", "longest", "length of the longest heatwave", "day of the longest heatwave"),
    feature("warm", "days", "heatwave days", "heatwave day"),
    feature("mean", "", "average daily minimum temperature", "°C of it", label=MARKUP),
]
PAULO, SANTA, UNRULY, OUTLIER, GAP, MIDDLE = 0, 1, 2, 3, 4, 9


def made_up_values():
    random = np.random.default_rng(0)
    values = random.uniform(0, 20, (4, 24, len(YEARS)))
    values[0, PAULO] = [1, 2, 3, 12, 5, 6, 0.2, 123.456]
    values[0, OUTLIER, 3], values[0, GAP, 3] = 5000, np.nan
    values[1] = np.arange(24)[:, None] + 100 + np.arange(len(YEARS))
    values[1, PAULO + 1 :] += random.integers(0, 9, (23, len(YEARS)))
    values[3] -= 30
    values[3, PAULO, 3] = -12.3456
    return values


def study(folder, regions, features, values):
    """Estimate the first feature's effect on the growth of a random outcome. It has none."""
    level = np.random.default_rng(1).uniform(900, 1100, values.shape[1:])
    config = {"panel": {"transform": "growth"}}
    return estimated_study(
        folder, regions, values, level, config, features=features, significant=False
    )


def png(pixels=None):
    image = Image.new("RGB", (600, 300), "grey") if pixels is None else Image.fromarray(pixels)
    image.save(encoded := io.BytesIO(), "PNG", compress_level=0)
    return encoded.getvalue()


def saved(paper, explorer, folder, **limit):
    (folder / "report.html").write_text(as_html(paper, explorer, folder, **limit), encoding="utf-8")
    return folder / "report.html"


def write_report(folder):
    regions = squares(names=["São Paulo", "Santa Paula", MARKUP])
    regions.aliases["77777"] = "00005"
    results = study(folder, regions, FEATURES, made_up_values())
    (folder / "tables").mkdir()
    wide = pd.DataFrame({"name": ["=1+1", MARKUP], **{f"p{i}": [1 / 3, -2.5] for i in range(8)}})
    tables = {"tables/wide": wide, "tables/narrow": wide[["p0"]]}
    for key, data in tables.items():
        write_safe_csv(data, folder / f"{key}.csv")
    formats = {name: (name, str if name == "name" else "{:.3f}".format) for name in wide}
    writer = Writer({}, {})
    markup, filler = writer.marked(MARKUP), f"{'Words to fill the page. ' * 60}\n\n" * 8
    sources = {
        "headline": "Heat costs 2%.",
        "abstract": "We ask. Heat costs 2%. So.",
        "data": f"# Data\n\nSee @fig:plain [@dell2012], and $x^2$ "
        f"[{markup}](javascript:a)\n\n{filler}",
        "results": f"# {markup}\n\n$$y={'-x_1' * 10}$$\n\nIt costs −\\$282.\n\n{filler}",
        "references": "# References",
    }
    texts = parse(sources, writer, {})
    doc = Manuscript(MARKUP, [MARKUP], SYNTHETIC)
    image = node("Image", attributes("", "drawn"), text(MARKUP), ["figures/plain", ""])
    caption = [None, [node("Plain", text(MARKUP))]]
    shown = [node("Figure", attributes("fig:plain", "figure"), caption, [node("Plain", [image])])]
    for key, data in tables.items():
        label = key.replace("tables/", "tab:")
        doc.tables[label] = Table.of(MARKUP, data, {c: formats[c] for c in data}, MARKUP)
        shown.append(node("Figure", attributes(label, "table"), caption, []))
    texts["results"][1:1] = shown
    doc.compose(texts, {})
    paper = as_html_paper(with_citations(doc), {"figures/plain.png": png()})
    return saved(paper, explorer_of(results), folder)
