"""List the paper's files, parts and main exhibits. Snakemake reads this, so it imports little."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from heatwave_econ.core.declarations import Exhibit, OptionalSection

PAPER_FILES = ("paper.pdf", "paper.docx", "paper.typ", "paper.tex", "paper.bib", "numbers.tex")
TEMPLATES = Path(__file__).parents[1] / "templates"
"""This folder holds the prose and the layouts."""


def _exhibit(
    kind: Literal["figure", "table"], name: str, module: str, part: str, *, always: bool = False
) -> Exhibit:
    """Declare an exhibit that the function of its name makes, in a module of this folder."""
    return Exhibit(kind, name, always, f"{__package__}.{module}:{name}", part)


MAPS = (
    _exhibit("figure", "weather_day", "study_maps", "weather_appendix"),
    _exhibit("figure", "long_heatwaves", "study_maps", "weather_appendix"),
    _exhibit("figure", "short_heatwaves", "study_maps", "weather_appendix"),
    _exhibit("figure", "indices", "study_maps", "weather_appendix"),
    _exhibit("figure", "growth", "study_maps", "sample_appendix"),
)
"""These exhibits need outlines, and no estimate."""
CHARTS = (
    _exhibit("table", "coefficients", "estimate_tables", "answer", always=True),
    _exhibit("figure", "response_curves", "effect_charts", "answer"),
    _exhibit("figure", "verdict", "effect_charts", "answer", always=True),
    _exhibit("table", "by_value", "estimate_tables", "answer"),
    _exhibit("figure", "curves_by_value", "effect_charts", "answer"),
    _exhibit("table", "weather_lags", "estimate_tables", "answer"),
    _exhibit("figure", "dynamic_response", "effect_charts", "answer"),
    _exhibit("table", "views", "effect_tables", "answer", always=True),
    _exhibit("table", "how_much", "amount_tables", "how_much"),
    _exhibit("table", "definitions", "data_tables", "data"),
    _exhibit("table", "heat", "data_tables", "data", always=True),
    _exhibit("table", "growth", "data_tables", "data", always=True),
    _exhibit("table", "main_checks", "main_checks", "checks"),
    _exhibit("table", "forms", "estimate_tables", "checks"),
    _exhibit("table", "regression", "effect_tables", "results"),
    _exhibit("figure", "every_definition", "effect_charts", "results"),
    _exhibit("figure", "hot_days", "data_charts", "weather_appendix"),
    _exhibit("figure", "correlations", "data_charts", "weather_appendix"),
    _exhibit("table", "attrition", "data_tables", "sample_appendix", always=True),
    _exhibit("figure", "penalty_path", "selection_charts", "selection_appendix"),
    _exhibit("figure", "stability", "selection_charts", "selection_appendix"),
    _exhibit("table", "every_definition", "check_tables", "selection_appendix"),
    _exhibit("table", "standard_errors", "check_tables", "checks_appendix"),
    _exhibit("figure", "errors", "effect_charts", "checks_appendix"),
    _exhibit("figure", "placebo", "selection_charts", "checks"),
    _exhibit("table", "leads_and_lags", "check_tables", "checks_appendix"),
    _exhibit("table", "against_published", "check_tables", "departures"),
)
"""These are all the other exhibits that every paper can have."""
OF_PUBLISHED_PROCEDURE = {
    "tables/regression",
    *(chart.key for chart in CHARTS if chart.part in ("selection_appendix", "checks_appendix")),
    "tables/against_published",
    "figures/every_definition",
    "figures/placebo",
    "figures/correlations",
}
"""A paper that does not report the published procedure shows these only on mention."""

_PARTS = (
    *("abstract", "introduction", "data", "method", "answer", "how_much", "results", "checks"),
    *("conclusion", "references"),
    *("selection_appendix", "checks_appendix", "departures", "sample_appendix", "weather_appendix"),
)


def paper_parts(sections: Iterable[OptionalSection]) -> list[str]:
    """List the paper's parts in order. Those after the references are the appendix.

    A part has its text in `templates/<part>.md` or in its section's folder, unless an author's
    file replaces it.
    """
    parts = list(_PARTS)
    for section in sections:
        parts.insert(parts.index(section.before), section.part)
    return parts
