"""Copy a table of weather out of a replication package, migrating one of an older format."""

from heatwave_econ.workflow.job import Job, run

import shutil
from pathlib import Path

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.errors import InputError
from heatwave_econ.io.files import atomically
from heatwave_econ.io.migration import is_version_1, migrate


def main(job: Job, file: Path, measures: Measures) -> None:
    if not file.exists():
        raise InputError(f"The package has no {file}. That part needs the daily weather.")
    if is_version_1(file):
        migrate(file, job.first_output, measures)
    else:
        with atomically(job.first_output) as scratch:
            shutil.copyfile(file, scratch)


run(main, snakemake)  # type: ignore[name-defined]
