from heatwave_econ.config.analysis import Methods
from heatwave_econ.core.regions import REGION
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import read_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.sections.methods.debiased import debiased_effects
from heatwave_econ.sections.methods.heterogeneity import region_traits, who_is_hurt
from heatwave_econ.sections.methods.result import OtherEffects
from heatwave_econ.study.load import Study


def run(job: Job, methods: Methods, level: float) -> None:
    study, normals = Study(job.inputs), read_table(job.inputs["normals"]).set_index(REGION)
    panel, feature = study.panel, study.summary.regression.feature
    traits = region_traits(normals, study.history, study.covariates)
    effects = OtherEffects(
        **who_is_hurt(panel, feature, normals, traits, methods, level),
        debiased=debiased_effects(panel, feature, methods.folds, level),
    )
    write_record(effects, job.outputs[0])
