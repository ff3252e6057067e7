"""Read a user's table of features, or copy a table that the workflow measured before."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.measures import Measures
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.time import Time
from heatwave_econ.io.migration import copy_measured
from heatwave_econ.io.stored import read_regions
from heatwave_econ.io.stored_levels import write_levels
from heatwave_econ.sources.ready_features import read_features


def main(
    job: Job,
    file: Path,
    measures: Measures | None,
    options: ReadyFeatures | None = None,
    time: Time = Time.YEAR,
    years: dict[str, int] | None = None,
) -> None:
    if options:
        regions = read_regions(job.input.regions)
        levels = read_features(file, options, regions, time, **years or {})
        write_levels(levels, job.first_output, regions.naming.id_column)
    else:
        assert measures
        copy_measured(file, job.first_output, measures)


run(main, snakemake)  # type: ignore[name-defined]
