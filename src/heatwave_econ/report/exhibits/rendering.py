"""Draw a figure once, as SVG, and let Typst make its PDF and PNG, which is far quicker."""

import io
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

import matplotlib
import typst
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.text import Text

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

    def compiled(suffix: Literal["pdf", "png"]) -> bytes:
        return typst.compile(
            _PAGE,
            format=suffix,
            sys_inputs={"svg": svg},
            font_paths=_fonts(),
            ppi=PIXELS_AN_INCH,
            pdf_standards="1.5",  # Older releases of pdfLaTeX warn of any later version.
            pdf_tags=False,
        )

    return {"pdf": compiled("pdf"), "png": compiled("png")}


def _as_svg(figure: Figure) -> str:
    """Text stays text, unless it mixes fonts. Typst would garble that, so it becomes outlines."""
    texts = figure.findobj(Text)
    for text in texts:
        text.set_text(_NOT_XML.sub(" ", text.get_text()))
    letters = {letter for text in texts for letter in text.get_text() if not letter.isspace()}
    if lacking := _lacking(letters, _path_of(FONTS[0])):
        families = _families_with(lacking)
        for text in texts:
            text.set_fontfamily(families)
    svg = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "path" if lacking else "none"}):
        if layout := figure.get_layout_engine():  # Otherwise saving would draw the figure twice.
            layout.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return _NOT_XML.sub(" ", svg.getvalue())


def _path_of(family: str) -> str:
    return findfont(FontProperties(family=[family]))


def _lacking(letters: set[str], path: str) -> set[str]:
    font = get_font(path)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}


def _families_with(letters: set[str]) -> list[str]:
    """Add to the usual fonts as many of the installed ones as these letters need.

    They are listed anew, since Matplotlib's own list lacks any that were installed after it.
    """
    families, letters = [*FONTS], _lacking(letters, _path_of(FONTS[-1]))
    installed = findSystemFonts() if letters else []
    for path in sorted(installed, key=lambda path: ("Regular" not in path, path)):
        with suppress(OSError, RuntimeError):  # Not every font's file can be read.
            if letters and (left := _lacking(letters, path)) != letters:
                fontManager.addfont(path)
                families.append(get_font(path).family_name)
                letters = left
    return families


@cache
def _fonts() -> typst.Fonts:
    """Matplotlib's own fonts give the same figure on every machine, and are quick to list."""
    return typst.Fonts(
        include_system_fonts=False,
        include_embedded_fonts=False,
        font_paths=[Path(matplotlib.get_data_path(), "fonts", "ttf")],
    )
