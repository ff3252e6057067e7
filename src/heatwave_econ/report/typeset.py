"""Make PDFs with Typst, which needs neither TeX nor a network, and find fonts for any alphabet."""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import typst

from heatwave_econ.core.errors import InputError

RARE = re.compile("[^\x00-\u017fƠơƯư\u1ea0-\u1ef9–—‘’“”†‡•…€]+")
"""The fonts of TeX lack these letters."""
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg", ".gif", ".webp")
PIXELS_A_LINE = 1300
_MAX_IMAGE_BYTES = 30_000_000
_IMAGE_PAGE = """#set page(width: auto, height: auto, margin: 0pt)
#context {
  let (width, height) = measure(image(sys.inputs.file))
  image(sys.inputs.file, width: width * calc.min(1, 6.5in / width, 7.5in / height))
}"""


def as_pdf(source: str, root: Path) -> bytes:
    """Compile a source, which can see no file outside `root`."""
    fonts = _fonts() if "\n#let more-fonts = ()" not in source else typst.Fonts(False)
    try:
        pdf = typst.Compiler(source.encode(), root=root, font_paths=fonts).compile()
    except typst.TypstError as error:
        raise InputError(f"Cannot typeset the paper: {error.message}.") from error
    assert isinstance(pdf, bytes)
    return pdf


def converted(image: Path, *formats: Any) -> list[bytes]:
    """Draw an image afresh as `pdf` or `png`, away from any file that it may link to."""
    suffix = image.suffix.lower()
    if suffix not in IMAGE_SUFFIXES or image.stat().st_size > _MAX_IMAGE_BYTES:
        raise InputError(f"{image}: an image is a {', '.join(IMAGE_SUFFIXES)} of up to 30 MB.")
    with tempfile.TemporaryDirectory() as empty:
        Path(empty, f"image{suffix}").write_bytes(image.read_bytes())
        Path(empty, "page.typ").write_text(_IMAGE_PAGE, encoding="utf-8")
        compiler = typst.Compiler(
            Path(empty, "page.typ"),
            root=empty,
            ignore_system_fonts=suffix != ".svg",
            sys_inputs={"file": f"image{suffix}"},
        )
        try:
            drawn = [compiler.compile(format=kind, ppi=PIXELS_A_LINE / 6.5) for kind in formats]
        except typst.TypstError as error:
            raise InputError(f"{image} cannot be read: {error.message[:200]}.") from None
    return [page for page in drawn if isinstance(page, bytes)]


@cache
def family_for(letters: str) -> str | None:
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

    paths = {font.family: font.path for font in _fonts().fonts() if font.path}
    families = {}
    for name in sorted(sorted(paths), key=rank):
        if re.fullmatch(r"[\w -]+", name, re.ASCII) and "LastResort" not in name.replace(" ", ""):
            try:
                families[name] = FT2Font(paths[name]).get_char_index
            except OSError, RuntimeError:
                continue  # A font that FreeType cannot open prints nothing.
    return families


@cache
def _fonts() -> typst.Fonts:
    """List the system's fonts, and those of Matplotlib, which have many signs and alphabets."""
    from matplotlib import get_data_path

    return typst.Fonts(font_paths=[Path(get_data_path(), "fonts", "ttf")])
