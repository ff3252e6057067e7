"""Write the sample's crop yields."""

from heatwave_econ.workflow.job import Job, run

from heatwave_econ.config.measures import Measures
from heatwave_econ.io.stored import read_regions
from heatwave_econ.sample.economy import planted_heat, write_crop


def main(job: Job, planted: Measures, seed: int) -> None:
    heat = planted_heat(job.input.weather, read_regions(job.input.regions), planted)
    write_crop(heat, seed, planted.time, job.output.crop)


run(main, snakemake)  # type: ignore[name-defined]
