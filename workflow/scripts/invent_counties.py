from job import job

from heatwave_econ.sample.counties import invent_counties, write_counties, write_tract_centres
from heatwave_econ.sample.prices import write_prices

with job(snakemake) as settings:
    counties = invent_counties(settings["seed"])
    write_counties(counties, snakemake.output.counties)
    write_tract_centres(counties, settings["seed"], snakemake.output.population)
    write_prices(snakemake.output.cpi)
