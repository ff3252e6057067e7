from heatwave_econ.config.measures import Measures
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_naming, read_overlaps
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.joint_extremes.maxima import measure_maxima


def run(job: Job, measures: Measures) -> None:
    with open_store(job.inputs["daily"]) as store:
        maxima = measure_maxima(store, read_overlaps(job.inputs["weights"]), measures)
    write_table(maxima, job.outputs[0], id_column=read_naming(job.inputs["regions"]).id_column)
