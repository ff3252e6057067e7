"""Write the sample's outlines, population and prices."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.sample.economy import write_prices
from heatwave_econ.sample.geography import invent_counties, write_counties, write_tract_centres


def main(job: Job, seed: int) -> None:
    counties = invent_counties(seed)
    write_counties(counties, job.output.counties)
    write_tract_centres(counties, seed, job.output.population)
    write_prices(job.output.cpi)


run(main, snakemake)  # type: ignore[name-defined]
