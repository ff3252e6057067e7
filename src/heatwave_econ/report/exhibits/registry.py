"""Every figure and table, and the paper's files. Snakemake reads this, so it imports little."""

from pathlib import Path
from typing import Literal, NamedTuple

PAPER_FILES = ("paper.pdf", "paper.typ", "paper.tex", "paper.bib", "numbers.tex")
TEMPLATES = Path(__file__).parents[1] / "templates"
"""The prose and the layouts."""
ALWAYS_DRAWN = ("maps", "charts", "checks", "diagnostics")
"""Any other group is drawn only when the result of its own name exists."""

Kind = Literal["figure", "table"]
_SUFFIXES = {"figure": ("pdf", "png"), "table": ("csv", "tex")}


class Exhibit(NamedTuple):
    kind: Kind
    name: str
    """Of its files, and of the function that makes it from `Results`."""
    group: str
    """The job that draws it."""
    module: str
    """Of that function, under `report/exhibits/`."""
    section: str
    """Where the paper puts it: after the first paragraph there to mention it, or else last."""
    always: bool = False
    """If not, its function returns None when it has nothing to show."""

    @property
    def key(self) -> str:
        return f"{self.kind}s/{self.name}"

    @property
    def files(self) -> list[str]:
        return [f"{self.key}.{suffix}" for suffix in _SUFFIXES[self.kind]]


EXHIBITS = (
    Exhibit("figure", "weather_day", "maps", "study_maps", "weather_appendix", always=True),
    Exhibit("figure", "long_heatwaves", "maps", "study_maps", "weather_appendix"),
    Exhibit("figure", "short_heatwaves", "maps", "study_maps", "weather_appendix"),
    Exhibit("figure", "indices", "maps", "study_maps", "weather_appendix"),
    Exhibit("figure", "growth", "maps", "study_maps", "sample_appendix", always=True),
    Exhibit("figure", "verdict", "charts", "effect_charts", "answer", always=True),
    Exhibit("table", "views", "charts", "effect_tables", "answer", always=True),
    Exhibit("table", "how_much", "charts", "effect_tables", "how_much"),
    Exhibit("table", "definitions", "charts", "data_tables", "data", always=True),
    Exhibit("table", "heat", "charts", "data_tables", "data", always=True),
    Exhibit("table", "growth", "charts", "data_tables", "data", always=True),
    Exhibit("table", "regression", "charts", "effect_tables", "results", always=True),
    Exhibit("figure", "every_definition", "charts", "effect_charts", "results"),
    Exhibit("figure", "response_curves", "charts", "effect_charts", "results"),
    Exhibit("figure", "hot_days", "diagnostics", "data_charts", "weather_appendix"),
    Exhibit("figure", "correlations", "diagnostics", "data_charts", "weather_appendix"),
    Exhibit("table", "attrition", "charts", "data_tables", "sample_appendix", always=True),
    Exhibit("figure", "penalty_path", "diagnostics", "selection_charts", "selection_appendix"),
    Exhibit("figure", "stability", "checks", "selection_charts", "selection_appendix"),
    Exhibit("table", "every_definition", "checks", "check_tables", "selection_appendix"),
    Exhibit("table", "standard_errors", "checks", "check_tables", "checks_appendix", always=True),
    Exhibit("figure", "errors", "checks", "effect_charts", "checks_appendix", always=True),
    Exhibit("figure", "placebo", "checks", "selection_charts", "checks_appendix"),
    Exhibit("table", "leads_and_lags", "checks", "check_tables", "checks_appendix"),
    Exhibit("table", "against_published", "checks", "check_tables", "departures"),
    Exhibit("figure", "robustness", "robustness", "run_charts", "robustness", always=True),
    Exhibit("table", "robustness", "robustness", "run_tables", "robustness", always=True),
    Exhibit("figure", "compare", "compare", "run_charts", "compare", always=True),
    Exhibit("table", "compare", "compare", "run_tables", "compare", always=True),
    Exhibit("table", "channel", "channel", "channel_exhibits", "channel", always=True),
    Exhibit("table", "channel_halves", "channel", "channel_exhibits", "channel"),
    Exhibit("figure", "channel_map", "channel", "channel_exhibits", "channel"),
    Exhibit("table", "warming", "warming", "warming_table", "warming", always=True),
    Exhibit("figure", "warming", "warming", "warming_map", "warming"),
    Exhibit("figure", "extremal_coefficient", "joint_extremes", "joint_exhibits", "joint_extremes"),
    Exhibit("table", "joint_extremes", "joint_extremes", "joint_exhibits", "joint_extremes", True),
    Exhibit("table", "joint_causes", "joint_extremes", "joint_exhibits", "joint_extremes"),
    Exhibit("table", "methods", "methods", "opinion_tables", "second_opinions", always=True),
    Exhibit("figure", "methods", "methods", "opinion_charts", "second_opinions"),
    Exhibit("figure", "markov_blanket", "methods", "opinion_charts", "second_opinions"),
    Exhibit("table", "debiased_effects", "methods", "opinion_tables", "second_opinions"),
    Exhibit("figure", "who_is_hurt", "methods", "study_maps", "second_opinions"),
    Exhibit("table", "climate_regions", "methods", "opinion_tables", "second_opinions"),
)

SECTIONS = (
    *("abstract", "introduction", "answer", "how_much", "data", "method", "results"),
    *("robustness", "compare", "channel", "warming", "joint_extremes", "conclusion", "references"),
    *("selection_appendix", "checks_appendix", "second_opinions", "departures"),
    *("sample_appendix", "weather_appendix"),
)
"""In order; those after the references are the appendix. Each has its text in
`templates/<section>.md`, unless a user's file replaces it."""
NEEDS = {
    "robustness": "robustness",
    "compare": "compare",
    "channel": "channel",
    "warming": "warming",
    "joint_extremes": "joint_extremes",
    "second_opinions": "methods",
}
"""Sections that are written only when a result exists."""


def declared_files(group: str) -> list[str]:
    """What a group's job is sure to write, relative to the results' folder."""
    return [file for e in EXHIBITS if e.group == group and e.always for file in e.files]


def possible_files(group: str) -> list[str]:
    """What it may write or remove."""
    return [file for e in EXHIBITS if e.group == group for file in e.files]


def modules_of(group: str) -> list[str]:
    """What `draw_group` imports by name."""
    return sorted({f"{__package__}.{e.module}" for e in EXHIBITS if e.group == group})
