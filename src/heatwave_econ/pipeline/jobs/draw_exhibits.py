from pathlib import Path
from typing import Any

from heatwave_econ.io.files import write_text
from heatwave_econ.pipeline.job import Job
from heatwave_econ.report.exhibits.drawing import draw_exhibits
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import EXHIBIT_GROUPS


def run(job: Job, group: str, **shown: Any) -> list[Path]:
    drawn = draw_exhibits(EXHIBIT_GROUPS[group], Results(job.inputs, **shown), job.folder)
    write_text("".join(f"{path.relative_to(job.folder)}\n" for path in drawn), job.outputs[0])
    return drawn
