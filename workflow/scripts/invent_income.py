"""Write the sample's incomes, with the planted effect, and its covariates."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.measures import Measures
from heatwave_econ.config.weather import SyntheticWeather
from heatwave_econ.io.stored import read_regions
from heatwave_econ.sample.economy import (
    invent_incomes,
    planted_heat,
    write_covariates,
    write_income,
    write_outcome,
)


def main(job: Job, planted: Measures, options: SyntheticWeather) -> None:
    regions = read_regions(job.input.regions)
    heat = planted_heat(job.input.weather, regions, planted)
    incomes = invent_incomes(regions, heat, options.effect, options.seed, planted.time)
    write_income(regions, incomes, job.output.income)
    write_outcome(incomes, job.output.outcome)
    write_covariates(heat, options.seed, planted.time, job.output.covariates)


run(main, snakemake)  # type: ignore[name-defined]
