from job import job

from heatwave_econ.report.figures.charts import CHARTS
from heatwave_econ.report.figures.style import save_figures
from heatwave_econ.report.results import Results
from heatwave_econ.report.tables.study import TABLES
from heatwave_econ.report.tables.table import save_tables

with job(snakemake) as settings:
    results = Results(dict(snakemake.input.items()), settings)
    save_figures(CHARTS, results, snakemake.output)
    save_tables(TABLES, results, snakemake.output)
