"""Write the report: the paper and its explorer, as one file that works offline."""

import base64
import io
import re
from bisect import bisect_right
from collections.abc import Mapping
from functools import partial
from html import unescape
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import jinja2
from PIL import Image

from heatwave_econ.core.parallel import in_parallel
from heatwave_econ.core.records import Record
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.explorer import Explorer
from heatwave_econ.report.html_paper import HtmlPaper

MAX_BYTES = 9_800_000
_SHARE_OF_IMAGES = 0.45
_WIDTHS = (1300, 1000, 750, 500, 300, 150)
"""The images take the first of these widths, in pixels, at which they all fit."""
_IMAGE = re.compile(r'<img\b[^>]*? (src="([^"]*)")[^>]*>')
_TABLE_CAPTION = re.compile(r'<figure id="tables/(\w+)".*?(?=</figcaption>|</figure>)', re.DOTALL)
_LAYERS_GO_HERE = '<script id="layers" type="application/json">['


class _Embedded(NamedTuple):
    address: str
    width: int
    height: int


def as_html(
    paper: HtmlPaper,
    explorer: Explorer,
    folder: Path,
    max_bytes: int = MAX_BYTES,
    threads: int = 1,
) -> str:
    """Make report.html, with the tables' files in `folder`. The map keeps the layers that fit."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("report.html").render(
        **explorer.changed(study=_as_json(explorer.study)),
        paper=paper,
        body=_with_downloads(paper.body, folder),
    )
    essential = [_as_json(layer) for layer in explorer.layers if layer.is_essential]
    others = [_as_json(layer) for layer in explorer.layers if not layer.is_essential]
    max_bytes -= sum(map(_size, essential))
    room = min(max_bytes - _size(page), _SHARE_OF_IMAGES * max_bytes)
    page = _with_images(page, paper.images, room, threads)
    n_kept = bisect_right([*accumulate(map(_size, others))], max_bytes - _size(page))
    return page.replace(_LAYERS_GO_HERE, _LAYERS_GO_HERE + ",".join(essential + others[:n_kept]))


def _size(text: str) -> int:
    """Count its bytes, and one for a comma."""
    return len(text.encode()) + 1


def _as_json(record: Record) -> str:
    """Write JSON in which no text can end the script that holds it."""
    return record.model_dump_json().replace("<", "\\u003c")


def _with_downloads(body: str, folder: Path) -> str:
    """End each table's caption with its CSV. An author's own table has none."""

    def linked(caption: re.Match[str]) -> str:
        path = folder / "tables" / f"{caption[1]}.csv"
        if not path.is_file():
            return caption[0]
        address = _address("text/csv;charset=utf-8", path.read_bytes())
        link = f'<a class="download" download="{path.name}" href="{address}">Download CSV</a>'
        return f"{caption[0]} {link}"

    return _TABLE_CAPTION.sub(linked, body)


def _with_images(page: str, images: Mapping[str, bytes], room: float, threads: int) -> str:
    used = [unescape(source) for _, source in _IMAGE.findall(page)]
    distinct = [*dict.fromkeys(used)]
    pngs = [images[source] for source in distinct]
    for width in _WIDTHS:
        made = in_parallel(partial(_embedded, width=width), pngs, threads)
        embedded = dict(zip(distinct, made, strict=True))
        if sum(len(embedded[source].address) for source in used) <= room:
            break

    def filled(tag: re.Match[str]) -> str:
        address, width, height = embedded[unescape(tag[2])]
        size = (
            "" if re.search(' (width|height)="', tag[0]) else f' width="{width}" height="{height}"'
        )
        return tag[0].replace(tag[1], f'src="{address}"{size}')

    return _IMAGE.sub(filled, page)


def _embedded(png: bytes, width: int) -> _Embedded:
    with Image.open(io.BytesIO(png)) as image:
        small = image.convert("RGBA" if image.has_transparency_data else "RGB")
    size = small.size
    small.thumbnail((width, 2 * width))
    encoded = io.BytesIO()
    small.save(encoded, "WEBP", quality=70, method=1)
    return _Embedded(_address("image/webp", encoded.getvalue()), *size)


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
