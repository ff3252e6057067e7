"""Lay out the Word file that pandoc writes as the other formats are laid out."""

import io
import re
from collections.abc import Mapping
from html import escape
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from heatwave_econ.report.exhibits.registry import TEMPLATES


def laid_out(docx: bytes, banner: str, pngs: Mapping[str, bytes]) -> bytes:
    """Give pandoc's file our styles, the banner above every page, and a number below it.

    Each of its images holds only a key of `pngs`, and is replaced.
    """
    layout = (
        (TEMPLATES / "layout.xml").read_text(encoding="utf-8").replace("BANNER", escape(banner))
    )
    ours = dict(re.findall(r"(?s)<!-- (\S+) -->\n(.*?)\n\n", layout + "\n"))
    styles = "|".join(re.findall(r'w:styleId="(\w+)"', ours["styles"]))
    changes = {
        "word/styles.xml": [
            (rf'(?s)<w:style [^>]*w:styleId="({styles})".*?</w:style>', ""),
            ("</w:styles>", ours["styles"] + "</w:styles>"),
        ],
        "word/document.xml": [(r"(?s)<w:sectPr.*</w:sectPr>", ours["page"])],
        "word/_rels/document.xml.rels": [("(?=</Relationships>)", ours["relationships"])],
        "[Content_Types].xml": [("(?=</Types>)", ours["types"])],
    }
    styled = io.BytesIO()
    with ZipFile(io.BytesIO(docx)) as old, ZipFile(styled, "w") as new:
        parts = {name: old.read(name) for name in old.namelist()}
        parts |= {name: xml.encode() for name, xml in ours.items() if name.endswith(".xml")}
        for name, content in parts.items():
            for pattern, replacement in changes.get(name, []):
                content = re.sub(pattern.encode(), replacement.encode(), content)
            if name.startswith("word/media/"):
                new.writestr(ZipInfo(name), pngs[content.decode()])
            else:
                new.writestr(ZipInfo(name), content, ZIP_DEFLATED)
    return styled.getvalue()
