from pathlib import Path
from typing import Any

from heatwave_econ.pipeline.job import Job
from heatwave_econ.report.paper import write_paper
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS


def run(job: Job, own_text: dict[str, Path], **shown: Any) -> None:
    results = Results(job.inputs, **shown, sections=SECTIONS.values())
    write_paper(results, job.folder, own_text, job.threads)
