"""Run the search-adjusted test, estimate the effect's size, and check the published regression."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.study.assess import assess
from heatwave_econ.study.estimate.checks import lead_placebo
from heatwave_econ.study.estimate.forms import rank_forms
from heatwave_econ.study.load import Study
from heatwave_econ.study.verdict.decide import decide


def main(job: Job, selection: Selection, inference: Inference) -> None:
    panel = Study(job.input).panel
    search, found = decide(panel, inference)
    write_record(assess(panel, selection, inference, search), job.output.inference)
    placebo = lead_placebo(panel, found, inference)
    found = found.changed(dynamics=search.dynamics, forms=rank_forms(panel), placebo=placebo)
    write_record(found, job.output.estimate)


run(main, snakemake)  # type: ignore[name-defined]
