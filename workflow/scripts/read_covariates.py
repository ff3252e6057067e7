"""Read the covariates by region, and perhaps by year."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.inputs import CovariatesFile
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored import read_regions
from heatwave_econ.sources.covariates import read_covariates


def main(job: Job, files: dict[str, Path], options: CovariatesFile, needed: list[str]) -> None:
    regions = read_regions(job.input.regions)
    table = read_covariates(files["covariates"], regions, needed, options)
    write_table(table, job.output.covariates, id_column=regions.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
