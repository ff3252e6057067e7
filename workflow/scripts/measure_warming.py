"""Measure the verdict's feature again, in warmer weather."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.measures import Measures
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps
from heatwave_econ.sections.warming.measure import measure_warming
from heatwave_econ.study.load import Study


def main(
    job: Job,
    files: dict[str, Path],
    measures: Measures,
    level: str,
    degrees: list[float],
    scope: Scope,
) -> None:
    study, weights = Study(job.input), read_overlaps(job.input.weights)
    with open_store(job.input.daily) as store:
        warmed, described = measure_warming(
            study,
            store,
            weights,
            files.get("warming"),
            measures,
            level=level,
            degrees=degrees,
            scope=scope,
            threads=job.threads,
        )
    write_table(warmed, job.output.warmed, described, study.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
