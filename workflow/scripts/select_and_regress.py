"""Let Group LASSO and Sparse Group LASSO choose, and run the published regression."""

from heatwave_econ.workflow.job import Job, run

import pandas as pd

from heatwave_econ.config.analysis import Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.load import Study
from heatwave_econ.study.procedure import correlations, follow_procedure


def main(job: Job, selection: Selection) -> None:
    design = build_design(Study(job.input).panel)
    summary, selected = follow_procedure(find_candidates(design, selection), selection)
    write_record(summary, job.output.summary)
    write_table(selected.path if selected else pd.DataFrame(), job.output.penalty_path)
    write_table(correlations(design, summary.regression.feature), job.output.correlations)


run(main, snakemake)  # type: ignore[name-defined]
