from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.warming.estimate import estimate_warming
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.study.load import Study


def run(job: Job, warming: Warming) -> None:
    study = Study(job.inputs)
    outlook, by_region = estimate_warming(study, warming)
    write_record(outlook, job.outputs[0])
    write_table(by_region, job.outputs[1], None, study.naming.id_column)
