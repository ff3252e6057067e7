from job import job

from heatwave_econ.report.figures.maps import MAPS
from heatwave_econ.report.figures.style import save_figures
from heatwave_econ.report.results import Results

with job(snakemake) as settings:
    save_figures(MAPS, Results(dict(snakemake.input.items()), settings), snakemake.output)
