"""Find installed fonts for the letters that the paper's own fonts lack."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import typst

from heatwave_econ.report.latex import SYMBOLS

_RARE = re.compile("[^\x00-\u017fƠơƯư\u1ea0-\u1ef9–—‘’“”†‡•…€]+")


def families_in(text: str) -> dict[str, str | None]:
    """Give each run of rare letters its font. A run that no one font has is split into letters."""
    runs = sorted(run for run in {*_RARE.findall(text)} if not {*run} <= {*SYMBOLS})
    return {one: _family_for(one) for run in runs for one in ([run] if _family_for(run) else run)}


def unprintable(text: str) -> list[str]:
    """Name the letters that no installed font has."""
    return [f"{one} (U+{ord(one):04X})" for one, family in families_in(text).items() if not family]


def with_fonts(tex: str) -> str:
    """Set each rare letter of a LaTeX source as mathematics, or else in a font that has it."""

    def in_fonts(run: re.Match[str]) -> str:
        if not (families := families_in(run[0])):
            return run[0].translate(str.maketrans(SYMBOLS))
        pieces = [run[0]] if run[0] in families else run[0]
        return "".join(rf"\letters{{{families[one] or 'Noto Serif'}}}{{{one}}}" for one in pieces)

    return _RARE.sub(in_fonts, tex)


@cache
def _family_for(letters: str) -> str | None:
    """Name an installed font that has all of these letters, with serifs if there is one."""
    having = (name for name, font in _families().items() if all(map(font, map(ord, letters))))
    return next(having, None)


@cache
def _families() -> dict[str, Any]:
    """Give each family's lookup of a letter, with the better families first."""
    from matplotlib.ft2font import FT2Font

    def rank(name: str) -> tuple[bool, ...]:
        is_other_cjk = "CJK" in name and not name.endswith(" SC")
        return "Serif" not in name, "Noto" not in name, is_other_cjk, name != "Noto Serif"

    paths = {font.family: font.path for font in installed().fonts() if font.path}
    families = {}
    for name in sorted(sorted(paths), key=rank):
        if re.fullmatch(r"[\w -]+", name, re.ASCII) and "LastResort" not in name.replace(" ", ""):
            try:
                families[name] = FT2Font(paths[name]).get_char_index
            except OSError, RuntimeError:
                continue  # A font that FreeType cannot open prints nothing.
    return families


@cache
def installed() -> typst.Fonts:
    """List the system's fonts, and those of Matplotlib, which have many signs and alphabets."""
    from matplotlib import get_data_path

    return typst.Fonts(font_paths=[Path(get_data_path(), "fonts", "ttf")])
