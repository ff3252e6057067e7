"""Make PDFs with Typst, which needs neither TeX nor a network."""

import tempfile
from pathlib import Path
from typing import Any

import typst

from heatwave_econ.core.errors import InputError
from heatwave_econ.report.fonts import installed

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg", ".gif", ".webp")
PIXELS_A_LINE = 1300
_MAX_IMAGE_BYTES = 30_000_000
_IMAGE_PAGE = """#set page(width: auto, height: auto, margin: 0pt)
#context {
  let (width, height) = measure(image(sys.inputs.file))
  image(sys.inputs.file, width: width * calc.min(1, 6.5in / width, 7.5in / height))
}"""


def as_pdf(source: str, root: Path) -> bytes:
    """Compile a source, which can see no file outside `root`. Most need only Typst's own fonts."""
    fonts = typst.Fonts(False) if "\n#let more-fonts = ()\n" in source else installed()
    try:
        pdf = typst.Compiler(source.encode(), root=root, font_paths=fonts).compile()
    except typst.TypstError as error:
        raise InputError(f"Cannot typeset the paper: {error.message}.") from error
    assert isinstance(pdf, bytes)
    return pdf


def converted(image: Path, *formats: Any) -> dict[str, Any]:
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
            return {f: compiler.compile(format=f, ppi=PIXELS_A_LINE / 6.5) for f in formats}
        except typst.TypstError as error:
            raise InputError(f"{image} cannot be read: {error.message[:200]}.") from None
