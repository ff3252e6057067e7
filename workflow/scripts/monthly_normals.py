"""Average each region's temperatures by calendar month."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.measures import Measures
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.measures.aggregate import monthly_normals
from heatwave_econ.measures.shares import stored_shares


def main(job: Job, measures: Measures) -> None:
    with open_store(job.input.daily) as store:
        shares = stored_shares(read_overlaps(job.input.weights), store)
        normals = monthly_normals(store, shares, measures)
    write_table(normals, job.output.normals, id_column=read_naming(job.input.regions).id_column)


run(main, snakemake)  # type: ignore[name-defined]
