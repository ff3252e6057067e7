from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.model import Model
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.side_by_side.estimate import estimate_run
from heatwave_econ.study.load import Study


def run(job: Job, scope: Scope, model: Model, selection: Selection, inference: Inference) -> None:
    attempt = estimate_run(Study(job.inputs), scope, model, selection, inference, job.run)
    write_record(attempt, job.outputs[0])
