"""Join the outcome to the features, and count every row that is lost."""

from heatwave_econ.workflow.job import Job, run

import pandas as pd

from heatwave_econ.core.model import Model
from heatwave_econ.core.scope import Scope
from heatwave_econ.io.parquet import write_safe_csv, write_table
from heatwave_econ.io.stored import write_panel
from heatwave_econ.study.estimation_sample import build_panel, unmatched
from heatwave_econ.study.load import Study


def main(job: Job, scope: Scope, model: Model) -> None:
    study = Study(job.input)
    sources = study.history, study.levels, study.regions, scope
    panel = build_panel(*sources, model, study.covariates)
    write_panel(panel, job.output.panel)
    write_table(pd.DataFrame(map(dict, panel.attrition)), job.output.attrition)
    write_safe_csv(unmatched(*sources), job.output.unmatched)


run(main, snakemake)  # type: ignore[name-defined]
