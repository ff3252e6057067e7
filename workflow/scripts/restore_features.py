from job import job

from heatwave_econ.tables import read_table, write_table

with job(snakemake):
    write_table(read_table(snakemake.input.features), snakemake.output.features)
    write_table(read_table(snakemake.input.hot_days), snakemake.output.hot_days)
