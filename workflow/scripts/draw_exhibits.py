"""Draw a group of figures and tables, and record those that had something to show."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.report.exhibits.drawing import draw_exhibits
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import EXHIBIT_GROUPS
from heatwave_econ.workflow.params import Shown


def main(job: Job, shown: Shown) -> list[Path]:
    group = job.output.drawn.stem
    results = Results(job.input, **dict(shown))
    return draw_exhibits(EXHIBIT_GROUPS[group], results, job.folder, group)


run(main, snakemake)  # type: ignore[name-defined]
