"""Set the datasets' estimates side by side."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.sections.compare.estimate import gather_datasets
from heatwave_econ.sections.side_by_side.result import Attempt


def main(job: Job, names: list[str]) -> None:
    attempts = (read_record(Attempt, path) for path in job.input.attempts)
    write_record(gather_datasets(dict(zip(names, attempts, strict=True))), job.output.compare)


run(main, snakemake)  # type: ignore[name-defined]
