"""A document as a list of plain blocks, which each output format renders.

Blocks hold text, never markup, so whatever a name contains stays text in every format.
"""

from dataclasses import dataclass, field

from heatwave_econ.report.tables.table import Table
from heatwave_econ.tables import Notes


@dataclass
class Document:
    title: str
    authors: list[str] = field(default_factory=list)
    banner: str = ""
    """Shown on every page."""
    abstract: str = ""
    blocks: list[Notes] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    """`Figure 2` for `figures/hot_days`, and so on, numbered in order of first mention."""

    def heading(self, text: str, level: int = 1) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def say(self, *sentences: str | None) -> None:
        """One paragraph; sentences that do not apply are None or empty."""
        if text := " ".join(filter(None, sentences)):
            self.blocks.append({"kind": "text", "text": text})

    def bullets(self, *items: str | None) -> None:
        self.blocks.append({"kind": "list", "entries": list(filter(None, items))})

    def commands(self, *lines: str) -> None:
        self.blocks.append({"kind": "commands", "text": "\n".join(lines)})

    def equation(self, name: str) -> None:
        """One of those that the templates define."""
        self.blocks.append({"kind": "equation", "name": name})

    def figure_label(self, name: str) -> str:
        return self._label("figure", name)

    def table_label(self, name: str) -> str:
        return self._label("table", name)

    def figure(self, name: str, caption: str) -> None:
        label = self.figure_label(name)
        self.blocks.append({"kind": "figure", "name": name, "label": label, "caption": caption})

    def table(self, name: str, table: Table) -> None:
        self.blocks.append({"kind": "table", "label": self.table_label(name), **table.shown()})

    def _label(self, kind: str, name: str) -> str:
        so_far = sum(key.startswith(kind) for key in self.labels)
        return self.labels.setdefault(f"{kind}s/{name}", f"{kind.capitalize()} {so_far + 1}")
