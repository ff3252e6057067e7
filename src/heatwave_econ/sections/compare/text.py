"""Give text.md the datasets in words."""

from heatwave_econ.report.facts.answer import Facts, Numbers
from heatwave_econ.report.results import Results
from heatwave_econ.sections.side_by_side.exhibits import in_words
from heatwave_econ.sections.side_by_side.result import SideBySide


def template_names(results: Results) -> tuple[Facts, Numbers]:
    return {"compare": in_words(results.record(SideBySide, "compare"), results, {})}, {}
