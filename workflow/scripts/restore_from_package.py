from job import job

from heatwave_econ.tables import read_table, write_table

with job(snakemake):
    write_table(read_table(snakemake.input[0]), snakemake.output[0])
