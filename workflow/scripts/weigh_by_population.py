"""Weigh each region's cells by the people in them."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps, read_regions, write_overlaps
from heatwave_econ.sources.weather.population import weigh_store_by_population


def main(job: Job, files: dict[str, Path]) -> None:
    overlaps, regions = read_overlaps(job.input.overlaps), read_regions(job.input.regions)
    with open_store(job.input.daily) as store:
        weights = weigh_store_by_population(overlaps, regions, store, files["population"])
    write_overlaps(weights, job.output.weights)


run(main, snakemake)  # type: ignore[name-defined]
