"""Cite the works that are listed in templates/references.yaml."""

import re
from functools import cache
from typing import NamedTuple

import yaml

from heatwave_econ.report import words
from heatwave_econ.report.document import Line, Span
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.prose import refuse_name

_ET_AL = "others"


class Work(NamedTuple):
    authors: str
    """Authors are as in BibTeX: `Family, G.`, or an institution, joined by ` and `."""
    title: str
    year: int | None = None
    journal: str = ""
    volume: int | str = ""
    pages: int | str = ""
    note: str = ""

    @property
    def names(self) -> list[str]:
        return self.authors.split(" and ")

    @property
    def short(self) -> str:
        families = [name.partition(",")[0] for name in self.names]
        is_many = len(families) > 2 or _ET_AL in families
        return f"{families[0]} et al." if is_many else words.listed(families)

    @property
    def entry(self) -> Line:
        named = [name for name in self.names if name != _ET_AL]
        authors = f"{', '.join(named)}, et al." if _ET_AL in self.names else words.listed(named)
        line = [Span(f"{authors} ({self.year or 'n.d.'}). {re.sub(r'(?<![?])$', '.', self.title)}")]
        if self.journal:
            place = ", ".join(str(part) for part in (self.volume, self.pages) if part)
            line += [Span(" "), Span(self.journal, italic=True), Span(f" {place}".rstrip() + ".")]
        return [*line, Span(f" {self.note}.")] if self.note else line


@cache
def works() -> dict[str, Work]:
    listed = yaml.load((TEMPLATES / "references.yaml").read_bytes(), yaml.CSafeLoader)
    return {key: Work(**fields) for key, fields in listed.items()}


def cite(key: str) -> Line:
    """Cite a work as in “Conley (1999)”."""
    work = _work(key)
    return [Span(f"{work.short} ({work.year})" if work.year else work.short, "citation", key)]


def citep(*keys: str) -> Line:
    """Cite works as in “(Conley 1999; Nickell 1981)”."""
    line = []
    for key in keys:
        text = f"{_work(key).short} {_work(key).year or ''}".strip()
        line += [Span("; "), Span(text, "citation", key)]
    return [Span("("), *line[1:], Span(")")]


def entries(keys: set[str]) -> dict[str, Line]:
    def order(key: str) -> tuple[str, str]:
        return works()[key].short.casefold(), str(works()[key].year)

    return {key: works()[key].entry for key in sorted(keys, key=order)}


def _work(key: str) -> Work:
    if key not in works():
        refuse_name(key, list(works()), "reference")
    return works()[key]
