"""Run the search-adjusted test, and the checks of the published regression."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.study.assess import assess
from heatwave_econ.study.load import Study


def main(job: Job, selection: Selection, inference: Inference) -> None:
    write_record(assess(Study(job.input).panel, selection, inference), job.output.inference)


run(main, snakemake)  # type: ignore[name-defined]
