from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.study.assess import assess
from heatwave_econ.study.load import Study


def run(job: Job, selection: Selection, inference: Inference) -> None:
    write_record(assess(Study(job.inputs).panel, selection, inference), job.outputs[0])
