"""Write the sample's grid of daily weather."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.sample.climate import write_weather


def main(job: Job, years: tuple[int, int], variables: list[str], seed: int) -> None:
    write_weather(*years, seed, job.output.weather, variables)


run(main, snakemake)  # type: ignore[name-defined]
