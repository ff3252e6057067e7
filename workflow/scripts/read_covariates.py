"""Read the covariates by region, and perhaps by period."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.inputs import CovariatesFile
from heatwave_econ.core.time import Time
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.stored import read_regions
from heatwave_econ.sources.covariates import read_covariates


def main(
    job: Job,
    files: dict[str, Path],
    options: CovariatesFile,
    time: Time,
    named: dict[str, list[str]],
    only_named: bool,
) -> None:
    regions = read_regions(job.input.regions)
    needed, labels, optional = (named.get(kind, []) for kind in ("needed", "labels", "optional"))
    table = read_covariates(
        files["covariates"],
        regions,
        needed,
        options,
        time,
        labels=labels,
        optional=optional,
        only_named=only_named,
    )
    write_table(table, job.output.covariates, id_column=regions.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
