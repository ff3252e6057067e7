"""Draw a group of figures and tables, and list those that had something to show."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.io.files import write_text
from heatwave_econ.report.exhibits.drawing import draw_exhibits
from heatwave_econ.report.results import Results
from heatwave_econ.sections.registry import EXHIBIT_GROUPS
from heatwave_econ.workflow.params import Shown


def main(job: Job, shown: Shown) -> list[Path]:
    exhibits = EXHIBIT_GROUPS[job.output.drawn.stem]
    drawn = draw_exhibits(exhibits, Results(job.input, **dict(shown)), job.folder)
    names = (path.relative_to(job.folder).as_posix() for path in drawn)
    write_text("".join(f"{name}\n" for name in names), job.output.drawn)
    return drawn


run(main, snakemake)  # type: ignore[name-defined]
