import pandas as pd

from heatwave_econ.core.model import Model
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.exports import write_safe_csv
from heatwave_econ.io.panel_file import write_panel
from heatwave_econ.io.parquet import write_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.study.load import Study
from heatwave_econ.study.merge import build_panel, unmatched


def run(job: Job, scope: Scope, model: Model) -> None:
    study, (panel_path, attrition_path, unmatched_path) = Study(job.inputs), job.outputs
    sources = study.history, study.levels, study.regions, scope
    panel = build_panel(*sources, model, study.covariates)
    write_panel(panel, panel_path)
    write_table(pd.DataFrame(map(dict, panel.attrition)), attrition_path)
    write_safe_csv(unmatched(*sources), unmatched_path)
