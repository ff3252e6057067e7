from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from heatwave_econ.io.files import write_text
from heatwave_econ.pipeline.job import Job
from heatwave_econ.report.atlas import atlas_of
from heatwave_econ.report.headline import closing_lines
from heatwave_econ.report.html import write_html
from heatwave_econ.report.outlined import outlined
from heatwave_econ.report.paper import write_paper
from heatwave_econ.report.results import Results


def run(job: Job, own_text: dict[str, Path], **shown: Any) -> None:
    results = Results(job.inputs, **shown)
    with ThreadPoolExecutor(1) as beside:
        outlines = beside.submit(outlined, atlas_of(results))
        doc = write_paper(results, job.folder, own_text)
    write_html(doc, results, outlines.result(), job.folder, threads=job.threads)
    write_text("\n".join(closing_lines(results)) + "\n", job.folder / "answer.txt")
