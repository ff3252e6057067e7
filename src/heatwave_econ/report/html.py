"""The report as one file that works offline, with a map of the features and the outcome."""

import base64
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from PIL import Image

from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.sentences import capital
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.html_paper import HtmlPaper
from heatwave_econ.report.map_values import map_layers
from heatwave_econ.report.results import Results
from heatwave_econ.report.scales import RAMPS
from heatwave_econ.report.svg_outlines import SvgOutlines

MAX_BYTES = 9_800_000
_IMAGE_PIXELS = 1100
_LAYERS_GO_HERE = '<script id="layers" type="application/json">'
_SCROLLER = (
    '<p class="cue" hidden>Scroll sideways for more columns →</p>'
    '<div class="scroller" role="region" aria-label="Table">'
)


class Embedded(NamedTuple):
    address: str
    width: int
    height: int


def as_html(
    doc: HtmlPaper,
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
    images = dict(zip(doc.images, in_parallel(_image, doc.images.values(), threads), strict=True))
    page = environment.get_template("report.html").render(
        doc=doc,
        embedded=lambda fragment: _embedded(fragment, images, folder),
        naming=results.naming,
        weather=results.weather_name,
        has_outcome=results.report.by_region,
        outlines=outlines,
        study=_explored(results, outlines) if outlines else None,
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


def _embedded(fragment: str, images: Mapping[str, Embedded], folder: Path) -> str:
    """Put the images in a fragment, and give each table its scroller and any CSV."""

    def image(found: re.Match[str]) -> str:
        return '<img src="{}" width="{}" height="{}"'.format(*images[found[1]])

    def download(found: re.Match[str]) -> str:
        if not (csv := folder / f"{found[1]}.csv").is_file():
            return found[0]
        address = _address("text/csv;charset=utf-8", csv.read_bytes())
        link = f'<a class="download" download="{csv.name}" href="{address}">Download CSV</a>'
        return f"{found[0]} {link}"

    fragment = re.sub(r'(?s)<figure id="(tables/\w+)".*?(?=</figcaption>)', download, fragment)
    fragment = fragment.replace("<table", _SCROLLER + "<table").replace(
        "</table>", "</table></div>"
    )
    return re.sub(r'<img src="([^"]*)"', image, fragment)


def _image(png: bytes) -> Embedded:
    with Image.open(io.BytesIO(png)) as figure:
        small = figure.convert("RGB")
    small.thumbnail((_IMAGE_PIXELS, 2 * _IMAGE_PIXELS))
    encoded = io.BytesIO()
    small.save(encoded, "WEBP", quality=75, method=2)
    return Embedded(_address("image/webp", encoded.getvalue()), *small.size)


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
