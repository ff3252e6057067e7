"""Join texts into one document: place the exhibits, number what can be referred to, and link."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, NamedTuple

from heatwave_econ.core.declarations import Exhibit
from heatwave_econ.core.errors import InputError
from heatwave_econ.report.pandoc import Node, attributes, changed, node, nodes, text
from heatwave_econ.report.prose import faults_in, refuse_name, require_key
from heatwave_econ.report.references import Library

if TYPE_CHECKING:
    from heatwave_econ.report.exhibits.table import Table

_KINDS = {"fig": "figure", "tab": "table", "tbl": "table", "sec": "section", "eq": "equation"}
_APPENDIX = node("Div", attributes("appendix"), [])
_LABELLED = ("Header", "Figure", "Span")
_TO_CITE = r"Add it to references.bib, or write \@ for the sign itself."


class Target(NamedTuple):
    """A target is a figure, a table, an equation or a section."""

    label: str
    noun: str
    number: str

    @property
    def name(self) -> str:
        return f"{self.noun}\u00a0{self.number}"


@dataclass
class Manuscript:
    """Every format is written from this. A numbered table is a `Figure` of the class `table`."""

    title: str
    authors: list[str]
    banner: str
    """Every page shows this."""
    library: Library = field(default_factory=Library)
    tables: dict[str, Table] = field(default_factory=dict)
    """The tables of results go by their labels, and their figures in the text are empty."""
    numbers: Mapping[str, str] = field(default_factory=dict)
    """The text can quote these results by name."""
    headline: list[Node] = field(default_factory=list)
    abstract: list[Node] = field(default_factory=list)
    blocks: list[Node] = field(default_factory=list)
    targets: dict[str, Target] = field(default_factory=dict)
    references: dict[str, Node] = field(default_factory=dict)
    """These works are cited."""
    images: dict[str, Path] = field(default_factory=dict)
    """The author's images go by their paths in the results' folder, less the suffix."""

    @property
    def image_files(self) -> list[str]:
        return [f"{stem}.{suffix}" for stem in self.images for suffix in ("pdf", "png")]

    def compose(self, texts: Mapping[str, list[Node]], files: Mapping[str, Path]) -> None:
        """Take the parts in order. Those after the references are the appendix.

        `files` holds the author's files by their names under paper/.
        """
        numbering = _Numbering(self.targets)
        numbered = {}
        for part, blocks in texts.items():
            with faults_in(files.get(f"{part}.md", Path(part))):
                numbered[part] = numbering.of(part, blocks)
        links = Links(self.targets, self.library, files)
        for part, blocks in numbered.items():
            with faults_in(files.get(f"{part}.md", Path(f"the usual text of {part}"))):
                blocks = changed(blocks, links.resolved)
            if part in ("headline", "abstract"):
                setattr(self, part, blocks)
            else:
                self.blocks += blocks
        if self.blocks[-1] == _APPENDIX:
            self.blocks.pop()
        self.references |= self.library.cited(links.cited)
        self.images |= links.images


def label_of(exhibit: Exhibit) -> str:
    return f"{exhibit.kind[:3]}:{exhibit.name}"


def labels_in(tree: Any) -> list[str]:
    return [label for one in nodes(tree, *_LABELLED) for label in _labels(_attributes(one))]


def placed(blocks: list[Node], exhibits: dict[str, Node]) -> Iterator[Node]:
    """Put each exhibit after the first block to mention it, and take it out of `exhibits`."""
    for block in blocks:
        yield block
        for one in nodes(block, "Link", "Cite"):
            for label in _keys(one) if one["t"] == "Cite" else [one["c"][2][0][1:]]:
                if exhibit := exhibits.pop(_usual_spelling(label), None):
                    yield exhibit


class _Numbering:
    """This counts headings, exhibits and equations as Typst and LaTeX do."""

    def __init__(self, targets: dict[str, Target]) -> None:
        self._targets, self._counts = targets, Counter[str]()
        self._place, self._in_appendix = [0, 0, 0], False
        self._section: Target | None = None

    def of(self, part: str, blocks: list[Node]) -> list[Node]:
        """Label a part's nodes. One without a heading goes by the section in which it stands."""
        first = next(nodes(blocks, "Header"), None)
        for one in nodes(blocks, *_LABELLED):
            given = _attributes(one)
            labels = _labels(given)
            if one["t"] == "Header":
                given[1] = ["unnumbered"] if part == "references" else given[1]
                noun = "Appendix" if self._in_appendix else "Section"
                number = "" if given[1] else self._next_heading(one["c"][0])
                labels = [f"sec:{part}", *labels] if one is first else labels
            elif given[1] in (["figure"], ["table"], ["equation"]):
                (kind,) = given[1]
                self._counts[kind] += 1
                noun = kind if kind == "equation" else kind.capitalize()
                prefix = "A" if self._in_appendix and kind != "equation" else ""
                number = f"{prefix}{self._counts[kind]}"
            else:
                continue
            labels = labels or [f"{noun[:3].lower()}:{part}-{len(self._targets)}"]
            given[0] = labels[0]
            for label in dict.fromkeys(labels):
                if label in self._targets:
                    raise InputError(f"the label {label} is taken. Choose another.")
                self._targets[label] = Target(labels[0], noun, number)
            if one["t"] == "Header" and one["c"][0] == 1 and number:
                self._section = self._targets[labels[0]]
        if self._section:
            self._targets.setdefault(f"sec:{part}", self._section)
        if part != "references":
            return blocks
        self._place, self._in_appendix = [0, 0, 0], True
        self._counts = Counter(equation=self._counts["equation"])
        return [blocks[0], node("Div", attributes("refs"), []), *blocks[1:], _APPENDIX]

    def _next_heading(self, level: int) -> str:
        place = self._place = [*self._place[: level - 1], self._place[level - 1] + 1, 0, 0][:3]
        first = ascii_uppercase[(place[0] - 1) % 26] if self._in_appendix else place[0]
        return ".".join(map(str, [first, *place[1:level]]))


