"""Draw a figure once, as SVG, and let Typst make its PDF and PNG, which is far quicker."""

import io
import re
import warnings
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
import typst
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from heatwave_econ.plots.style import FONTS, PIXELS_AN_INCH

_PAGE = b"""
#set document(date: none)
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.svg), format: "svg")
"""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def rendered(figure: Figure) -> dict[str, bytes]:
    """Give the figure's file in each of the formats `pdf` and `png`."""
    svg = _as_svg(figure)
    fonts = _fonts(with_installed=not _has_every_letter(svg))

    def compiled(suffix: Literal["pdf", "png"]) -> bytes:
        return typst.compile(
            _PAGE,
            format=suffix,
            sys_inputs={"svg": svg},
            font_paths=fonts,
            ppi=PIXELS_AN_INCH,
            pdf_standards="1.5",  # Older releases of pdfLaTeX warn of any later version.
            pdf_tags=False,
        )

    return {"pdf": compiled("pdf"), "png": compiled("png")}


def _as_svg(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings(), matplotlib.rc_context({"svg.fonttype": "none"}):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Typst looks further for it.
        if layout := figure.get_layout_engine():  # Otherwise saving would draw the figure twice.
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(text, format="svg", metadata={"Date": None})
    return _NOT_XML.sub(" ", text.getvalue())


def _has_every_letter(text: str) -> bool:
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in FONTS]
    letters = {ord(letter) for letter in set(text) if not letter.isascii()}
    return all(any(font.get_char_index(letter) for font in fonts) for letter in letters)


@cache
def _fonts(*, with_installed: bool) -> typst.Fonts:
    """Matplotlib's own fonts give the same figure on every machine, and are quick to list."""
    return typst.Fonts(
        include_system_fonts=with_installed,
        include_embedded_fonts=False,
        font_paths=[Path(matplotlib.get_data_path(), "fonts", "ttf")],
    )
