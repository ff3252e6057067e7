"""A document as a list of plain blocks, which each output format renders.

Blocks hold text, never markup, so whatever a name contains stays text in every format.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal

if TYPE_CHECKING:
    from heatwave_econ.report.exhibits.table import Table

SpanKind = Literal["text", "code", "maths", "result", "exhibit", "section", "citation", "url"]


@dataclass(frozen=True)
class Span:
    """A stretch of a paragraph. `text` reads well by itself, except that of maths, which is TeX."""

    text: str
    kind: SpanKind = "text"
    target: str = ""
    """A result's name, the key of an exhibit, heading or reference, or an http(s) address."""
    italic: bool = False
    bold: bool = False


Line = list[Span]


@dataclass(frozen=True)
class Heading:
    kind: ClassVar = "heading"
    text: str
    level: int
    number: str = ""
    """`2`, `2.1`, or in the appendix `A`; empty for the references."""
    key: str = ""

    @property
    def is_appendix(self) -> bool:
        return self.number[:1].isalpha()


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    spans: Line


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    entries: list[Line]
    is_numbered: bool = False


@dataclass(frozen=True)
class Equation:
    kind: ClassVar = "equation"
    tex: str


@dataclass(frozen=True)
class Commands:
    kind: ClassVar = "commands"
    text: str


@dataclass(frozen=True)
class Picture:
    kind: ClassVar = "figure"
    key: str
    """Such as `figures/verdict`: its files' path in the results' folder, less the suffix."""
    label: str
    """Such as `Figure 1` or `Figure A2`."""
    caption: str


@dataclass(frozen=True)
class Tabular:
    kind: ClassVar = "table"
    key: str
    label: str
    table: Table


@dataclass(frozen=True)
class References:
    kind: ClassVar = "references"
    entries: dict[str, Line]
    """By key, in the order to be shown."""


Block = Heading | Paragraph | Bullets | Equation | Commands | Picture | Tabular | References


@dataclass(frozen=True)
class Document:
    title: str
    authors: list[str]
    banner: str
    """Shown on every page."""
    abstract: list[Paragraph]
    blocks: list[Block]
    answer: Line = field(default_factory=list)
    """The headline, for a page that leads with it."""
    numbers: dict[str, str] = field(default_factory=dict)
    """Every result that the text can quote, by name."""

    @property
    def exhibits(self) -> list[Picture | Tabular]:
        return [block for block in self.blocks if isinstance(block, Picture | Tabular)]


def plain_text(line: Line) -> str:
    return "".join(span.text for span in line)
