"""The report as one file that works offline, with a map of the features and the outcome."""

import base64
import io
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from PIL import Image

from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.sentences import capital
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.document import Document, Line, Picture, plain_text
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.map_values import map_layers
from heatwave_econ.report.maths import as_mathml
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import RAMPS
from heatwave_econ.report.svg_outlines import SvgOutlines

MAX_BYTES = 9_800_000
_IMAGE_PIXELS = 1100
_LAYERS_GO_HERE = '<script id="layers" type="application/json">'


class Embedded(NamedTuple):
    address: str
    width: int
    height: int


def as_html(
    doc: Document,
    results: Results,
    outlines: SvgOutlines | None,
    folder: Path,
    max_bytes: int = MAX_BYTES,
    threads: int = 1,
) -> str:
    """Make report.html from the exhibits in `folder`. Any map takes what room is left."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    figures = [block.key for block in doc.blocks if isinstance(block, Picture)]
    images = in_parallel(_image, (folder / f"{key}.png" for key in figures), threads)
    page = environment.get_template("report.html").render(
        doc=doc,
        without=_without,
        naming=results.naming,
        weather=results.weather_name,
        has_outcome=results.report.by_region,
        outlines=outlines,
        study=_explored(results, outlines) if outlines else None,
        shown={block.key for block in doc.blocks if hasattr(block, "key")},
        images=dict(zip(figures, images, strict=True)),
        csv=lambda table: _address(
            "text/csv;charset=utf-8", (folder / f"{table.key}.csv").read_bytes()
        ),
        mathml=as_mathml,
        capital=capital,
    )
    if outlines is None:
        return page
    ids = atlas_of(results).regions.ids[outlines.order]
    layers = map_layers(results, ids, max_bytes - len(page.encode()), threads)
    packed = htmlsafe_json_dumps([dict(layer) for layer in layers], separators=(",", ":"))
    return page.replace(_LAYERS_GO_HERE, _LAYERS_GO_HERE + str(packed))


def _explored(results: Results, outlines: SvgOutlines) -> dict[str, object]:
    """Give the map's scripts the regions, in the order of their shapes, and where to start."""
    regions = atlas_of(results).regions
    other_ids: dict[str, list[str]] = {r: list(parts) for r, parts in regions.parts.items()}
    for former, region in regions.aliases.items():
        other_ids.setdefault(region, []).append(former)
    parents = [""] * len(regions) if regions.parents is None else regions.parents
    return {
        "regions": [
            [regions.ids[i], regions.names[i], parents[i], *other_ids.get(regions.ids[i], [])]
            for i in outlines.order
        ],
        "years": results.levels.years.tolist(),
        "features": len(results.catalogue.features),
        "feature": results.verdict.feature,
        "year": results.map_year,
        "ramps": RAMPS,
    }


def _without(part: Line, line: Line) -> Line:
    """The page leads with the answer, so the abstract need not repeat it."""
    start = plain_text(line).find(plain_text(part))
    if start < 0:
        return line
    kept, end = [], start + len(plain_text(part))
    for span in line:
        kept.append(replace(span, text=span.text[: max(start, 0)] + span.text[max(end, 0) :]))
        start, end = start - len(span.text), end - len(span.text)
    return [span for span in kept if span.text]


def _image(path: Path) -> Embedded:
    with Image.open(path) as figure:
        small = figure.convert("RGB")
    small.thumbnail((_IMAGE_PIXELS, 2 * _IMAGE_PIXELS))
    encoded = io.BytesIO()
    small.save(encoded, "WEBP", quality=75, method=2)
    return Embedded(_address("image/webp", encoded.getvalue()), *small.size)


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
