from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.methods.estimate import estimate_other_effects
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.study.load import Study


def run(job: Job, methods: Methods, level: float) -> None:
    write_record(estimate_other_effects(Study(job.inputs), methods, level), job.outputs[0])
