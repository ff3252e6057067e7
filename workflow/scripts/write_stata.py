"""Write the panel as a Stata file, with its codebook."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.report.codebook import write_stata
from heatwave_econ.report.results import Results
from heatwave_econ.workflow.params import Shown


def main(job: Job, shown: Shown) -> None:
    write_stata(Results(job.input, **dict(shown)), job.output.panel, job.output.codebook)


run(main, snakemake)  # type: ignore[name-defined]
