from heatwave_econ.config.analysis import JointExtremes
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import read_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.joint_extremes.estimate import joint_heat
from heatwave_econ.study.load import Study


def run(job: Job, settings: JointExtremes, level: float, scope: Scope) -> None:
    study, maxima = Study(job.inputs), read_table(job.inputs["maxima"])
    found = joint_heat(scope.within(study.regions), maxima, study.covariates, settings, level)
    write_record(found, job.outputs[0])
