"""Weigh each region's cells by the people in them, or by a raster."""

from heatwave_econ.workflow.job import Job, run

from pathlib import Path

from heatwave_econ.config.weather import RasterValues
from heatwave_econ.io.store import open_store
from heatwave_econ.io.stored import read_overlaps, read_regions, write_overlaps
from heatwave_econ.sources.weather.cell_weights import weigh_store
from heatwave_econ.sources.weather.rasters import WeightsFile


def main(job: Job, files: dict[str, Path], holds: RasterValues | None) -> None:
    ((role, path),) = files.items()
    source = WeightsFile(path, holds, is_population=role == "population")
    overlaps, regions = read_overlaps(job.input.overlaps), read_regions(job.input.regions)
    with open_store(job.input.daily) as store:
        weights = weigh_store(overlaps, regions, store, source)
    write_overlaps(weights, job.output.weights)


run(main, snakemake)  # type: ignore[name-defined]
