from job import job

from heatwave_econ.report.figures.sections import SECTION_FIGURES
from heatwave_econ.report.figures.style import save_figures
from heatwave_econ.report.results import Results
from heatwave_econ.report.tables.sections import SECTION_TABLES
from heatwave_econ.report.tables.table import save_tables

with job(snakemake) as settings:
    results = Results(dict(snakemake.input.items()), settings)
    save_figures(SECTION_FIGURES, results, snakemake.output)
    save_tables(SECTION_TABLES, results, snakemake.output)
