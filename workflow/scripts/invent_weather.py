from job import job

from heatwave_econ.sample.weather import write_weather

with job(snakemake) as settings:
    write_weather(**settings, path=snakemake.output[0])
