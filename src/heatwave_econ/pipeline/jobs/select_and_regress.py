import pandas as pd

from heatwave_econ.config.analysis import Selection
from heatwave_econ.io.files import write_record
from heatwave_econ.io.parquet import write_table
from heatwave_econ.pipeline.job import Job
from heatwave_econ.study.candidates import find_candidates
from heatwave_econ.study.design import build_design
from heatwave_econ.study.load import Study
from heatwave_econ.study.procedure import correlations, follow_procedure


def run(job: Job, selection: Selection) -> None:
    summary_path, path_path, correlations_path = job.outputs
    design = build_design(Study(job.inputs).panel)
    summary, selected = follow_procedure(find_candidates(design, selection), selection)
    write_record(summary, summary_path)
    write_table(selected.path if selected else pd.DataFrame(), path_path)
    write_table(correlations(design, summary.regression.feature), correlations_path)
