"""Write the paper in every format, the report, and the answer for the terminal."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.report.paper import write_paper
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import SECTIONS
from heatwave_econ.workflow.params import Shown


def main(job: Job, shown: Shown, own_text: dict[str, Path]) -> list[Path]:
    results = Results(job.input, **dict(shown), sections=SECTIONS.values())
    doc = write_paper(results, job.folder, own_text, job.threads)
    return [job.folder / name for name in doc.image_files]


run(main, snakemake)  # type: ignore[name-defined]
