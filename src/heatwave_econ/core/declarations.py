"""Declare exhibits and optional sections without importing the code that makes them.

Snakemake reads the declarations at every start, so they name functions and classes as
`module:name`, and those are imported only when they are used.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from typing import Any, Literal, NamedTuple

from heatwave_econ.core.settings_group import SettingsGroup

NEEDS_DAYS = "needs daily weather, and the dataset has only ready features"
"""A section or a variant is refused with these words."""
_SUFFIXES = {"figure": ("pdf", "png"), "table": ("csv", "tex")}


class Exhibit(NamedTuple):
    """An exhibit is a figure or a table, which a function makes from `Results`."""

    kind: Literal["figure", "table"]
    name: str
    """The exhibit's files take this name."""
    always: bool = False
    """If this is false, the function returns None when it has nothing to show."""
    function: str = ""
    """An optional section fills this in as `<name>_<kind>` in its `exhibits.py`."""
    part: str = ""
    """The paper puts it in this part: after the first paragraph to mention it, or else last."""

    @property
    def key(self) -> str:
        return f"{self.kind}s/{self.name}"

    @property
    def files(self) -> list[str]:
        return [f"{self.key}.{suffix}" for suffix in _SUFFIXES[self.kind]]

    @property
    def module(self) -> str:
        return self.function.partition(":")[0]


def declared_files(exhibits: Iterable[Exhibit]) -> list[str]:
    """List the files that these exhibits always write, relative to the results' folder."""
    return possible_files(exhibit for exhibit in exhibits if exhibit.always)


def possible_files(exhibits: Iterable[Exhibit]) -> list[str]:
    """List every file that these exhibits may write or remove."""
    return [file for exhibit in exhibits for file in exhibit.files]


def modules_of(exhibits: Iterable[Exhibit]) -> list[str]:
    """List the modules that drawing these exhibits imports by name."""
    return sorted({exhibit.module for exhibit in exhibits})


@dataclass(frozen=True, eq=False, kw_only=True)
class OptionalSection:
    """A section's `__init__.py` declares here all that the rest of the package knows of it.

    Its folder holds `text.md`, which sees each result under its file's stem. A `text.py` there may
    give further names and live numbers, from a function `template_names(results)`.
    """

    package: str
    """Pass `__name__`. The folder's name is the section's target and its key in config.yaml."""
    result: str
    """This `Record` class, named as `module:name`, is saved as `<name>.json`."""
    other_results: Mapping[str, str | None] = field(default_factory=dict)
    """Its exhibits also read these files. JSON maps to its class, and a Parquet table to None."""
    settings: type[SettingsGroup] | None = None
    """Every field of this class needs a default."""
    weather_tables: tuple[str, ...] = ()
    """A replication package must carry these tables, since they come from the daily weather."""
    works_without_days: bool = False
    """If this is true, it does without those tables where the features came ready."""
    refuses: Callable[[Any], str | None] = lambda _: None
    """This says, from a run's settings, why it cannot have the section: “needs …”."""
    dataset_files: tuple[str, ...] = ()
    """It cannot run without the files under these keys of the dataset's entry."""
    optional_dataset_files: tuple[str, ...] = ()
    """It reads the files under these keys if the dataset gives them."""
    extras: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each extra that it needs maps to the modules that show whether it is installed."""
    shows: tuple[Exhibit, ...] = ()
    part_name: str = ""
    """Authors know its text by this name, if that differs from the section's own."""
    before: str = "conclusion"
    """Its text comes before this part of the paper."""
    numbers: tuple[str, ...] = ()
    """Its `text.py` may give these live numbers, so an author's text may quote them."""
    by_region: str = ""
    """This function, named as `module:name`, adds to the report's costs of each region. It takes
    the results and their `Valuation`, and gives `Case`s."""
    in_introduction: str = ""
    """This template completes the sentence “Section 7 …” in the introduction."""
    in_abstract: str = ""
    """This template adds a sentence to the usual abstract."""
    in_terminal: str = ""
    """This template adds a line to the answer that a run ends with."""

    @property
    def name(self) -> str:
        return self.package.rpartition(".")[2]

    @property
    def summary(self) -> str:
        """Give the docstring of the section's package, which `--list-rules` shows."""
        return import_module(self.package).__doc__ or ""

    @property
    def part(self) -> str:
        return self.part_name or self.name

    @property
    def result_files(self) -> dict[str, str | None]:
        return {f"{self.name}.json": self.result, **self.other_results}

    @property
    def result_classes(self) -> dict[str, str | None]:
        """Map the stem of each result file to its class."""
        return {file.partition(".")[0]: kind for file, kind in self.result_files.items()}

    @property
    def exhibits(self) -> tuple[Exhibit, ...]:
        return tuple(
            one._replace(function=f"{self.package}.exhibits:{one.name}_{one.kind}", part=self.part)
            for one in self.shows
        )

    @property
    def modules(self) -> list[str]:
        """List the modules that showing this section imports by name."""
        classes = [kind.partition(":")[0] for kind in self.result_files.values() if kind]
        text = [f"{self.package}.text"] if self._has_text_module else []
        costs = [self.by_region.partition(":")[0]] if self.by_region else []
        return sorted({*classes, *text, *costs, *modules_of(self.exhibits)})

    @property
    def templates(self) -> dict[str, str]:
        """Give the source of its text and of its sentences, by the names that Jinja loads."""
        sentences = {
            "introduction": self.in_introduction,
            "abstract": self.in_abstract,
            "terminal": self.in_terminal,
        }
        text = (files(self.package) / "text.md").read_text(encoding="utf-8")
        return {f"{self.part}.md": text} | {
            f"{self.part}/{place}.md": f"{source}\n"
            for place, source in sentences.items()
            if source
        }

    def template_names(self, results: object) -> tuple[dict[str, object], dict[str, str]]:
        """Give the names and the live numbers that its `text.py` adds, if it has one."""
        if not self._has_text_module:
            return {}, {}
        return import_module(f"{self.package}.text").template_names(results)

    @property
    def _has_text_module(self) -> bool:
        return find_spec(f"{self.package}.text") is not None
