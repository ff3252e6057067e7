"""Read the package's BibTeX and the author's, and write the entries that a paper cites."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from heatwave_econ.core.errors import InputError
from heatwave_econ.report import pandoc
from heatwave_econ.report.exhibits.registry import TEMPLATES
from heatwave_econ.report.markup import check_formulas, cleaned, web_address
from heatwave_econ.report.pandoc import Node, node
from heatwave_econ.report.prose import Writer, faults_in, read_own

_UNPRINTED = ("abstract", "annote", "keyword")
_PUBLISHERS = {"techreport": "institution", "phdthesis": "school", "misc": "howpublished"}


class Library:
    """An author's entry replaces one of the package's that has its key."""

    def __init__(self, own: Path | None = None) -> None:
        self._own = own

    @cached_property
    def entries(self) -> dict[str, Node]:
        files, entries = [TEMPLATES / "references.bib", *filter(None, [self._own])], {}
        libraries = pandoc.read(("biblatex", read_own(file)) for file in files)
        for file, library in zip(files, libraries, strict=True):
            if "error" in library:
                line = re.search(r"line \d+", library["error"])
                place = f"{file}, {line[0]}" if line else file
                raise InputError(f"{place}: this is not BibTeX. Check the commas and the braces.")
            for entry in library["meta"].get("references", node("MetaList", []))["c"]:
                entries[entry["c"]["id"]["c"]] = entry
        return entries

    def cited(self, keys: Collection[str]) -> dict[str, Node]:
        """Give these entries, once they prove as safe as any text of the author's."""
        entries, writer = {}, Writer({}, {})
        known = self.entries if keys or self._own else {}
        for key in keys:
            fields = {k: v for k, v in known[key]["c"].items() if k not in _UNPRINTED}
            for name in {"url", "doi"} & set(fields):
                address = web_address(re.sub(r"\\(?=[_%&#])", "", fields[name]["c"]))
                is_safe = name == "doi" or re.match("(https?|ftp)://", address)
                fields[name] = node("MetaString", address if is_safe else f"https://{address}")
            with faults_in(Path(f"{self._own}, {key}")):
                entries[key] = node("MetaMap", cleaned(fields, writer))
                inner = pandoc.nodes(entries[key], "Link", "Span")
                is_numbered = any({"mention", "equation"} & {*one["c"][0][1]} for one in inner)
                if is_numbered or any(pandoc.nodes(fields, "Image", "Cite")):
                    raise InputError("an entry cannot hold an image, an equation or a reference.")
        check_formulas({Path(f"{self._own}, {key}"): entry for key, entry in entries.items()})
        return entries


def as_bibtex(entries: list[Node]) -> str:
    """Write the entries with the names of fields that natbib's styles print."""
    linked = []
    for fields in (entry["c"] for entry in entries):
        if "doi" in fields:
            fields = {"url": node("MetaString", f"https://doi.org/{fields['doi']['c']}")} | fields
        linked.append(node("MetaMap", fields))
    written = pandoc.write({"references": node("MetaList", linked)}, [], "bibtex", "--standalone")
    mended = []
    for entry in re.split(r"(?m)^(?=@)", written.decode().replace(" and {others}", " and others")):
        publisher = _PUBLISHERS.get(entry[1:].partition("{")[0], "publisher")
        entry = entry.replace("\n  publisher = ", f"\n  {publisher} = ")
        if "\n  year = " not in entry:
            entry = entry.replace(",\n", ",\n  year = {n.d.},\n", 1)
        mended.append(entry)
    return "".join(mended)