class Links:
    """This resolves what a text cites, mentions and shows, and keeps a list of it."""

    def __init__(
        self, targets: Mapping[str, Target], library: Library, files: Mapping[str, Path]
    ) -> None:
        self._targets, self._library, self._files = targets, library, files
        self.cited: dict[str, None] = {}
        self.images: dict[str, Path] = {}

    def resolved(self, one: Node) -> Node | list[Node] | None:
        match one["t"], one.get("c"):
            case "Link", [[_, ["mention"], _], words, [address, pattern]]:
                return self._mention(address[1:], pattern, words)
            case "Cite", [citations, _]:
                works = [item for item in citations if not self._is_label(item["citationId"])]
                for key in (work["citationId"] for work in works):
                    if key not in self._library.entries:
                        refuse_name(key, [*self._library.entries], "reference", _TO_CITE)
                    require_key(key)
                    self.cited[key] = None
                labels = (item for item in citations if item not in works)
                mentions = [part for item in labels for part in self._cited_label(item)][1:]
                if not works:
                    return mentions
                return [*mentions, *text(" " if mentions else ""), node("Cite", works, [])]
            case "Image", [[_, [], _] as given, words, [name, _]]:  # Ours have a class.
                if name not in self._files:
                    raise InputError(
                        f"there is no image {name}. Name a file under paper/ outright."
                    )
                digest = hashlib.sha256(self._files[name].read_bytes()).hexdigest()[:8]
                stem = f"images/{re.sub('[^A-Za-z0-9]+', '-', Path(name).stem)[:40]}-{digest}"
                self.images[stem] = self._files[name]
                return node("Image", given, words, [stem, ""])
        return None

    def _is_label(self, key: str) -> bool:
        is_typed = ":" in key and key.partition(":")[0].lower() in _KINDS
        return key not in self._library.entries and (is_typed or key in self._targets)

    def _cited_label(self, citation: dict[str, Any]) -> list[Node]:
        """Read `@fig:map` as “Figure 1”, and `[-@fig:map]` as “1”."""
        pattern = "{}" if citation["citationMode"]["t"] == "SuppressAuthor" else ""
        before = [*citation["citationPrefix"], *text(" " if citation["citationPrefix"] else "")]
        mention = self._mention(citation["citationId"], pattern, [])
        return [*text(", "), *before, mention, *citation["citationSuffix"]]

    def _mention(self, label: str, pattern: str, words: list[Node]) -> Node:
        """Make a link whose title, if it shows a number, has `{}` in that number's place."""
        if (target := self._targets.get(_usual_spelling(label))) is None:
            prefix, colon, name = _usual_spelling(label).partition(":")
            if prefix not in _KINDS:
                refuse_name(label, [*self._targets], "label")
            known = [k.partition(":")[2] for k in self._targets if k.startswith(prefix + colon)]
            refuse_name(name, known, _KINDS[prefix])
        if not words:
            if not target.number:
                raise InputError(f"the section {label} has no number to refer to.")
            noun = target.noun.capitalize() if label[0].isupper() else target.noun
            pattern = pattern or noun + ("\u00a0({})" if target.noun == "equation" else "\u00a0{}")
            words = text(pattern.format(target.number))
        return node("Link", attributes("", "mention"), words, [f"#{target.label}", pattern])


def _attributes(one: Node) -> list[Any]:
    return one["c"][1 if one["t"] == "Header" else 0]


def _labels(given: list[Any]) -> list[str]:
    return [*map(_usual_spelling, given[0].split())]


def _keys(cite: Node) -> list[str]:
    return [citation["citationId"] for citation in cite["c"][0]]


def _usual_spelling(label: str) -> str:
    """Spell a label's prefix one way, so that `Tbl:a` is `tab:a`."""
    prefix, colon, name = label.partition(":")
    if not colon or prefix.lower() not in _KINDS:
        return label
    return f"{prefix.lower().replace('tbl', 'tab')}:{name}"
