"""Set the variants' estimates side by side."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.io.files import read_record, write_record
from heatwave_econ.sections.robustness.estimate import gather_variants
from heatwave_econ.sections.side_by_side.result import Attempt


def main(job: Job, names: list[str], skipped: dict[str, str]) -> None:
    attempts = (read_record(Attempt, path) for path in job.input.attempts)
    gathered = gather_variants(dict(zip(names, attempts, strict=True)), skipped)
    write_record(gathered, job.output.robustness)


run(main, snakemake)  # type: ignore[name-defined]
