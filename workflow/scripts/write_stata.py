from pathlib import Path

from job import job

from heatwave_econ.report.codebook import write_stata
from heatwave_econ.tables import read_table

with job(snakemake):
    panel = read_table(snakemake.input.panel)
    write_stata(panel, Path(snakemake.output.panel), Path(snakemake.output.codebook))
