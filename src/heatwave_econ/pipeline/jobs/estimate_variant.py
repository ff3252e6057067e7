from heatwave_econ.config.analysis import Inference, Selection
from heatwave_econ.core.errors import Unavailable
from heatwave_econ.core.model import Model
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.side_by_side.estimate import in_brief
from heatwave_econ.sections.side_by_side.result import Attempt
from heatwave_econ.study.load import Study
from heatwave_econ.study.merge import build_panel


def run(job: Job, scope: Scope, model: Model, selection: Selection, inference: Inference) -> None:
    study = Study(job.inputs)
    try:
        sources = study.history, study.levels, study.regions, scope
        panel = build_panel(*sources, model, study.covariates)
        brief = in_brief(panel, study.summary.regression.feature, selection, inference)
        write_record(Attempt(brief=brief), job.outputs[0])
    except Unavailable as error:
        write_record(Attempt(reason=str(error)), job.outputs[0])
