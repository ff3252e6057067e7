"""Prepare the report's places, their costs, its map and its curve."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.io.files import write_record
from heatwave_econ.report.explorer import explorer_of
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.params import Shown


def main(job: Job, shown: Shown) -> None:
    results = Results(job.input, **dict(shown), sections=SECTIONS.values())
    write_record(explorer_of(results), job.output.explorer)


run(main, snakemake)  # type: ignore[name-defined]
