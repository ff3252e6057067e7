"""The paper as the report receives it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class HtmlPaper:
    """The title, the authors and the banner are text. The fragments are safe to put in a page."""

    title: str
    authors: list[str]
    banner: str
    headline: str = ""
    """This fragment holds the answer, with no paragraph around it."""
    abstract: str = ""
    """These paragraphs do not repeat the headline."""
    body: str = ""
    """Sections start at `<h2 id="sections/NAME">`.

    A figure is `<figure id="figures/NAME">` around an `<img>` and a `<figcaption>`. A table is
    `<figure id="tables/NAME" class="table">` around a `<figcaption>`, a `<table>` and any note.
    """
    contents: Mapping[str, str] = field(default_factory=dict)
    """The id of each section maps to its number and heading, as text."""
    images: Mapping[str, bytes] = field(default_factory=dict)
    """The `src` of each image maps to its PNG."""
