from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.joint_extremes.estimate import (
    estimate_joint_extremes,
)
from heatwave_econ.sections.joint_extremes.settings import JointExtremes
from heatwave_econ.study.load import Study


def run(job: Job, settings: JointExtremes, level: float, scope: Scope) -> None:
    found = estimate_joint_extremes(Study(job.inputs), settings, level, scope)
    write_record(found, job.outputs[0])
