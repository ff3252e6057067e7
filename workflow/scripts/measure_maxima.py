"""Find each region's annual maxima."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.measures import Measures
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.sections.joint_extremes.maxima import measure_maxima


def main(job: Job, measures: Measures) -> None:
    with open_store(job.input.daily) as store:
        maxima = measure_maxima(store, read_overlaps(job.input.weights), measures)
    write_table(maxima, job.output.maxima, id_column=read_naming(job.input.regions).id_column)


run(main, snakemake)  # type: ignore[name-defined]
