"""Value the change that warming brings, in all and by region."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.sections.warming.estimate import estimate_warming
from heatwave_econ.sections.warming.settings import Warming
from heatwave_econ.study.load import Study


def main(job: Job, warming: Warming) -> None:
    study = Study(job.input)
    result, by_region = estimate_warming(study, warming)
    write_record(result, job.output.warming)
    write_table(by_region, job.output.by_region, id_column=study.naming.id_column)


run(main, snakemake)  # type: ignore[name-defined]
