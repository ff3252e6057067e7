from pathlib import Path

from job import job

from heatwave_econ.report.html import write_html
from heatwave_econ.report.manuscript.paper import write_manuscript
from heatwave_econ.report.pdf import write_pdf
from heatwave_econ.report.results import Results

with job(snakemake) as settings:
    results = Results(dict(snakemake.input.items()), settings)
    templates, figures = (
        Path(snakemake.input.templates[0]).parent,
        Path(snakemake.input.exhibits[0]).parent,
    )
    manuscript = write_manuscript(results)
    write_pdf(manuscript, templates / "paper.typ", figures, Path(snakemake.output.pdf))
    write_html(manuscript, results, templates / "report.html", figures, Path(snakemake.output.html))
