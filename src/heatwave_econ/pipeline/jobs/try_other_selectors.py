from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.methods.estimate import try_other_selectors
from heatwave_econ.sections.methods.settings import Methods
from heatwave_econ.study.load import Study


def run(job: Job, selection: Selection, inference: Inference, methods: Methods) -> None:
    found = try_other_selectors(Study(job.inputs), selection, inference, methods)
    write_record(found, job.outputs[0])
