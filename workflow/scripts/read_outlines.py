"""Read the regions from their outlines or, without any, from the table of ready features."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.inputs import Counties, RegionsFile
from heatwave_econ.config.ready_features import ReadyFeatures
from heatwave_econ.core.time import Time
from heatwave_econ.io.stored import write_regions
from heatwave_econ.sources.outlines import read_regions_file
from heatwave_econ.sources.ready_features import read_table_regions
from heatwave_econ.sources.us.counties import read_counties


def main(
    job: Job,
    files: dict[str, Path],
    options: Counties | RegionsFile | ReadyFeatures,
    time: Time | None,
) -> None:
    if isinstance(options, ReadyFeatures):
        assert time
        regions = read_table_regions(files["weather"], options, time)
    elif isinstance(options, Counties):
        regions = read_counties(files["counties"], options)
    else:
        regions = read_regions_file(files["regions"], options)
    write_regions(regions, job.output.regions)


run(main, snakemake)  # type: ignore[name-defined]
