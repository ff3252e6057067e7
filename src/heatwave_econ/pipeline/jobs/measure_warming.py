from heatwave_econ.config.measures import Measures
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.parquet import write_table
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.warming.measure import measure_warming
from heatwave_econ.study.load import Study


def run(job: Job, measures: Measures, level: str, degrees: list[float], scope: Scope) -> None:
    study, weights = Study(job.inputs), read_overlaps(job.inputs["weights"])
    with open_store(job.inputs["daily"]) as store:
        warmed, described = measure_warming(
            study,
            store,
            weights,
            job.files.get("warming"),
            measures,
            level=level,
            degrees=degrees,
            scope=scope,
            threads=job.threads,
        )
    write_table(warmed, job.outputs[0], described, study.naming.id_column)
