from heatwave_econ.config.measures import Measures
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.measures.aggregate import monthly_normals
from heatwave_econ.measures.shares import stored_shares
from heatwave_econ.pipeline.job import Job


def run(job: Job, measures: Measures) -> None:
    with open_store(job.inputs["daily"]) as store:
        shares = stored_shares(read_overlaps(job.inputs["weights"]), store)
        normals = monthly_normals(store, shares, measures)
    write_table(normals, job.outputs[0], id_column=read_naming(job.inputs["regions"]).id_column)
